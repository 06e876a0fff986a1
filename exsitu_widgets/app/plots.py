"""The bridge to BokehJS: windows come in, images go out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import bokeh.embed
import bokeh.settings
import traitlets

from ..raster.count import Window
from ..raster.views import View
from ..selection.evaluate import Members
from .figures import figures, outlines

_MOST_PIXELS = 4096  # along a side
# From the installed package, so that no host is asked and the versions match. It stays private to this
# widget, clear of any other Bokeh in the notebook.
_BOKEH = (bokeh.settings.settings.bokehjs_path() / "js/bokeh.min.js").read_text(encoding="utf-8")
_PRELUDE = f"const Bokeh = (function () {{\n{_BOKEH}\n;return this.Bokeh}}).call({{}});\n"


class Plots(anywidget.AnyWidget):
    """One frame travels at a time. Changes in the meantime merge, so a drag never builds a backlog."""

    _esm = _PRELUDE + Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    items = traitlets.Dict().tag(sync=True)
    windows = traitlets.Dict().tag(sync=True)

    def __init__(self, guarded: Callable[[Callable], Callable]) -> None:
        super().__init__(items={name: bokeh.embed.json_item(plot) for name, plot in figures().items()})
        self.add_class("exsitu-plots")
        self._shown: tuple[dict[str, View], Members] | None = None
        self._in_flight = self._stale = False
        self.observe(guarded(lambda _: self._draw()), "windows")
        self.on_msg(guarded(self._receive))

    def show(self, views: dict[str, View], members: Members) -> None:
        self._shown = views, members
        self._draw()

    def _receive(self, _: object, message: dict[str, Any], buffers: list) -> None:
        self._in_flight = False
        if self._stale or message["kind"] == "ready":
            self._draw()

    def _draw(self) -> None:
        self._stale = True
        if self._in_flight or not (self._shown and self.windows):
            return
        self._stale = False
        views, members = self._shown
        windows = {name: Window(*window) for name, window in self.windows.items()}
        windows = {
            name: w._replace(width=min(w.width, _MOST_PIXELS), height=min(w.height, _MOST_PIXELS))
            for name, w in windows.items()
        }
        images = [views[name].image(members, window).ravel().data for name, window in windows.items()]
        stars = "Simulated stars" if members.catalogue.simulated else "Stars"
        captions = {
            "sky": f"{stars} in Galactic coordinates",
            "energy": "Dashed: the presets' limits",
            "chemistry": f"{views['chemistry'].measured(members):,} of {len(members):,} measured",
        }
        self.send({"windows": windows, "captions": captions, "outlines": outlines(members.selection)}, images)
        self._in_flight = True
