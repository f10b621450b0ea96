"""Conversations between two named people, reshaped into kinds of chat that the public sets lack."""

import re
from datetime import datetime, timedelta
from typing import Any

from triaxis_eval.datasets import History, Question

PIECE = "#"
"""What is made from a message or a user has the original's id, then this, then a suffix."""

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def in_bursts(history: History) -> History:
    """Send each sentence as its own message, as people do in a messenger."""
    messages = [
        message | {"id": f"{message['id']}{PIECE}{number}", "content": sentence}
        for message in history.messages
        for number, sentence in enumerate(_SENTENCE_END.split(message["content"]))
    ]
    return history.model_copy(update={"messages": messages})


def with_assistant(history: History, speaker: str) -> History:
    """Make one speaker the user and the other an assistant. Half the questions have been asked in earlier chats."""
    own = {message["id"] for message in history.messages if message["name"] == speaker}
    questions = [
        question.model_copy(update={"query": question.query.replace(f"{speaker}'s", "my").replace(speaker, "I")})
        for question in history.questions
        if speaker in question.query and own.issuperset(question.evidence)
    ]
    messages = [
        message | {"name": None, "role": "user" if message["id"] in own else "assistant"}
        for message in history.messages
    ]
    asked = [_as_message(question, number) for number, question in enumerate(questions[::2])]
    return History(user_id=f"{history.user_id}{PIECE}{speaker}", messages=messages + asked, questions=questions[1::2])


def variants(histories: list[History]) -> dict[str, list[History]]:
    """Return each variant's histories."""
    speakers = [(history, name) for history in histories for name in sorted({m["name"] for m in history.messages})]
    return {"bursts": list(map(in_bursts, histories)), "assistant": [with_assistant(*pair) for pair in speakers]}


def _as_message(question: Question, number: int) -> dict[str, Any]:
    at = datetime.fromisoformat(question.now) - timedelta(hours=number)
    return {
        "id": f"asked-{number}",
        "role": "user",
        "content": question.query,
        "at": at,
        "session_id": f"asked-{number}",
    }
