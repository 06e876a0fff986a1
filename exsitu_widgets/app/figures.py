"""The Bokeh figures: axes, guides and labels. The stars arrive later, as images."""

import numpy as np
from bokeh.models import (
    BasicTickFormatter,
    BoxZoomTool,
    ColumnDataSource,
    CustomJSTickFormatter,
    LinearColorMapper,
    PanTool,
    ResetTool,
    WheelZoomTool,
)
from bokeh.plotting import figure

from ..catalogue.objects import CLUSTERS, DWARFS
from ..dynamics import frame
from ..dynamics.potential import circular_momentum, mcmillan17
from ..raster.shade import COLOURS, PALETTE, colour_name
from ..raster.views import hammer
from ..selection.cuts import Range
from ..selection.state import Selection
from ..training.tagging import BOUNDARY

_INK = "#374151"
_ENERGIES = (-260_000.0, 0.0)


def figures() -> dict[str, figure]:
    return {"sky": _sky(), "energy": _energy(), "chemistry": _chemistry()}


def _figure(x_range: tuple[float, float], y_range: tuple[float, float]) -> figure:
    wheel = WheelZoomTool()
    plot = figure(
        x_range=x_range,
        y_range=y_range,
        tools=[PanTool(), wheel, BoxZoomTool(), ResetTool()],
        active_scroll=wheel,
        sizing_mode="stretch_both",
        outline_line_color=None,
    )
    plot.toolbar.logo = None
    plot.grid.visible = False
    for axis in plot.axis:
        axis.update(axis_label_text_font_style="normal", axis_label_text_color=_INK, minor_tick_line_color=None)
    plot.image(
        source=ColumnDataSource({key: [] for key in ("image", "x", "y", "dw", "dh")}, name="stars"),
        color_mapper=LinearColorMapper(PALETTE, low=-0.5, high=len(PALETTE) - 0.5),
    )
    return plot


def _label(plot: figure, x: np.ndarray, y: np.ndarray, texts: list[str], **style: object) -> None:
    style = {"text_font_size": "10px", "text_color": _INK, "text_baseline": "middle"} | style
    plot.text(x, y, texts, **style)


def _sky() -> figure:
    plot = _figure((-2.05, 2.05), (-1.03, 1.03))
    plot.axis.visible = False
    along = np.linspace(-1, 1, 91)
    lines = [hammer(lon + 0 * along, 90 * along) for lon in range(-180, 181, 60)]
    lines += [hammer(180 * along, lat + 0 * along) for lat in range(-60, 61, 30)]
    plot.multi_line([x for x, _ in lines], [y for _, y in lines], color=_INK, alpha=0.25)
    lons, lats = np.arange(-120, 121, 60), np.array([-60, -30, 30, 60])
    _label(plot, *hammer(lons, 0 * lons), [f"{lon % 360}°" for lon in lons], x_offset=3, y_offset=-7)
    _label(plot, *hammer(180 + 0 * lats, lats), [f"{lat:+}°" for lat in lats], text_align="right", x_offset=-9)
    for group, name in ((DWARFS, "dwarfs"), (CLUSTERS, "clusters")):
        ra, dec = np.array([(body.ra, body.dec) for body in group.values()]).T
        x, y = hammer(*frame.galactic(ra, dec))
        labels = [body.label for body in group.values()]
        if group is CLUSTERS:
            plot.scatter(x, y, size=8, fill_color=None, line_color=_INK, line_alpha=0.7)
            _label(plot, x, y, labels, x_offset=7, name=name, visible=False)  # until there is room
        else:
            backing = {"background_fill_color": "white", "background_fill_alpha": 0.8, "padding": 1}
            _label(plot, x, y, labels, x_offset=14, text_font_size="11px", text_font_style="bold", **backing)
    return plot


def _energy() -> figure:
    plot = _figure((-5_000, 5_000), _ENERGIES)
    plot.xaxis.axis_label = "← retrograde      Jφ = −Lz  (kpc km/s)      prograde →"
    plot.xaxis.formatter = BasicTickFormatter(use_scientific=False)
    plot.yaxis.axis_label = "E  (10⁵ km²/s²)"
    plot.yaxis.formatter = CustomJSTickFormatter(code="return String(+(tick / 1e5).toPrecision(8))")
    source = ColumnDataSource({"xs": [], "ys": [], "colour": []}, name="outlines")
    plot.multi_line("xs", "ys", color="colour", line_width=1.2, line_dash=[4, 3], source=source)
    return plot


def _chemistry() -> figure:
    plot = _figure((-0.8, 0.7), (-0.45, 1.15))
    plot.xaxis.axis_label, plot.yaxis.axis_label = "[Al/Fe]", "[Mg/Mn]"
    plot.line(*zip(*BOUNDARY, strict=True), color=_INK, line_dash=[6, 4])
    for text, align, offset in (("← ex-situ by Eq. 6", "right", -6), ("in-situ →", "left", 6)):
        _label(plot, np.array([0]), np.array([1.08]), [text], text_align=align, x_offset=offset, text_font_size="11px")
    return plot


def outlines(selection: Selection) -> dict[str, list]:
    """What each structure's limits allow in the E–Lz plane. Its other cuts take fewer stars than that."""
    data: dict[str, list] = {"xs": [], "ys": [], "colour": []}
    for structure in selection.structures:
        limits = {
            cut.column: np.array([-np.inf if cut.low is None else cut.low, np.inf if cut.high is None else cut.high])
            for cut in structure.cuts
            if isinstance(cut, Range) and cut.column in ("energy", "eta", "j_phi", "l_z")
        }
        # Without a limit in energy, the outline is a long band: worth its ink only when picked.
        if not (limits and (structure.name in selection.picked if selection.picked else "energy" in limits)):
            continue
        free = np.array([-np.inf, np.inf])
        lowest, highest = limits.get("energy", free).clip(*_ENERGIES)
        energy = np.linspace(lowest, highest, 24)
        edges = np.outer(limits.get("eta", free).clip(-1, 1), circular_momentum(mcmillan17(), energy))
        left, right = edges.clip(*limits.get("j_phi", free)).clip(*-limits.get("l_z", free)[::-1])
        left, right, energy = (values[left < right] for values in (left, right, energy))
        data["xs"].append([*left, *right[::-1], *left[:1]])
        data["ys"].append([*energy, *energy[::-1], *energy[:1]])
        data["colour"].append(COLOURS[colour_name(structure.name)])
    return data
