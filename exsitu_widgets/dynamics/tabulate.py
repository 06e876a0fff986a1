"""Make a potential's tables with Agama. `python -m exsitu_widgets.dynamics.tabulate` rebuilds ours."""

from pathlib import Path
from typing import Any

import agama
import numpy as np
from tqdm import tqdm

from .potential import NAME, R_SCALE, TABLES, Z_SCALE, Potential


def tabulate(model: Any) -> Potential:
    """Tables for an `agama.Potential` in kpc and km/s."""
    u, v = np.meshgrid(_nodes(513), _nodes(769), indexing="ij")
    points = np.stack([R_SCALE * u / (1 - u), 0 * u, Z_SCALE * v / (1 - v)], axis=-1)
    grid = model.potential(points.reshape(-1, 3)).reshape(u.shape)
    depth = _nodes(2049, margin=1e-4)
    energy = depth * grid[0, 0]
    tables = (
        grid,
        np.column_stack([depth * _circular_momentum(model, energy)] * 2),
        np.column_stack([depth * model.Rmax(energy)] * 2),
        _fit_focal_distance(model, grid[0, 0]),
    )
    return Potential(*(table.astype(np.float32) for table in tables))


def _nodes(count: int, margin: float = 1e-7) -> np.ndarray:
    return np.linspace(0, 1, count).clip(margin, 1 - margin)


def _circular_momentum(model: Any, energy: np.ndarray) -> np.ndarray:
    radius = model.Rcirc(E=energy)
    return radius * np.sqrt(-radius * model.force(np.outer(radius, [1, 0, 0]))[:, 0])


def _fit_focal_distance(model: Any, central_potential: float) -> np.ndarray:
    """At each node, the focal distance that gives the actions of Agama's finder, which keeps its own private."""
    depth, root, tilt = np.meshgrid(_nodes(129, 4e-3), _nodes(49, 0.01), [0.4, 0.8, 1.2], indexing="ij")
    energy = depth.ravel() * central_potential
    momentum = (1 - root.ravel() ** 2) * _circular_momentum(model, energy)
    radius = model.Rcirc(E=energy)
    position = np.outer(radius, [1, 0, 0])
    speed = np.sqrt(np.maximum(2 * (energy - model.potential(position)) - (momentum / radius) ** 2, 0))
    orbits = np.column_stack([position, speed * np.cos(tilt.ravel()), momentum / radius, speed * np.sin(tilt.ravel())])
    wanted = agama.ActionFinder(model)(orbits)[:, :2]
    trials = 15 * np.linspace(0.01, 1, 300) ** 1.5
    misfit = [
        ((agama.actions(model, orbits, fd=trial)[:, :2] - wanted) ** 2).reshape(*depth.shape[:2], -1).sum(-1)
        for trial in tqdm(trials, desc="Fitting focal distances")
    ]
    return trials[np.nan_to_num(misfit, nan=np.inf).argmin(axis=0)]


def agama_mcmillan17() -> Any:
    """Agama's own model. This sets Agama's units, which are global, so give it a process of its own."""
    agama.setUnits(mass=1, length=1, velocity=1)
    return agama.Potential(str(Path(agama.__file__).parent / "data" / f"{NAME}.ini"))


if __name__ == "__main__":
    np.savez_compressed(TABLES, **tabulate(agama_mcmillan17())._asdict())  # type: ignore[arg-type]
