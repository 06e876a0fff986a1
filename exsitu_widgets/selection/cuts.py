"""The kinds of cut. Each says which rows pass; a missing value never does."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from ..dynamics import frame
from ..errors import InputError
from .rows import Rows


def check_number(name: str, value: object) -> float:
    if not isinstance(value, Real) or not np.isfinite(float(value)):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


@dataclass(frozen=True)
class Range:
    """low < column < high, or with ≤ if `closed`. An absent limit is no limit."""

    column: str
    low: float | None = None
    high: float | None = None
    closed: bool = False

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_number(f"The {name} limit of {self.column}", value))
        if self.low is not None and self.high is not None and self.low > self.high:
            raise InputError(f"The limits of {self.column} are the wrong way round: {self.low:g} > {self.high:g}.")

    def __str__(self) -> str:
        sign = "≤" if self.closed else "<"
        low = "" if self.low is None else f"{self.low:g} {sign} "
        return low + self.column + ("" if self.high is None else f" {sign} {self.high:g}")

    def passes(self, stars: Rows) -> np.ndarray:
        values = stars[self.column]
        if values.dtype.kind not in "fiub":
            raise InputError(f"The column {self.column} holds text, so it has no range.")
        less = np.less_equal if self.closed else np.less
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return less(low, values) & less(values, high)


@dataclass(frozen=True)
class Cone:
    """Within `radius` of a position, all in degrees."""

    ra: float
    dec: float
    radius: float

    def __post_init__(self) -> None:
        for name in ("ra", "dec", "radius"):
            object.__setattr__(self, name, check_number(f"A cone's {name}", getattr(self, name)))
        if abs(self.dec) > 90 or not 0 < self.radius <= 180:
            raise InputError(f"There is no cone {self}.")

    def __str__(self) -> str:
        return f"within {self.radius:.3g}° of ({self.ra:.4f}°, {self.dec:.4f}°)"

    def passes(self, stars: Rows) -> np.ndarray:
        return frame.within(stars["ra"], stars["dec"], (self.ra, self.dec), self.radius)


@dataclass(frozen=True)
class Cluster:
    """Stars that move together, among those that the cuts before it left (Li et al., section 3.1).

    The paper removes outliers in proper motion by hand. Here they lie more than `motion_sigmas` from the
    median, where σ comes from the median distance to it, so that outliers cannot widen it.
    """

    motion_sigmas: float = 4.0
    velocity_sigmas: float = 3.0
    more_than: int = 10

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_number(f"A cluster's {name}", value)

    def __str__(self) -> str:
        return (
            f"proper motion within {self.motion_sigmas:g}σ, velocity within {self.velocity_sigmas:g}σ, "
            f"more than {self.more_than} stars"
        )

    def passes(self, stars: Rows) -> np.ndarray:
        nobody = np.zeros(len(stars), bool)
        if len(stars) <= max(self.more_than, 0):
            return nobody
        pmra, pmdec, velocity = stars["pmra"], stars["pmdec"], stars["radial_velocity"]
        offset = np.hypot(pmra - np.median(pmra), pmdec - np.median(pmdec))
        kept = offset <= self.motion_sigmas * np.median(offset) / np.sqrt(np.log(4))  # Rayleigh's median
        if kept.any():
            low, middle, high = np.percentile(velocity[kept], [16, 50, 84])
            kept &= np.abs(velocity - middle) <= self.velocity_sigmas * (high - low) / 2
        return kept if kept.sum() > self.more_than else nobody


@dataclass(frozen=True)
class Listed:
    """Stars with one of these IDs, and those that the catalogue's own `column` marks, if it has one."""

    ids: Iterable[int | str] = field(default=(), repr=False)
    column: str = ""

    def __post_init__(self) -> None:
        if any(isinstance(id_, float) for id_ in self.ids):
            raise InputError("IDs must be integers or text. Floats have lost their last digits.")
        object.__setattr__(self, "ids", frozenset(map(int, self.ids)))

    def __str__(self) -> str:
        return "on a list of members"

    def passes(self, stars: Rows) -> np.ndarray:
        listed = (
            np.isin(stars["source_id"], np.fromiter(self.ids, np.int64)) if self.ids else np.zeros(len(stars), bool)
        )
        return listed | (stars[self.column] == 1) if self.column in stars.catalogue else listed


Cut = Range | Cone | Cluster | Listed
