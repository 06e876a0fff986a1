"""The one evaluator: from a selection to its members."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..catalogue.store import Catalogue
from .cuts import Cut
from .rows import Rows
from .state import Selection, Structure


@dataclass(frozen=True)
class Members:
    catalogue: Catalogue
    selection: Selection
    rows: np.ndarray  # ascending row numbers in the catalogue
    claims: np.ndarray  # for each row, 1 + the position of its structure in the selection; 0 for none
    counts: np.ndarray  # by claim, of the stars that pass threshold and cuts, picked or not
    flow: list[tuple[str, int]]  # how many stars are left after each step

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def structure_names(self) -> np.ndarray:
        return np.array(["", *(structure.name for structure in self.selection.structures)])[self.claims]


class Evaluator:
    """Remembers which structure claims which star, since only the threshold and the structures change that."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._key: tuple | None = None

    def __call__(self, selection: Selection) -> Members:
        if (key := (selection.threshold, selection.structures)) != self._key:
            above = Rows(self.catalogue, np.flatnonzero(self.catalogue["p_exsitu"] > selection.threshold))
            self._above, self._claims, self._key = above, claim(above, selection.structures), key
        stars, claims = self._above, self._claims
        flow = [("all stars", len(self.catalogue)), (f"p_exsitu > {selection.threshold:g}", len(stars))]
        for cut in selection.cuts:
            passing = cut.passes(stars)
            stars, claims = stars.where(passing), claims[passing]
            flow.append((str(cut), len(stars)))
        counts = np.bincount(claims, minlength=len(selection.structures) + 1)
        if selection.picked:
            picked = np.array([False, *(s.name in selection.picked for s in selection.structures)])[claims]
            stars, claims = stars.where(picked), claims[picked]
            flow.append((", ".join(s.label for s in selection.structures if s.name in selection.picked), len(stars)))
        return Members(self.catalogue, selection, stars.index, claims, counts, flow)


def select(catalogue: Catalogue, selection: Selection | None = None) -> Members:
    return Evaluator(catalogue)(selection or Selection())


def everyone(catalogue: Catalogue, selection: Selection) -> Members:
    """Every row, with the structures' claims at the selection's threshold."""
    members = select(catalogue, selection.replace(cuts=(), picked=()))
    claims = np.zeros(len(catalogue), members.claims.dtype)
    claims[members.rows] = members.claims
    return Members(catalogue, members.selection, np.arange(len(claims)), claims, members.counts, members.flow[:1])


def claim(stars: Rows, structures: Sequence[Structure]) -> np.ndarray:
    claims = np.zeros(len(stars), np.min_scalar_type(len(structures)))
    for number, structure in enumerate(structures, start=1):
        claims[_passing(stars, structure.cuts, claims == 0)] = number
    return claims


def _passing(stars: Rows, cuts: Iterable[Cut], free: np.ndarray) -> np.ndarray:
    positions = np.flatnonzero(free)
    for cut in cuts:
        positions = positions[cut.passes(stars.where(positions))]
    return positions
