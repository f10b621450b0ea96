"""A stand-in for a chat model, so that the examples run with no key."""

import re
from typing import Any

from langchain_core.language_models import BaseChatModel, SimpleChatModel
from langchain_core.messages import BaseMessage

_USERS_WORDS = re.compile(r"^- \[(\d{4}-\d\d-\d\d), user[^\]]*\] (.*)$", re.MULTILINE)


class QuotingModel(SimpleChatModel):
    """Understands nothing: it answers by quoting the user's words from the recalled context in its prompt."""

    @property
    def _llm_type(self) -> str:
        return "quoting"

    def _call(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> str:
        prompt = "\n".join(message.text for message in messages if message.type == "system")
        quotes = [f'On {day} you said: "{words}"' for day, words in _USERS_WORDS.findall(prompt)]
        return "\n".join(quotes) or "Noted. I recall nothing else on that."


def choose_model(name: str | None) -> BaseChatModel:
    """Return the model with this `provider:model` name, or the stand-in."""
    if name is None:
        return QuotingModel()
    from langchain.chat_models import init_chat_model

    return init_chat_model(name)
