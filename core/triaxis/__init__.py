"""Long-term memory for LLM agents."""

from triaxis.embedding.onnx import OnnxEmbedder
from triaxis.erasure.receipt import Receipt
from triaxis.errors import (
    ConfigurationError,
    EmbedderError,
    EmbedderMismatchError,
    InvalidInputError,
    LimitError,
    LlmError,
    NotFoundError,
    StorageError,
    StoreVersionError,
    TriaxisError,
)
from triaxis.graph.result import Subgraph
from triaxis.llm import Endpoint
from triaxis.memory import Memory
from triaxis.model.audit import AuditRecord
from triaxis.model.axes import Arousal, Layer, Origin, Role, Tense
from triaxis.model.domains import Activation, Domain, DomainState
from triaxis.model.facts import Conflict, Fact, ProfileEntry
from triaxis.model.feedback import Feedback, Outcome
from triaxis.model.graph import Edge, Entity, Timeline
from triaxis.model.messages import Message
from triaxis.model.predictions import Calibration, Prediction
from triaxis.model.records import Hit, Page, Record
from triaxis.model.reports import Added, Consolidation
from triaxis.model.transfer import Stats
from triaxis.model.where import Where
from triaxis.privacy import Policy
from triaxis.privacy.detector import DetectionError
from triaxis.privacy.reader import Clearance, ClearanceError, Reader
from triaxis.recall.result import Recall
from triaxis.settings import Limits, Settings

__all__ = [
    "Activation",
    "Added",
    "Arousal",
    "AuditRecord",
    "Calibration",
    "Clearance",
    "ClearanceError",
    "ConfigurationError",
    "Conflict",
    "Consolidation",
    "DetectionError",
    "Domain",
    "DomainState",
    "Edge",
    "EmbedderError",
    "EmbedderMismatchError",
    "Endpoint",
    "Entity",
    "Fact",
    "Feedback",
    "Hit",
    "InvalidInputError",
    "Layer",
    "LimitError",
    "Limits",
    "LlmError",
    "Memory",
    "Message",
    "NotFoundError",
    "OnnxEmbedder",
    "Origin",
    "Outcome",
    "Page",
    "Policy",
    "Prediction",
    "ProfileEntry",
    "Reader",
    "Recall",
    "Receipt",
    "Record",
    "Role",
    "Settings",
    "Stats",
    "StorageError",
    "StoreVersionError",
    "Subgraph",
    "Tense",
    "Timeline",
    "TriaxisError",
    "Where",
]
