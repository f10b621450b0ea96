"""Domains as callers see them."""

from pydantic import BaseModel


class Activation(BaseModel, frozen=True):
    """Which domains a recall searched by vector."""

    domains: list[str] = []
    fraction: float = 1.0
    fallback: bool = False
