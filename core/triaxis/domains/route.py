"""Where a query goes."""

from dataclasses import dataclass, field

from triaxis.model.domains import Activation


@dataclass(frozen=True)
class Route:
    """The part of a working set that the vector channel scans."""

    activation: Activation = field(default_factory=Activation)
