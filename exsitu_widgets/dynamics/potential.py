"""An axisymmetric potential as look-up tables, in kpc and km/s, zero at infinity."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..compiled import ONE, ZERO, kernel

# The grid is even in R / (R + scale), which reaches infinity and is finest where stars are.
R_SCALE, Z_SCALE = np.float32(8), np.float32(3)
NAME = "McMillan17"
TABLES = Path(__file__).parent / f"{NAME}.npz"


class Potential(NamedTuple):
    """Tables over the unit square. "Depth" is energy over the potential at the centre."""

    grid: np.ndarray  # the potential, over stretched R and |z|
    circular_momentum: np.ndarray  # depth × angular momentum of the circular orbit, over depth
    reach: np.ndarray  # depth × the largest radius that the energy allows, over depth
    focal_distance: np.ndarray  # over depth and √(1 - |circularity|)


@cache
def mcmillan17() -> Potential:
    with np.load(TABLES) as tables:
        return Potential(**tables)


@kernel
def look_up(table: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Bilinear interpolation over the unit square. Points outside it, and NaN, take an edge's value."""
    count, (rows, columns) = len(u), table.shape
    cell = np.empty(count, np.uint32)
    down, across = np.empty(count, np.float32), np.empty(count, np.float32)
    # Two loops: this one vectorises only while it is free of scattered reads.
    for i in range(count):
        row, down[i] = _locate(u[i], rows)
        column, across[i] = _locate(v[i], columns)
        cell[i] = row * columns + column
    flat, values = table.ravel(), np.empty(count, np.float32)
    upper, lower, step = flat[: flat.size - columns], flat[columns:], np.uint32(1)
    for i in range(count):
        at = cell[i]
        near = upper[at] + across[i] * (upper[at + step] - upper[at])
        far = lower[at] + across[i] * (lower[at + step] - lower[at])
        values[i] = near + down[i] * (far - near)
    return values


@kernel
def _locate(fraction: np.float32, nodes: int) -> tuple[np.int32, np.float32]:
    position = unit_clip(fraction) * np.float32(nodes - 1)
    node = np.int32(min(position, np.float32(nodes - 2)))
    return node, position - np.float32(node)


@kernel
def unit_clip(value: np.float32) -> np.float32:
    """The nearest number from 0 to 1; 0 for NaN."""
    value = value if value > ZERO else ZERO
    return value if value < ONE else ONE


@kernel
def potential_at(grid: np.ndarray, radius: np.ndarray, z: np.ndarray) -> np.ndarray:
    u, v = np.empty(len(z), np.float32), np.empty(len(z), np.float32)
    for i in range(len(z)):
        u[i] = radius[i] / (radius[i] + R_SCALE)
        v[i] = abs(z[i]) / (abs(z[i]) + Z_SCALE)
    return look_up(grid, u, v)


def circular_momentum(potential: Potential, energy: np.ndarray) -> np.ndarray:
    """L_circ(E)."""
    depth = np.maximum(energy / potential.grid[0, 0], 1e-3).astype(np.float32)
    return look_up(potential.circular_momentum, depth, depth) / depth
