"""The three views of a catalogue, and their images."""

import numpy as np

from ..catalogue.store import Catalogue
from ..selection.evaluate import Members
from . import shade
from .count import Window, count, pixels, tally


def hammer(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hammer's equal-area map, 4 wide and 2 high. Longitude 0° is in the middle, and grows to the left."""
    half = np.radians(lon - 360 * (lon > 180), dtype=np.float32) / 2
    lat = np.radians(lat, dtype=np.float32)
    scale = 1 / np.sqrt(1 + np.cos(lat) * np.cos(half))
    return -2 * np.cos(lat) * np.sin(half) * scale, np.sin(lat) * scale


class View:
    """Keeps the grey backdrop until the window moves."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        self._window: Window | None = None

    def image(self, members: Members, window: Window) -> np.ndarray:
        if window != self._window:
            self._backdrop, self._window = shade.backdrop(count(self.x, self.y, window)), window
        names = ["unclaimed", *(shade.colour_name(structure.name) for structure in members.selection.structures)]
        colours = np.array([list(shade.COLOURS).index(name) for name in names], np.uint8)[members.claims]
        places = pixels(self.x.take(members.rows), self.y.take(members.rows), window)
        return shade.overlay(self._backdrop, tally(places, window), places, colours)

    def measured(self, members: Members) -> int:
        return int(np.isfinite(self.x.take(members.rows) + self.y.take(members.rows)).sum())


def views_of(stars: Catalogue) -> dict[str, View]:
    return {
        "sky": View(*hammer(stars["l"], stars["b"])),
        "energy": View(stars["j_phi"], stars["energy"]),
        "chemistry": View(stars["al_fe"], stars["mg_mn"]),
    }
