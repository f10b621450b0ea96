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
from triaxis.front.backup import Copy
from triaxis.graph.result import Subgraph
from triaxis.llm import Endpoint
from triaxis.memory import Memory
from triaxis.model.audit import AuditRecord
from triaxis.model.axes import Arousal, Layer, Origin, Role, Tense
from triaxis.model.domains import Activation, Domain, DomainState
from triaxis.model.facts import Conflict, Fact, ProfileEntry, Section
from triaxis.model.feedback import Feedback, Outcome
from triaxis.model.graph import Cause, Edge, Entity, Event, Timeline
from triaxis.model.health import Drift, Health, HealthCheck, QueueHealth, SetAside
from triaxis.model.messages import Message
from triaxis.model.predictions import Basis, Calibration, CalibrationBin, Check, Prediction
from triaxis.model.records import Hit, Page, Record
from triaxis.model.reports import Added, Consolidation, Detected, Skipped, StepReport, Stored
from triaxis.model.transfer import Exported, Restored, Stats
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
    "Basis",
    "Calibration",
    "CalibrationBin",
    "Cause",
    "Check",
    "Clearance",
    "ClearanceError",
    "ConfigurationError",
    "Conflict",
    "Consolidation",
    "Copy",
    "Detected",
    "DetectionError",
    "Domain",
    "DomainState",
    "Drift",
    "Edge",
    "EmbedderError",
    "EmbedderMismatchError",
    "Endpoint",
    "Entity",
    "Event",
    "Exported",
    "Fact",
    "Feedback",
    "Health",
    "HealthCheck",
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
    "QueueHealth",
    "Reader",
    "Recall",
    "Receipt",
    "Record",
    "Restored",
    "Role",
    "Section",
    "SetAside",
    "Settings",
    "Skipped",
    "Stats",
    "StepReport",
    "StorageError",
    "StoreVersionError",
    "Stored",
    "Subgraph",
    "Tense",
    "Timeline",
    "TriaxisError",
    "Where",
]
