"""Counts as one byte per pixel: an index into `PALETTE`, which the browser applies."""

import numpy as np

from ..catalogue.objects import CLUSTERS
from ..compiled import kernel

# Okabe & Ito's colours for the substructures, which are made for colour-blind readers. The others
# keep as far from those and from each other as they do, under all three simulated kinds of colour blindness.
COLOURS = {
    "unclaimed": "#667777",
    "gse": "#e69f00",
    "thamnos": "#009e73",
    "sequoia": "#d55e00",
    "helmi": "#0072b2",
    "wukong": "#cc79a7",
    "pontus": "#56b4e9",
    "lmc": "#773366",
    "smc": "#005500",
    "sgr-core": "#110066",
    "sgr-stream": "#443333",
    "clusters": "#000000",
    "own": "#e6d070",
}
_LEVELS = 16


def colour_name(structure: str) -> str:
    return "clusters" if structure in CLUSTERS else structure if structure in COLOURS else "own"


def _ramp(colour: str, faintest: float, darkest: float = 1.0) -> list[str]:
    full = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
    shares = np.linspace(faintest, 1, _LEVELS)[:, None]
    dimming = np.linspace(1, darkest, _LEVELS)[:, None]
    return ["#" + row.tobytes().hex() for row in ((255 + shares * (full - 255.0)) * dimming).astype(np.uint8)]


# 0 is empty. Then come the greys of all stars, and a ramp for each colour.
PALETTE = ["#ffffff", *_ramp("#969696", 0.4), *(s for c in COLOURS.values() for s in _ramp(c, 0.8, 0.8))]


def backdrop(counts: np.ndarray) -> np.ndarray:
    """All stars, in grey."""
    image = np.zeros(counts.shape, np.uint8)
    _paint(image, counts, np.zeros_like(image), _dot_size(counts), 1)
    return image


def overlay(image: np.ndarray, counts: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The members over a backdrop. `colours` gives each pixel's position in `COLOURS`."""
    image = image.copy()
    _paint(image, counts, colours, _dot_size(counts), 1 + _LEVELS)
    return image


def _dot_size(counts: np.ndarray) -> int:
    """The emptier the view, the larger a star is drawn."""
    filled = np.count_nonzero(counts) / counts.size
    return 1 if filled > 0.06 else 2 if filled > 0.003 else 3 if filled > 0.0003 else 5


@kernel
def _paint(image: np.ndarray, counts: np.ndarray, colours: np.ndarray, dot: int, first: int) -> None:
    """Shades follow the logarithm of the count. A dot spreads only over pixels that have no stars."""
    height, width = counts.shape
    per_log = (_LEVELS - 1) / np.log(max(counts.max(), 20))
    for row in range(height):
        for column in range(width):
            if counts[row, column]:
                shade = first + colours[row, column] * _LEVELS + int(np.log(counts[row, column]) * per_log)
                for r in range(max(row - (dot - 1) // 2, 0), min(row + dot // 2 + 1, height)):
                    for c in range(max(column - (dot - 1) // 2, 0), min(column + dot // 2 + 1, width)):
                        if not counts[r, c]:
                            image[r, c] = shade
                image[row, column] = shade
