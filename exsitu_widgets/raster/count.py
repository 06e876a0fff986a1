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


def pixels(x: np.ndarray, y: np.ndarray, window: Window) -> np.ndarray:
    """Each star's place in the flattened image: one past its end for a star outside, or with a missing value."""
    return _pixels(x, y, *map(float, window[:4]), window.width, window.height)


def count(places: np.ndarray, window: Window) -> np.ndarray:
    """Shape (height, width)."""
    return _image(_count(places, window.width * window.height), window)


def count_members(
    places: np.ndarray, rows: np.ndarray, colours: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray]:
    """The counts of some rows, and each pixel's colour: its majority's if it has one, else one of its stars'."""
    counts, winners = _count_and_vote(places, rows, colours, window.width * window.height)
    return _image(counts, window), _image(winners, window)


def _image(flat: np.ndarray, window: Window) -> np.ndarray:
    return flat[:-1].reshape(window.height, window.width)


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
def _count(places: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size + 1, np.uint32)
    for place in places:
        counts[place] += 1
    return counts


@kernel
def _count_and_vote(places: np.ndarray, rows: np.ndarray, colours: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """The vote is Boyer and Moore's, which needs one pass and no count per colour."""
    counts, leader, lead = np.zeros(size + 1, np.uint32), np.zeros(size + 1, np.uint8), np.zeros(size + 1, np.int32)
    for i in range(len(rows)):
        place = places[rows[i]]
        counts[place] += 1
        if lead[place] == 0:
            leader[place] = colours[i]
        lead[place] += 1 if leader[place] == colours[i] else -1
    return counts, leader
