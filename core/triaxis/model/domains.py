"""Domains as callers see them."""

from enum import StrEnum

from pydantic import BaseModel


class DomainState(StrEnum):
    """Whether a domain is in use."""

    ACTIVE = "active"
    DORMANT = "dormant"
    """Long unused. Its memories rank a little lower."""


class Domain(BaseModel, frozen=True):
    """One topic of a user's memories."""

    id: str
    """It stays the same while the domain grows, sleeps, sheds a part or takes in another."""
    label: str
    """The app's name for it, or else the words that set it apart."""
    state: DomainState
    size: int
    """How many memories have it as their main domain."""
    declared: bool = False


class Activation(BaseModel, frozen=True):
    """Where a recall was routed."""

    domains: list[str] = []
    """The ids of the main domain and then of the adjacent ones."""
    fraction: float = 1.0
    """The share of the user's memories that was scanned by vector."""
    fallback: bool = False
    """Whether routing stood aside, because it was unsure or the request had a filter or `as_of`."""


def domain_id(number: int) -> str:
    """Return the public id of the domain with this number."""
    return f"d{number}"
