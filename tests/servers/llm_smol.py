"""SmolLM2-135M-Instruct, run from its published weights with NumPy alone, so that tests need no other runtime."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.servers.llm import completion

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class SmolLm:
    """A Llama-style decoder with greedy sampling. Call it with a chat request."""

    def __init__(self, most_tokens):
        self.most_tokens = most_tokens
        self.config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())
        tokenizer = Tokenizer.from_str(Path(hf_hub_download(MODEL, "tokenizer.json")).read_text("utf-8"))
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # new in 1.0
        self.weights = _read_safetensors(hf_hub_download(MODEL, "model.safetensors"))
        self.size = self.config["hidden_size"] // self.config["num_attention_heads"]
        empty = np.zeros((self.config["num_key_value_heads"], 0, self.size), np.float32)
        self.cache = [(empty, empty)] * self.config["num_hidden_layers"]
        self.seen = []

    def __call__(self, request):
        turns = "".join(f"<|im_start|>{turn['role']}\n{turn['content']}<|im_end|>\n" for turn in request["messages"])
        opening = '{"' if "response_format" in request else ""
        prompt = list(self.tokenizer.encode(f"{turns}<|im_start|>assistant\n{opening}").ids)
        written = []
        while (
            len(written) < self.most_tokens and (token := self._next(prompt + written)) != self.config["eos_token_id"]
        ):
            written.append(token)
        return completion(opening + self.tokenizer.decode(written), len(prompt), len(written))

    def _next(self, tokens):
        pairs = enumerate(zip(self.seen, tokens[:-1], strict=False))
        known = next((place for place, (old, new) in pairs if old != new), min(len(self.seen), len(tokens) - 1))
        self.seen = tokens
        state = self.weights["embed_tokens"][tokens[known:]]
        for layer in range(len(self.cache)):
            state = state + self._attend(layer, self._norm(state, f"layers.{layer}.input_layernorm"), known)
            normal = self._norm(state, f"layers.{layer}.post_attention_layernorm")
            gate, up, down = (self.weights[f"layers.{layer}.mlp.{name}_proj"].T for name in ("gate", "up", "down"))
            gated = normal @ gate
            state = state + (gated * (1 + np.tanh(gated / 2)) / 2 * (normal @ up)) @ down
        return int(np.argmax(self.weights["embed_tokens"] @ self._norm(state[-1], "norm")))

    def _attend(self, layer, state, known):
        length = len(state)
        *projections, out = (self.weights[f"layers.{layer}.self_attn.{name}_proj"].T for name in "qkvo")
        query, key, value = ((state @ each).reshape(length, -1, self.size).swapaxes(0, 1) for each in projections)
        places = np.arange(known, known + length)
        keys, values = self.cache[layer] = [
            np.concatenate([old[:, :known], new], axis=1)
            for old, new in zip(self.cache[layer], (self._rotate(key, places), value), strict=True)
        ]
        query = self._rotate(query, places).reshape(len(keys), -1, length, self.size)
        scores = query @ keys[:, None].swapaxes(2, 3) / self.size**0.5
        scores = np.where(np.arange(known + length) > places[:, None], -np.inf, scores)
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = (shares @ values[:, None]) / shares.sum(axis=-1, keepdims=True)
        return mixed.reshape(-1, length, self.size).swapaxes(0, 1).reshape(length, -1) @ out

    def _rotate(self, heads, places):
        speeds = self.config["rope_theta"] ** -(np.arange(0, self.size, 2) / self.size)
        cos, sin = (wave(places[:, None] * speeds).astype(np.float32) for wave in (np.cos, np.sin))
        first, second = np.split(heads, 2, axis=-1)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

    def _norm(self, state, name):
        return (
            state / np.sqrt((state**2).mean(axis=-1, keepdims=True) + self.config["rms_norm_eps"]) * self.weights[name]
        )


def _read_safetensors(path):
    raw = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(raw[:8], "little")
    weights = {}
    for name, entry in json.loads(bytes(raw[8:start])).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"  # the upper half of a float32
            halves = np.asarray(raw[start:][slice(*entry["data_offsets"])]).view("<u2")
            floats = (halves.astype(np.uint32) << 16).view(np.float32)
            weights[name.removeprefix("model.").removesuffix(".weight")] = floats.reshape(entry["shape"])
    return weights
