"""Every setting, read from arguments and from `TRIAXIS_*` variables."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from triaxis.settings.domains import DomainSettings
from triaxis.settings.graph import GraphSettings
from triaxis.settings.llm import LlmSettings
from triaxis.settings.privacy import PrivacySettings
from triaxis.settings.servers import ServerSettings
from triaxis.settings.strength import StrengthSettings
from triaxis.settings.work import WorkSettings


class Limits(BaseModel):
    """Sizes past which a call is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    message_chars: PositiveInt = 1_000_000
    """The characters in one message or query."""
    batch_messages: PositiveInt = 100_000
    """The messages in one call."""
    batch_chars: PositiveInt = 100_000_000
    """The characters in one call."""
    metadata_depth: PositiveInt = 16
    """How deeply metadata nests."""
    metadata_bytes: PositiveInt = 65_536
    """The size of a message's metadata as JSON."""


class Settings(
    BaseSettings,
    LlmSettings,
    StrengthSettings,
    GraphSettings,
    DomainSettings,
    PrivacySettings,
    WorkSettings,
    ServerSettings,
):
    """How a `Memory` behaves. A nested setting's variable has two underscores: `TRIAXIS_LIMITS__MESSAGE_CHARS`."""

    model_config = SettingsConfigDict(env_prefix="TRIAXIS_", env_nested_delimiter="__", frozen=True)

    worker: bool = True
    """Run background work on a thread. Without it, call `consolidate`."""
    pipeline: Literal["tolerant", "serial", "parallel"] = "tolerant"
    """How steps run: in order, going on past one that fails; in order, stopping there; or side by side."""
    drain_seconds: NonNegativeFloat = 5.0
    """How long `close` goes on with background work. What is left stays queued."""
    lock_seconds: PositiveFloat = 60.0
    """How long a write waits for other writers."""

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """The default embedder's model: a Hugging Face repository or a folder."""
    embedding_file: str = "onnx/model_quantized.onnx"
    """The ONNX file within that model."""
    embed_seconds: PositiveFloat = 5.0
    """How long `recall` waits for the embedder before it answers without the vector channel."""
    recall_backlog: NonNegativeInt = 128
    """How many of the newest memories `recall` embeds itself when the worker has not reached them."""

    cache_bytes: NonNegativeInt = 512 * 2**20
    """The budget for recently active users' working sets. 0 turns the cache off."""
    vector_index: str | None = "chroma"
    """The vector index for users who are not in the cache. With `None`, the ledger's vectors are scanned."""

    fusion: Literal["learned", "rrf"] = "learned"
    """How channels are combined: by the fitted ranker, or by reciprocal rank fusion."""
    pseudo_relevance_feedback: bool = False
    """Search a second time with words and vectors from the best first hits."""
    rerank_depth: PositiveInt = 30
    """How many hits a `reranker` is shown."""

    disabled: frozenset[str] = frozenset()
    """Channels, consolidation steps and mechanisms to turn off, by name."""

    trace_text: bool = False
    """Put queries and recalled text in OpenTelemetry spans."""

    limits: Limits = Limits()
