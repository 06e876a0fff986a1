"""The three views of a catalogue, and their images."""

from functools import cached_property

import numpy as np

from ..catalogue.store import Catalogue
from ..selection.evaluate import Members
from . import shade
from .count import Window, count, count_members, pixels


def hammer(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hammer's equal-area map, 4 wide and 2 high. Longitude 0° is in the middle, and grows to the left."""
    half = np.radians(lon - 360 * (lon > 180), dtype=np.float32) / 2
    lat = np.radians(lat, dtype=np.float32)
    scale = 1 / np.sqrt(1 + np.cos(lat) * np.cos(half))
    return -2 * np.cos(lat) * np.sin(half) * scale, np.sin(lat) * scale


class View:
    """Keeps every star's pixel, and the grey backdrop, until the window moves."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        self._window: Window | None = None

    def image(self, members: Members, window: Window) -> np.ndarray:
        if window != self._window:
            self._places = pixels(self.x, self.y, window)
            self._backdrop, self._window = shade.backdrop(count(self._places, window)), window
        names = ["unclaimed", *(shade.colour_name(structure.name) for structure in members.selection.structures)]
        colours = np.array([list(shade.COLOURS).index(name) for name in names], np.uint8)[members.claims]
        return shade.overlay(self._backdrop, *count_members(self._places, members.rows, colours, window))

    def measured(self, members: Members) -> int:
        return int(np.count_nonzero(self._measured.take(members.rows)))

    @cached_property
    def _measured(self) -> np.ndarray:
        return np.isfinite(self.x) & np.isfinite(self.y)


def views_of(stars: Catalogue) -> dict[str, View]:
    return {
        "sky": View(*hammer(stars["l"], stars["b"])),
        "energy": View(stars["j_phi"], stars["energy"]),
        "chemistry": View(stars["al_fe"], stars["mg_mn"]),
    }
