"""Stars counted into pixels, as Datashader's `Canvas.points` does it."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel


class Window(NamedTuple):
    """A part of a view and its size in pixels. An image's first row is at the bottom."""

    left: float
    right: float
    bottom: float
    top: float
    width: int
    height: int


def count(x: np.ndarray, y: np.ndarray, window: Window) -> np.ndarray:
    """Shape (height, width). Missing values are in no pixel."""
    return tally(pixels(x, y, window), window)


def pixels(x: np.ndarray, y: np.ndarray, window: Window) -> np.ndarray:
    """Each star's place in the flattened image; one past its end for a star outside."""
    return _pixels(x, y, *map(float, window[:4]), window.width, window.height)


def tally(places: np.ndarray, window: Window) -> np.ndarray:
    return _tally(places, window.width * window.height)[:-1].reshape(window.height, window.width)


@kernel
def _pixels(
    x: np.ndarray, y: np.ndarray, left: float, right: float, bottom: float, top: float, width: int, height: int
) -> np.ndarray:
    places = np.empty(len(x), np.uint32)
    per_x, per_y = width / (right - left), height / (top - bottom)
    for i in range(len(x)):
        inside = (x[i] >= left) & (x[i] <= right) & (y[i] >= bottom) & (y[i] <= top)
        column = min(int((x[i] - left) * per_x if inside else 0.0), width - 1)
        row = min(int((y[i] - bottom) * per_y if inside else 0.0), height - 1)
        places[i] = row * width + column if inside else width * height
    return places


@kernel
def _tally(places: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size + 1, np.uint32)
    for place in places:
        counts[place] += 1
    return counts
