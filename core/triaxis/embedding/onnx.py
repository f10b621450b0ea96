"""The default embedder: a sentence-transformer on onnxruntime."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import orjson

from triaxis.arrays import Floats, unit
from triaxis.errors import EmbedderError

_MAX_TOKENS = 256
_PARALLEL_FROM = 8
_loading = Lock()


class _Model(NamedTuple):
    tokenizer: Any
    session: Any
    inputs: list[str]


class OnnxEmbedder:
    """A mean-pooled ONNX model. It is downloaded on first use, and read from the local cache after that.

    Args:
        model: A Hugging Face repository, or a folder, with a `tokenizer.json`.
        file: The ONNX file within it.
    """

    is_local = True
    """It runs in this process, so its calls need no time limit."""

    def __init__(self, model: str = "Xenova/all-MiniLM-L6-v2", *, file: str = "onnx/model_quantized.onnx") -> None:
        self.name = model
        self._file = file

    def load(self) -> _Model:
        """Fetch and load the model now. All stores in a process share one copy."""
        with _loading:
            return _load(self.name, self._file)

    def embed_query(self, text: str) -> Floats:
        """Return a text's vector."""
        tokenizer, session, inputs = self.load()
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return unit(session.run(None, {name: feed[name] for name in inputs})[0][0].sum(axis=0))

    def embed_documents(self, texts: list[str]) -> Floats:
        """Return the texts' vectors."""
        # Batches are no faster on a CPU, and would make a quantised model's vectors depend on their company.
        if len(texts) < _PARALLEL_FROM:
            return np.array([self.embed_query(text) for text in texts])
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "triaxis-onnx") as pool:
            return np.array(list(pool.map(self.embed_query, texts)))


@cache
def _load(model: str, file: str) -> _Model:
    # onnxruntime reports to Microsoft unless this is set before it starts.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_fetch(model, file), options, providers=["CPUExecutionProvider"])
    # tokenizers 1.0 changed how these are set and added `compile`; other packages still require 0.x.
    truncation = {"max_length": _MAX_TOKENS, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
    spec = orjson.loads(_fetch(model, "tokenizer.json").read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer = Tokenizer.from_str(orjson.dumps(spec).decode())
    ready = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return _Model(ready, session, [entry.name for entry in session.get_inputs()])


def _fetch(model: str, file: str) -> Path:
    if (local := Path(model, file)).is_file():
        return local
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, file))
    except Exception as error:
        raise EmbedderError(
            f"Cannot download {file} of the embedding model {model} ({type(error).__name__}). "
            "Connect once, or set TRIAXIS_EMBEDDING_MODEL to a folder that holds the model."
        ) from error
