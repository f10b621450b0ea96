"""Long-term memory for LLM agents."""

from triaxis.embedding.onnx import OnnxEmbedder
from triaxis.errors import (
    ConfigurationError,
    EmbedderError,
    EmbedderMismatchError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    StorageError,
    StoreVersionError,
    TriaxisError,
)
from triaxis.memory import Memory
from triaxis.model.axes import Arousal, Layer, Origin, Role, Tense
from triaxis.model.messages import Message
from triaxis.model.records import Hit, Page, Record
from triaxis.model.reports import Added, Consolidation
from triaxis.model.where import Where
from triaxis.recall.result import Recall
from triaxis.settings import Limits, Settings

__all__ = [
    "Added",
    "Arousal",
    "ConfigurationError",
    "Consolidation",
    "EmbedderError",
    "EmbedderMismatchError",
    "Hit",
    "InvalidInputError",
    "Layer",
    "LimitError",
    "Limits",
    "Memory",
    "Message",
    "NotFoundError",
    "OnnxEmbedder",
    "Origin",
    "Page",
    "Recall",
    "Record",
    "Role",
    "Settings",
    "StorageError",
    "StoreVersionError",
    "Tense",
    "TriaxisError",
    "Where",
]
