"""Calls to a Chroma server. `chromadb.HttpClient` waits for ever and serves one database, so this goes a layer down."""

from contextlib import suppress
from typing import Any, cast

from chromadb import Collection
from chromadb.api import ClientAPI
from chromadb.api.fastapi import FastAPI
from chromadb.config import Settings as ChromaSettings
from chromadb.config import System
from chromadb.errors import NotFoundError

from triaxis import Settings
from triaxis_chroma.shards import Shards


class Remote:
    """One pool of connections to a server, with a time limit on every call."""

    def __init__(self, settings: Settings) -> None:
        token = settings.chroma_token
        options = ChromaSettings(
            _env_file=None,
            anonymized_telemetry=False,
            chroma_server_host=str(settings.chroma_url).rstrip("/"),
            chroma_server_http_port=80,  # required, though a URL's own port prevails
            chroma_server_ssl_enabled=False,  # as does its scheme
            chroma_server_headers={"Authorization": f"Bearer {token.get_secret_value()}"} if token else {},
            chroma_client_auth_provider=None,
        )
        self._api = FastAPI(System(options))
        self._api._session.timeout = settings.chroma_seconds

    def __contains__(self, database: str) -> bool:
        with suppress(NotFoundError):
            return bool(self._api.get_database(database))
        return False

    def create(self, database: str) -> None:
        """Make an empty database."""
        self._api.create_database(database)

    def drop_all(self, prefix: str) -> None:
        """Delete the databases whose names begin with a prefix."""
        for database in self._api.list_databases():
            if database["name"].startswith(prefix):
                self._api.delete_database(database["name"])

    def shards(self, database: str) -> Shards:
        """Return the vectors in a database."""
        return Shards(cast(ClientAPI, _Client(self._api, database)))

    def close(self) -> None:
        """Close the connections."""
        self._api._session.close()


class _Client:
    """As much of a client as `Shards` uses."""

    def __init__(self, api: FastAPI, database: str) -> None:
        self._api = api
        self._database = database
        self.get_max_batch_size = api.get_max_batch_size

    def get_collection(self, name: str, embedding_function: None) -> Collection:
        return Collection(self._api, self._api.get_collection(name, database=self._database), embedding_function)

    def get_or_create_collection(self, name: str, configuration: Any, embedding_function: None) -> Collection:
        model = self._api.get_or_create_collection(name, configuration=configuration, database=self._database)
        return Collection(self._api, model, embedding_function)
