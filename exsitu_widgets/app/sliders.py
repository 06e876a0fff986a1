"""The threshold, and a slider for each column that is cut."""

from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

import ipywidgets as widgets
import numpy as np

from ..catalogue.columns import unit_of
from ..catalogue.store import Catalogue
from ..catalogue.values import is_number
from ..selection.cuts import Range
from ..selection.state import Selection

# Takes a function from the present selection to the next, and the control that asks for it
Edit = Callable[[Callable[[Selection], Selection], object], None]


class Scale(NamedTuple):
    label: str
    low: float
    high: float
    step: float


_SCALES = {
    "energy": Scale("E  (km²/s²)", -260_000, 0, 1_000),
    "j_phi": Scale("Jφ  (kpc km/s)", -5_000, 5_000, 10),
    "eta": Scale("η  (circularity)", -1, 1, 0.01),
    "j_r": Scale("JR  (kpc km/s)", 0, 5_000, 10),
    "j_z": Scale("Jz  (kpc km/s)", 0, 5_000, 10),
}


def _place(slider: widgets.Widget, value: float | list[float]) -> None:
    """A value sent back in the middle of a drag, even one that is only rounded, would undo the rest of it."""
    if not np.allclose(slider.value, value, rtol=0, atol=slider.step / 1000):
        slider.value = value


class Threshold(widgets.VBox):
    """The slider, under the histogram of scores."""

    def __init__(self, stars: Catalogue, edit: Edit) -> None:
        self.slider = widgets.FloatSlider(min=0, max=1, step=0.01, readout=False).add_class("exsitu-threshold")
        self._box, self._histogram = widgets.FloatText(step=0.01), widgets.HTML()
        counts = np.histogram(stars["p_exsitu"], bins=50, range=(0, 1))[0]
        self._heights = 40 * np.log1p(counts) / np.log1p(counts.max(initial=1))
        heading = widgets.HBox([widgets.HTML("<h3>Ex-situ score above</h3>"), self._box]).add_class("exsitu-line")
        super().__init__([heading, self._histogram, self.slider])
        for control in (self.slider, self._box):
            control.observe(lambda change: edit(lambda s: s.replace(threshold=round(change.new, 10)), self), "value")

    def show(self, selection: Selection) -> None:
        _place(self.slider, selection.threshold)
        self._box.value = selection.threshold
        bars = "".join(
            f'<rect x="{2 * i}" y="{40 - height:.1f}" width="1.8" height="{height:.1f}" '
            f'fill="{"#3b6ea8" if (i + 0.5) / 50 > selection.threshold else "#cdd2d9"}"/>'
            for i, height in enumerate(self._heights)
        )
        self._histogram.value = (
            '<svg class="exsitu-histogram" viewBox="0 0 100 40" preserveAspectRatio="none">'
            f"<title>Stars by score, on a logarithmic scale</title>{bars}</svg>"
        )


class RangeSlider(widgets.VBox):
    """A handle at the end of its track, like an empty box, sets no limit."""

    def __init__(self, column: str, scale: Scale, edit: Edit) -> None:
        self._column, self._ends, self._edit = column, (scale.low, scale.high), edit
        self.slider = widgets.FloatRangeSlider(
            value=self._ends, min=scale.low, max=scale.high, step=scale.step, readout=False
        )
        self._boxes = [widgets.Text(placeholder=hint, continuous_update=False) for hint in ("min", "max")]
        heading = widgets.HBox([widgets.HTML(escape(scale.label)), *self._boxes]).add_class("exsitu-line")
        super().__init__([heading, self.slider])
        self.add_class(f"exsitu-cut-{column}" if column in _SCALES else "exsitu-cut")
        self.slider.observe(self._dragged, "value")
        for box in self._boxes:
            box.observe(lambda change: self._set({self._boxes.index(change.owner): change.new}), "value")

    def show(self, selection: Selection) -> None:
        limits = self._limits(selection)
        shown = [end if limit is None else limit for limit, end in zip(limits, self._ends, strict=True)]
        _place(self.slider, np.sort(np.clip(shown, *self._ends)).tolist())
        for box, limit in zip(self._boxes, limits, strict=True):
            box.value = "" if limit is None else f"{limit:.10g}"

    def _limits(self, selection: Selection) -> list[Any]:
        cut = selection.range_of(self._column) or Range(self._column)
        return [cut.low, cut.high]

    def _dragged(self, change: Any) -> None:
        # The other handle may stand for a limit beyond the track or between its steps, so it is left alone.
        moved = [side for side in (0, 1) if abs(change.new[side] - change.old[side]) > 0.51 * self.slider.step]
        self._set({s: "" if change.new[s] == self._ends[s] else str(round(change.new[s], 10)) for s in moved})

    def _set(self, typed: dict[int, str]) -> None:
        def apply(selection: Selection) -> Selection:
            limits = self._limits(selection)
            for side, text in typed.items():
                limits[side] = _number(text)
            return selection.with_range(self._column, *limits)

        self._edit(apply, self)


def _number(text: str) -> float | str | None:
    """Text that is no number is passed on, for `Range` to refuse."""
    try:
        return float(text.replace("−", "-")) if text.strip() else None
    except ValueError:
        return text


class Cuts(widgets.VBox):
    """Five orbital sliders, more on request, and a button to remove each cut that has no slider."""

    def __init__(self, stars: Catalogue, edit: Edit) -> None:
        self._stars, self._edit = stars, edit
        self.sliders = {column: RangeSlider(column, scale, edit) for column, scale in _SCALES.items()}
        self._numeric = sorted(f.name for f in stars.schema if is_number(f.type) and f.name != "source_id")
        self._chooser = widgets.Dropdown(options=[("+ cut on another column", ""), *((n, n) for n in self._numeric)])
        self._chooser.observe(lambda change: self._add(change.new), "value")
        self._removers: dict[object, widgets.Button] = {}
        super().__init__()

    def show(self, selection: Selection) -> None:
        for cut in selection.cuts:
            if isinstance(cut, Range) and cut.column in self._numeric:
                self._add(cut.column)
        for slider in self.sliders.values():
            slider.show(selection)
        on_sliders = [selection.range_of(column) for column in self.sliders]
        self._removers = {
            cut: self._removers.get(cut) or self._remover(cut) for cut in selection.cuts if cut not in on_sliders
        }
        self._arrange()

    def _add(self, column: str) -> None:
        if column and column not in self.sliders:
            values = self._stars[column]
            values = values[np.isfinite(values)]
            low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
            step = 10 ** np.floor(np.log10((high - low or 1) / 200))
            unit = unit_of(self._stars.schema.field(column))
            low, high = np.round([step * (np.floor(low / step) - 1), step * (np.ceil(high / step) + 1)], 12).tolist()
            scale = Scale(f"{column}  ({unit})" if unit else column, low, high, float(step))
            self.sliders[column] = RangeSlider(column, scale, self._edit)
            self._arrange()
        self._chooser.value = ""

    def _remover(self, cut: object) -> widgets.Button:
        button = widgets.Button(description=f"✕ {cut}", tooltip="Remove this cut")
        button.on_click(lambda _: self._edit(lambda s: s.replace(cuts=[c for c in s.cuts if c != cut]), button))
        return button

    def _arrange(self) -> None:
        self.children = [*self.sliders.values(), *self._removers.values(), self._chooser]
