"""What Triaxis needs of an embedder, and how other libraries' embedders are fitted to that."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from triaxis.errors import ConfigurationError


@runtime_checkable
class Embedder(Protocol):
    """A source of vectors. It is called from several threads."""

    def embed_documents(self, texts: list[str]) -> ArrayLike:
        """Return one vector for each stored text."""

    def embed_query(self, text: str) -> ArrayLike:
        """Return the vector for a query."""


class _FromFunctions:
    def __init__(
        self, many: Callable[[list[str]], Sequence[ArrayLike]], one: Callable[[str], ArrayLike] | None
    ) -> None:
        self._many = many
        self._one = one

    def embed_documents(self, texts: list[str]) -> Any:
        return self._many(texts)

    def embed_query(self, text: str) -> ArrayLike:
        return self._one(text) if self._one else self._many([text])[0]


def as_embedder(source: Any) -> Embedder:
    """Accept an `Embedder` (LangChain's are), a LlamaIndex or sentence-transformers model, or a function of texts."""
    if isinstance(source, Embedder):
        return source
    if hasattr(source, "get_text_embedding_batch"):
        return _FromFunctions(source.get_text_embedding_batch, source.get_query_embedding)
    if not isinstance(source, str) and callable(many := getattr(source, "encode", source)):
        return _FromFunctions(many, None)
    raise ConfigurationError(
        f"embedder must have embed_documents and embed_query, or be a function from texts to vectors; "
        f"got {type(source).__name__}. To name a model, set Settings.embedding_model."
    )


def name_of(source: object) -> str:
    """Name an embedder for people. Its identity is its fingerprint, not this."""
    names = (getattr(source, attribute, None) for attribute in ("name", "model_name", "model", "__name__"))
    return next((name for name in names if isinstance(name, str)), type(source).__name__)
