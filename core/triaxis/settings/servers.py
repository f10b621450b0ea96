"""Settings for PostgreSQL and a Chroma server."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, SecretStr


class ServerSettings(BaseModel):
    """Part of `Settings`."""

    postgres_connections: PositiveInt = 8
    """How many threads use PostgreSQL at once, and how many connections are kept. The other threads wait."""

    chroma_url: str | None = Field(default=None, pattern=r"^https?://[^@\s?#]+$")
    """A Chroma server for the vector index, such as `http://localhost:8000`, in place of embedded Chroma."""
    chroma_token: SecretStr | None = None
    """Sent as a bearer token, for a proxy in front of the server."""
    chroma_seconds: PositiveFloat = 5.0
    """How long to wait for each of the server's answers."""
