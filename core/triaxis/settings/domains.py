"""Settings for the domain axis."""

from typing import Annotated

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, StringConstraints

_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class DomainSettings(BaseModel):
    """Part of `Settings`."""

    declared_domains: dict[_Label, str] = {}
    """Domains that every user has, each a label with a description or a list of keywords and names."""
    router: str | None = None
    """A router in the entry-point group `triaxis.routers`. With `None`, queries go to the nearest centroids."""
    sparse_scan_from: NonNegativeInt = 20_000
    """From this many memories on, the vector channel scans only the active domains."""
    dormant_days: PositiveFloat = 90
    """A domain goes dormant when it was last used this long before the user's latest activity."""
