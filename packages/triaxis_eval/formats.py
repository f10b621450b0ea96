"""Reading LoCoMo's and LongMemEval's own files."""

import gzip
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from triaxis import InvalidInputError
from triaxis_eval.datasets import History, Question

_LOCOMO_SESSION = re.compile(r"session_\d+")
_LOCOMO_TURN = re.compile(r"D\d+:\d+")
_UNANSWERABLE = 5


def read_histories(file: Path) -> list[History]:
    """Read a JSON file, gzipped or not, in LoCoMo's form, LongMemEval's or our own."""
    try:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as stream:
            histories = list(map(_convert, json.load(stream)))
    except (KeyError, TypeError, ValueError, EOFError) as error:
        raise InvalidInputError(f"{file} is not a file of labelled conversations: {error!r:.200}") from None
    if not (histories := [history for history in histories if history.questions]):
        raise InvalidInputError(f"{file} holds no question with evidence.")
    return histories


def _convert(entry: dict[str, Any]) -> History:
    if "haystack_sessions" in entry:
        return _from_longmemeval(entry)
    return _from_locomo(entry) if "conversation" in entry else History.model_validate(entry)


def _from_locomo(sample: dict[str, Any]) -> History:
    """Convert one conversation. Both speakers are users, and a photo's caption follows its message."""
    conversation = sample["conversation"]
    messages = [
        {
            "id": turn["dia_id"],
            "role": "user",
            "name": turn["speaker"],
            "content": turn["text"] + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
            "at": _time(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y", place),
            "session_id": session,
        }
        for session in filter(_LOCOMO_SESSION.fullmatch, conversation)
        for place, turn in enumerate(conversation[session])
    ]
    ids, now = {message["id"] for message in messages}, max(message["at"] for message in messages)
    questions = [
        Question(
            query=qa["question"],
            now=now,
            kind=f"category-{qa['category']}",
            evidence=evidence,
            answer=str(qa["answer"]),
        )
        for qa in sample["qa"]
        # Some entries hold several ids in one string, or ids of no turn.
        if qa["category"] != _UNANSWERABLE
        and (evidence := sorted(ids.intersection(_LOCOMO_TURN.findall(" ".join(qa["evidence"])))))
    ]
    return History(user_id=sample["sample_id"], messages=messages, questions=questions)


def _from_longmemeval(instance: dict[str, Any]) -> History:
    """Convert one question with its own history. One that has no answer in it is not asked."""
    layout = "%Y/%m/%d (%a) %H:%M"
    turns = {
        f"{session}:{place}": (turn, str(session), _time(date, layout, place))
        for session, (date, chat) in enumerate(
            zip(instance["haystack_dates"], instance["haystack_sessions"], strict=True)
        )
        for place, turn in enumerate(chat)
    }
    messages = [
        {"id": id, "role": turn["role"], "content": turn["content"], "at": at, "session_id": session}
        for id, (turn, session, at) in turns.items()
    ]
    question = Question(
        query=instance["question"],
        now=_time(instance["question_date"], layout, 0),
        kind=instance["question_type"],
        evidence=[id for id, (turn, _, _) in turns.items() if turn.get("has_answer")],
        answer=str(instance["answer"]),
    )
    is_answerable = question.evidence and not instance["question_id"].endswith("_abs")
    return History(user_id=instance["question_id"], messages=messages, questions=[question] if is_answerable else [])


def _time(text: str, layout: str, turn: int) -> str:
    return (datetime.strptime(text, layout).replace(tzinfo=UTC) + timedelta(seconds=turn)).isoformat()
