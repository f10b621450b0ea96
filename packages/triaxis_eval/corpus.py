"""Large stores of varied real text, for measuring speed and scale."""

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from triaxis_eval.datasets import RECALL_SETS, read_set

_CLAUSE_END = re.compile(r"(?<=[.!?:])\s+|\n+|(?<=[。！？；，])")
_TURNS_PER_SESSION = 20
_START = datetime(2024, 1, 1, tzinfo=UTC)


def sentences(folder: Path) -> list[str]:
    """Return the data sets' distinct sentences, in the order of their conversations, English first."""
    names = sorted(RECALL_SETS, key=lambda name: name.endswith("-zh"))
    texts = (message["content"] for name in names for history in read_set(folder, name) for message in history.messages)
    pieces = (piece.strip() for piece in chain.from_iterable(map(_CLAUSE_END.split, texts)))
    return list(dict.fromkeys(piece for piece in pieces if 15 <= len(piece.encode()) <= 400))


def conversation(folder: Path, size: int) -> list[dict[str, Any]]:
    """Return one user's distinct messages, in sessions of twenty, spread over two years."""
    pool = sentences(folder)
    # Past the last sentence, pairs of neighbours keep the texts distinct and on topic.
    pool += [f"{first[:250]} {second[:40]}" for first, second in pairwise(pool)][: max(size - len(pool), 0)]
    sessions = [pool[start : start + _TURNS_PER_SESSION] for start in range(0, len(pool), _TURNS_PER_SESSION)]
    random.Random(0).shuffle(sessions)
    gap = timedelta(days=730) * _TURNS_PER_SESSION / size
    messages = [
        {
            "role": "user",
            "content": text,
            "session_id": f"s{number}",
            "at": _START + number * gap + timedelta(seconds=turn),
        }
        for number, session in enumerate(sessions)
        for turn, text in enumerate(session)
    ]
    if len(messages) < size:
        raise ValueError(f"The data sets give only {len(messages):,} messages.")
    return [message | {"id": f"m{number}"} for number, message in enumerate(messages[:size])]


def queries(folder: Path) -> list[str]:
    """Return the data sets' distinct English questions, shuffled."""
    names = [name for name in RECALL_SETS if not name.endswith("-zh")]
    found = sorted({q.query for name in names for history in read_set(folder, name) for q in history.questions})
    random.Random(0).shuffle(found)
    return found
