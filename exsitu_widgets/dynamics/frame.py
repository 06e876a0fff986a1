"""Coordinates on the sky and in the Galaxy. Vectors have shape (3, stars); angles are in degrees.

The Galactocentric frame is right-handed: x runs from the Sun to the centre, y along rotation.
These are plain matrices, tested against Astropy, whose frames are too slow for millions of draws.
"""

from collections.abc import Mapping

import numpy as np

SUN_DISTANCE = 8.2  # kpc; McMillan (2017)
SUN_HEIGHT = 0.0208  # kpc; Bennett & Bovy (2019)
SUN_VELOCITY = np.array([11.1, 245.04, 7.25])  # km/s; 232.8 km/s plus Schönrich et al. (2010)
KM_S_PER_MAS_YR_KPC = 4.740470463533348

DESCRIPTION = {
    "axes": "right-handed; x from the Sun to the centre, y along rotation; j_phi = -l_z",
    "sun_distance_kpc": SUN_DISTANCE,
    "sun_height_kpc": SUN_HEIGHT,
    "sun_velocity_km_s": SUN_VELOCITY.tolist(),
}


def _turn(axis: str, degrees: float) -> np.ndarray:
    """The matrix that turns the coordinate axes about one of them."""
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = np.cos(np.radians(degrees))
    matrix[first, second] = np.sin(np.radians(degrees))
    matrix[second, first] = -matrix[first, second]
    return matrix


_TILT = _turn("y", -np.degrees(np.arcsin(SUN_HEIGHT / SUN_DISTANCE)))
SUN_POSITION = _TILT @ [-SUN_DISTANCE, 0, 0]
ICRS_TO_GALACTOCENTRIC = _TILT @ _turn("x", 58.5986320306) @ _turn("y", 28.936175) @ _turn("z", 266.4051)
ICRS_TO_GALACTIC = _turn("z", 180 - 122.93192) @ _turn("y", 90 - 27.12825) @ _turn("z", 192.85948)
# The right-handed stream frame of Vasiliev, Belokurov & Erkal (2021)
GALACTIC_TO_SAGITTARIUS = np.diag([1, -1, -1]) @ _turn("z", 194.111534) @ _turn("x", 76.54) @ _turn("z", 183.75)


def direction(lon: np.ndarray | float, lat: np.ndarray | float) -> np.ndarray:
    lon, lat = np.radians(lon), np.radians(lat)
    cos_lat = np.cos(lat)
    return np.array([cos_lat * np.cos(lon), cos_lat * np.sin(lon), np.sin(lat)])


def angles(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitude, from 0 to 360, and latitude."""
    x, y, z = vector
    lon = np.degrees(np.arctan2(y, x))
    return lon + 360 * (lon < 0), np.degrees(np.arctan2(z, np.sqrt(x * x + y * y)))


def galactic(ra: np.ndarray | float, dec: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    return angles(ICRS_TO_GALACTIC @ direction(ra, dec))


def sagittarius(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Λ and B, from Galactic longitude and latitude."""
    return angles(GALACTIC_TO_SAGITTARIUS @ direction(lon, lat))


def within(ra: np.ndarray, dec: np.ndarray, centre: tuple[float, float], radius: float) -> np.ndarray:
    """Which stars lie in a cone."""
    inside = (dec >= centre[1] - radius) & (dec <= centre[1] + radius)  # spares most stars the trigonometry
    band = np.flatnonzero(inside)
    cosine = np.einsum("i,in->n", direction(*centre), direction(ra[band], dec[band]))
    inside[band] = cosine >= np.cos(np.radians(radius))
    return inside


def sky_axes(ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """Each star's line of sight, east and north as Galactocentric vectors: shape (3, 3, stars)."""
    ra, dec = np.radians(ra), np.radians(dec)
    cos_ra, sin_ra, cos_dec, sin_dec = np.cos(ra), np.sin(ra), np.cos(dec), np.sin(dec)
    return ICRS_TO_GALACTOCENTRIC @ np.array(
        [
            [cos_dec * cos_ra, cos_dec * sin_ra, sin_dec],
            [-sin_ra, cos_ra, np.zeros_like(ra)],
            [-sin_dec * cos_ra, -sin_dec * sin_ra, cos_dec],
        ]
    )


def observe(phase: np.ndarray) -> dict[str, np.ndarray]:
    """What is seen from the Sun of positions and velocities with shape (6, stars)."""
    offset, motion = phase[:3] - SUN_POSITION[:, None], phase[3:] - SUN_VELOCITY[:, None]
    distance = np.linalg.norm(offset, axis=0)
    ra, dec = angles(ICRS_TO_GALACTOCENTRIC.T @ offset)
    away, east, north = np.einsum("ijn,jn->in", sky_axes(ra, dec), motion)
    scale = KM_S_PER_MAS_YR_KPC * distance
    return {
        "ra": ra,
        "dec": dec,
        "distance": distance,
        "pmra": east / scale,
        "pmdec": north / scale,
        "radial_velocity": away,
    }


def phase_space(stars: Mapping[str, np.ndarray]) -> np.ndarray:
    """The inverse of `observe`."""
    axes, scale = sky_axes(stars["ra"], stars["dec"]), KM_S_PER_MAS_YR_KPC * stars["distance"]
    motion = np.array([stars["radial_velocity"], stars["pmra"] * scale, stars["pmdec"] * scale])
    position = SUN_POSITION[:, None] + axes[0] * stars["distance"]
    return np.concatenate([position, SUN_VELOCITY[:, None] + np.einsum("ijn,in->jn", axes, motion)])
