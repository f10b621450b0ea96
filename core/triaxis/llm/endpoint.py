"""Models behind an OpenAI-compatible chat endpoint."""

from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import orjson
from pydantic import SecretStr

from triaxis.errors import ConfigurationError, LlmError
from triaxis.llm.transport import Reply, RetryableError, Transport, token_counts

if TYPE_CHECKING:
    import httpx

_PASSING = frozenset({408, 409, 425, 429})
_REFUSED = frozenset({400, 422})
_PREFERRED = {"temperature": 0, "response_format": {"type": "json_object"}}


class Endpoint:
    """Where an OpenAI-compatible model is served."""

    def __init__(self, url: str | None, *, model: str | None, key: str | SecretStr | None = None) -> None:
        """Name a model.

        Args:
            url: The base URL, which usually ends in `/v1`.
            model: The model's name there.
            key: The API key, if the server wants one.
        """
        if not _is_web_address(url):
            raise ConfigurationError("The LLM's URL (llm_url) must be an http:// or https:// address.")
        if not model:
            raise ConfigurationError("An LLM endpoint needs the name of a model (llm_model).")
        secret = (key.get_secret_value() if isinstance(key, SecretStr) else key or "").strip()
        if not (secret.isascii() and secret.isprintable()):
            raise ConfigurationError("The LLM's key (llm_key) must be one line of ASCII.")
        self.url, self.model, self.key = str(url), model, SecretStr(secret)


class EndpointTransport(Transport):
    """Posts to `/chat/completions`."""

    def __init__(self, endpoint: Endpoint, *, seconds: float) -> None:
        self._endpoint = endpoint
        self._seconds = seconds
        self._options: dict[str, Any] = _PREFERRED
        parts = urlsplit(endpoint.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self._url = parts._replace(path=f"{path}/chat/completions").geturl()

    def send(self, instructions: str, data: str) -> Reply:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        body = {"model": self._endpoint.model, "messages": messages}
        response = self._post(body | self._options)
        # Some servers refuse JSON mode, and some models a temperature.
        if response.status_code in _REFUSED and self._options and (response := self._post(body)).is_success:
            self._options = {}
        return _read(response)

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        key = self._endpoint.key.get_secret_value()
        return httpx.Client(timeout=self._seconds, headers={"Authorization": f"Bearer {key}"} if key else {})

    def _post(self, body: dict[str, Any]) -> "httpx.Response":
        import httpx

        try:
            return self._client.post(self._url, json=body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise RetryableError(f"The LLM's endpoint did not answer ({type(error).__name__}).") from None


def _is_web_address(url: object) -> bool:
    try:
        return isinstance(url, str) and (parts := urlsplit(url)).scheme in ("http", "https") and bool(parts.hostname)
    except ValueError:
        return False


def _read(response: "httpx.Response") -> Reply:
    # An error's body may quote the request, so only its status is passed on.
    problem = f"The LLM's endpoint answered with HTTP {response.status_code}."
    if response.status_code in _PASSING or response.is_server_error:
        pause = response.headers.get("retry-after", "")
        raise RetryableError(problem, pause=float(pause) if pause.replace(".", "", 1).isdecimal() else None)
    if not response.is_success:
        raise LlmError(problem)
    try:
        body = orjson.loads(response.content)
        text = body["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError):
        raise RetryableError("The LLM's endpoint sent something other than a chat completion.") from None
    usage = token_counts(body.get("usage"), "prompt_tokens", "completion_tokens")
    return Reply(text if isinstance(text, str) else "", *usage)
