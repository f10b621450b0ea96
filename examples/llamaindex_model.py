"""The model for the LlamaIndex examples: a real one by name, or a stand-in that needs no key."""

import re
from importlib import import_module
from typing import Any

from llama_index.core.llms import LLM, CompletionResponse, CompletionResponseGen, CustomLLM, LLMMetadata

# A line of recalled context, or a retrieved node.
_RECALLED = re.compile(r"(?:- \[|from long-term memory: )([\d-]{10}), (user|document)[^\]\n]*(?:\] |\n\n)(.*)")


class QuotingModel(CustomLLM):
    """Understands nothing: it answers by quoting what was recalled into its prompt."""

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        quotes = [f'On {day} the {who} said: "{words}"' for day, who, words in _RECALLED.findall(prompt)]
        return CompletionResponse(text="\n".join(quotes) or "Noted. I recall nothing else on that.")

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        text = self.complete(prompt).text
        yield CompletionResponse(text=text, delta=text)


def choose_model(name: str | None) -> LLM:
    """Return the stand-in, or the model with this `provider:model` name from `llama-index-llms-PROVIDER`."""
    if name is None:
        return QuotingModel()
    provider, _, model = name.partition(":")
    try:
        module = import_module(f"llama_index.llms.{provider}")
    except ImportError:
        raise SystemExit(f"That model needs: pip install llama-index-llms-{provider.replace('_', '-')}") from None
    classes = {attribute.lower(): value for attribute, value in vars(module).items() if isinstance(value, type)}
    llm: LLM = classes[provider.replace("_", "")](model=model)
    return llm
