"""The one evaluator: from a selection to its members."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile

import numpy as np

from ..catalogue.store import Catalogue
from .cuts import Cluster, Cut
from .rows import Rows
from .state import Selection, Structure

_BLOCK = 2**18  # rows whose temporary arrays stay in the cache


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
    """Remembers each structure's candidates, which no gesture changes, and their claims at the last threshold."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._candidates = lru_cache(maxsize=256)(partial(_passing_all, catalogue))
        self._above = lru_cache(maxsize=1)(self._claim)

    def _claim(self, threshold: float, structures: Sequence[Structure]) -> tuple[Rows, np.ndarray]:
        """The stars above the threshold, and the structure that claims each."""
        above = self.catalogue["p_exsitu"] > threshold
        claims = np.zeros(len(above), np.min_scalar_type(len(structures)))
        for number, structure in enumerate(structures, start=1):
            # A Cluster cut depends on which other stars are there. Cuts before it do not.
            fixed = tuple(takewhile(lambda cut: not isinstance(cut, Cluster), structure.cuts))
            rows = self._candidates(fixed)
            free = Rows(self.catalogue, rows[above[rows] & (claims[rows] == 0)])
            claims[_passing(free, structure.cuts[len(fixed) :]).index] = number
        rows = np.flatnonzero(above)
        return Rows(self.catalogue, rows), claims.take(rows)

    def __call__(self, selection: Selection) -> Members:
        stars, claims = self._above(selection.threshold, selection.structures)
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


def _passing(stars: Rows, cuts: Iterable[Cut]) -> Rows:
    for cut in cuts:
        stars = stars.where(cut.passes(stars))
    return stars


def _passing_all(catalogue: Catalogue, cuts: Sequence[Cut]) -> np.ndarray:
    blocks = (range(start, min(start + _BLOCK, len(catalogue))) for start in range(0, len(catalogue), _BLOCK))
    return np.concatenate([_passing(Rows(catalogue, block), cuts).index for block in blocks])
