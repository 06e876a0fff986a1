"""Images against Datashader and Astropy."""

import datashader
import numpy as np
import pandas as pd
import pytest
from astropy.wcs import WCS

from exsitu_widgets import Selection, select
from exsitu_widgets.raster import shade
from exsitu_widgets.raster.count import Window, count, count_members, pixels
from exsitu_widgets.raster.views import hammer, views_of


@pytest.mark.parametrize("name", ["sky", "energy", "chemistry"])
def test_counts_are_datashaders(demo, name):
    view, rng = views_of(demo)[name], np.random.default_rng(0)
    stars = pd.DataFrame({"x": view.x, "y": view.y}, dtype=float)
    for _ in range(5):
        (left, right), (bottom, top) = stars.quantile([rng.uniform(0, 0.4), rng.uniform(0.6, 1)]).to_numpy().T
        width, height = rng.integers(50, 700, 2).tolist()
        canvas = datashader.Canvas(width, height, (left, right), (bottom, top))
        window, rows = Window(left, right, bottom, top, width, height), np.flatnonzero(rng.random(len(stars)) < 0.3)
        places = pixels(view.x, view.y, window)
        assert np.array_equal(count(places, window), canvas.points(stars, "x", "y"))
        counts, _ = count_members(places, rows, np.zeros(len(rows), np.uint8), window)
        assert np.array_equal(counts, canvas.points(stars.iloc[rows], "x", "y"))


def test_the_sky_is_hammers_projection(demo):
    wcs = WCS({"CTYPE1": "GLON-AIT", "CTYPE2": "GLAT-AIT", "CDELT1": -1, "CDELT2": 1})
    expected = np.radians(wcs.wcs_world2pix(demo["l"], demo["b"], 1)) / np.sqrt(2)
    assert np.array(hammer(demo["l"], demo["b"])) == pytest.approx(expected, abs=1e-5)


def test_members_are_drawn_in_their_structures_colour(demo):
    view, window = views_of(demo)["energy"], Window(-5000, 5000, -260_000, 0, 500, 300)
    members, places = select(demo, Selection(picked="thamnos")), pixels(view.x, view.y, window)
    image, held = view.image(members, window), count(places[members.rows], window) > 0
    colours = np.array(["empty", *np.repeat(["grey", *shade.COLOURS], 16)])[image]
    assert set(colours[held]) == {"thamnos"} and set(colours.ravel()) == {"empty", "grey", "thamnos"}
    assert len(shade.PALETTE) <= 256 and image[count(places, window) > 0].all()
