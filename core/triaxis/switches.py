"""The names that `Settings.disabled` takes."""

from collections.abc import Set

from triaxis import plugins
from triaxis.errors import ConfigurationError
from triaxis.recall.evidence import CHANNELS

_MECHANISMS = frozenset(
    {
        "decay",
        "domain_focus",
        "dormancy",
        "facts",
        "feedback",
        "implicit_feedback",
        "instructions",
        "profile",
        "prospective",
        "reflection",
        "routing",
        "tact",
        "working_memory",
    }
)


def known_switches() -> set[str]:
    """Return the names of all channels, registered steps and mechanisms."""
    return {*CHANNELS, *plugins.registered("steps"), *_MECHANISMS}


def check_switches(disabled: Set[str]) -> None:
    """Refuse a misspelt name, which would leave on what the caller meant to turn off."""
    if unknown := disabled and disabled - known_switches():
        known = ", ".join(sorted(known_switches()))
        raise ConfigurationError(f"setting disabled: nothing is called {min(unknown)!r}. The names are: {known}.")
