"""Errors, grouped by what a caller can do about them. None of them quotes remembered text."""


class TriaxisError(Exception):
    """Base class of every error that Triaxis raises."""


class InvalidInputError(TriaxisError, ValueError):
    """An argument is malformed. Nothing was stored."""


class LimitError(InvalidInputError):
    """An argument is past a limit in `Settings.limits`. Nothing was stored."""


class NotFoundError(TriaxisError, LookupError):
    """The user has nothing with that id."""


class ConfigurationError(TriaxisError):
    """A setting or a plugin is wrong or missing."""


class StorageError(TriaxisError):
    """The store cannot be opened, read or written. A write that raises this changed nothing."""


class StoreVersionError(StorageError):
    """The store was written by a newer version of Triaxis."""


class EmbedderError(TriaxisError):
    """The embedder failed, or returned something other than one vector for each text."""


class EmbedderMismatchError(ConfigurationError):
    """The store's vectors were made by another embedder."""


class LlmError(TriaxisError):
    """The LLM could not be reached, or gave no usable answer."""


def describe(error: BaseException) -> str:
    """Name a failure for reports and logs. Other libraries' messages may quote user text, so only ours are kept."""
    return f"{type(error).__name__}: {error}" if isinstance(error, TriaxisError) else type(error).__name__
