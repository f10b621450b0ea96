"""The default embedder in the forms that the peers take."""

from langchain_core.embeddings import Embeddings
from llama_index.core.embeddings import BaseEmbedding

from triaxis_eval.saved_vectors import SavedVectors


class SharedEmbeddings(Embeddings):
    """For LangChain. Stored texts are embedded once for all systems; queries are embedded afresh by each."""

    is_local = True

    def __init__(self) -> None:
        self.saved = SavedVectors()
        self.loading = False
        """Some peers embed what they store as if it were a query. While this is set, that is free too."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if self.loading:
            vectors: list[list[float]] = self.saved.embed_documents(texts).tolist()
            return vectors
        return list(map(self.embed_query, texts))

    def embed_query(self, text: str) -> list[float]:
        vector: list[float] = (
            self.saved.embed_documents([text])[0] if self.loading else self.saved.embed_query(text)
        ).tolist()
        return vector


class LlamaEmbedding(BaseEmbedding):
    """For LlamaIndex."""

    shared: SharedEmbeddings

    def _get_query_embedding(self, query: str) -> list[float]:
        return self.shared.embed_query(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_query_embedding(query)

    def _get_text_embedding(self, text: str) -> list[float]:
        return self.shared.embed_documents([text])[0]

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return self.shared.embed_documents(texts)
