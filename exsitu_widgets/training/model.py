"""A trained network as plain matrices, so that scoring needs no TensorFlow."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..compiled import ZERO, kernel
from ..disk import atomically
from ..dynamics.staeckel import PHASE_COLUMNS
from ..errors import InputError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"
_PARTS = ("base", "actions", "head")
_ROWS = 512  # whose activations stay in the processor's cache

Layers = list[np.ndarray]  # dense layers, each with its bias as the last row


def inputs(stars: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The base network's six coordinates and the sub-network's three actions, a row a star."""
    phase = np.array([stars[name] for name in PHASE_COLUMNS], np.float32).T
    logarithms = [np.log10(np.maximum(stars[name], 1e-3)) for name in ("j_r", "j_z")]
    return phase, np.array([*logarithms, stars["j_phi"]], np.float32).T


@dataclass(frozen=True)
class Model:
    """Scalers and batch normalisation are folded into the layers. `card` says how it was trained."""

    base: Layers
    actions: Layers
    head: Layers
    card: dict[str, Any]

    def score(self, stars: Mapping[str, np.ndarray]) -> np.ndarray:
        """NaN for a star without actions."""
        phase, actions = inputs(stars)
        scores = np.empty(len(phase), np.float32)
        for start in range(0, len(scores), _ROWS):
            rows = slice(start, start + _ROWS)
            kinematic = _sigmoid(_forward(self.base, phase[rows]))
            dynamic = np.maximum(_forward(self.actions, actions[rows]), 0)
            scores[rows] = _sigmoid(_forward(self.head, np.hstack([kinematic, dynamic])))[:, 0]
        return np.where(np.isfinite(actions).all(axis=1), scores, np.float32("nan"))

    def save(self, folder: Path) -> None:
        arrays = {f"{part}_{i}": layer for part in _PARTS for i, layer in enumerate(getattr(self, part))}
        card = json.dumps({**self.card, "format_version": FORMAT_VERSION})
        with atomically(folder / "model.npz") as partial, partial.open("wb") as file:
            np.savez(file, card=card, **arrays)

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "Model":
        try:
            with np.load(folder / "model.npz") as stored:
                card = json.loads(str(stored["card"]))
                base, actions, head = ([stored[key] for key in stored if key.startswith(p)] for p in _PARTS)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise InputError(f"{folder} holds no model written by exsitu train: {error}") from error
        if card["format_version"] > FORMAT_VERSION:
            raise InputError(f"The model in {folder} has a newer format. Upgrade exsitu to use it.")
        return cls(base, actions, head, card)


def _forward(layers: Layers, values: np.ndarray) -> np.ndarray:
    """Rectified between the layers, and not after the last."""
    for layer in layers[:-1]:
        values = values @ layer[:-1]
        _add_and_rectify(values, layer[-1])
    return values @ layers[-1][:-1] + layers[-1][-1]


@kernel
def _add_and_rectify(values: np.ndarray, bias: np.ndarray) -> None:
    for row in range(len(values)):
        for column in range(len(bias)):
            total = values[row, column] + bias[column]
            values[row, column] = total if total > ZERO else ZERO


def _sigmoid(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit.clip(-60, 60)))
