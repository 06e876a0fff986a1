"""Ex-situ labels from chemistry: Eq. 6 of Li et al."""

import numpy as np

# The dividing line as ([Al/Fe], [Mg/Mn]) corners. Ex-situ stars lie to its left.
BOUNDARY = ((-0.2, -9.0), (-0.2, 0.13), (0.0, 0.45), (0.0, 9.0))


def chemically_exsitu(mg_mn: np.ndarray, al_fe: np.ndarray) -> np.ndarray:
    """False where an abundance is missing."""
    al_corners, mg_corners = zip(*BOUNDARY, strict=True)
    return al_fe < np.interp(mg_mn, mg_corners, al_corners)
