"""The members' share of the stars at each height above the plane (Li et al., section 3.3)."""

from typing import NamedTuple

import numpy as np

from .evaluate import Members

# name, limits of |z| in kpc, and the paper's ex-situ share
LAYERS = (
    ("thin disc", 0, 0.6, 0.001),
    ("thick disc", 0.6, 4, 0.016),
    ("halo", 4, 10, 0.632),
    ("all", 0, np.inf, 160_146 / 27_085_748),
)


class Fraction(NamedTuple):
    members: int
    stars: int
    share: float  # by `sampling_weight`, if the catalogue has one; NaN for an empty layer


def fractions(members: Members) -> dict[str, Fraction]:
    stars = members.catalogue
    height = np.abs(stars["z"])
    weights = np.nan_to_num(stars["sampling_weight"], nan=1) if "sampling_weight" in stars else None
    found = {}
    for name, low, high, _ in LAYERS:
        layer = (height >= low) & (height < high)
        chosen = members.rows[layer[members.rows]]
        count = int(np.count_nonzero(layer))
        part, whole = (len(chosen), count) if weights is None else (weights[chosen].sum(), weights[layer].sum())
        found[name] = Fraction(len(chosen), count, float(part / whole) if whole else np.nan)
    return found
