"""Some rows of a catalogue, and the quantities that cuts derive from its columns."""

from collections.abc import Callable
from difflib import get_close_matches

import numpy as np

from ..catalogue.sample_cuts import towards_the_centre
from ..catalogue.store import Catalogue
from ..dynamics import frame
from ..errors import InputError


class Rows:
    """Columns are gathered only when asked for. A range of rows needs no gathering."""

    def __init__(self, catalogue: Catalogue, rows: np.ndarray | range) -> None:
        self.catalogue, self._rows = catalogue, rows

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def index(self) -> np.ndarray:
        return np.asarray(self._rows)

    def where(self, mask: np.ndarray) -> "Rows":
        rows = self._rows
        return Rows(self.catalogue, rows.start + np.flatnonzero(mask) if isinstance(rows, range) else rows[mask])

    def __getitem__(self, name: str) -> np.ndarray:
        if name in DERIVED:
            with np.errstate(invalid="ignore", divide="ignore"):
                return DERIVED[name](self)
        if name not in self.catalogue:
            close = get_close_matches(name.lower(), [*self.catalogue.columns, *DERIVED], 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"The catalogue has no column “{name}”.{hint}")
        values, rows = self.catalogue[name], self._rows
        return values[rows.start : rows.stop] if isinstance(rows, range) else values.take(rows)


DERIVED: dict[str, Callable[[Rows], np.ndarray]] = {
    "abs_sgr_b": lambda s: np.abs(frame.sagittarius(s["l"], s["b"])[1]),
    # The action diamond's vertical axis
    "polarity": lambda s: (s["j_z"] - s["j_r"]) / (s["j_r"] + s["j_z"] + np.abs(s["j_phi"])),
    # arccos(L_z / L) in degrees: 180 for the disc
    "inclination": lambda s: np.degrees(np.arctan2(s["l_perp"], s["l_z"])),
    "towards_centre": lambda s: towards_the_centre(s["l"], s["b"]),
}
