"""The whole app as one widget."""

import os
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from ..catalogue.store import Catalogue
from ..errors import InputError
from ..raster.views import views_of
from ..selection.evaluate import Evaluator, Members
from ..selection.export import FORMATS, export, to_astropy
from ..selection.history import History
from ..selection.state import Selection
from .legend import Legend
from .opening import interpret
from .plots import Plots
from .sliders import Cuts, Threshold
from .tabs import Tabs
from .transfer import Transfer

if TYPE_CHECKING:
    from astropy.table import Table


class Explorer(widgets.VBox):
    """Linked views of a catalogue. `selection` moves the widgets, and the widgets move it."""

    def __init__(self, catalogue: Catalogue, selection: Selection | None = None) -> None:
        if not isinstance(catalogue, Catalogue):
            raise InputError("Explorer needs a Catalogue, from Catalogue.open(path), Catalogue.demo() or score().")
        self._showing = False  # while true, widgets change because of the selection, not the other way round
        self._title, self._count, self._message = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._plots, self._tabs, self._legend = Plots(self._guarded), Tabs(self._guarded), Legend()
        self._legend.observe(lambda change: self._edit(lambda s: s.replace(picked=change.new)), "picked")
        self._transfer = Transfer(self._open, self._guarded)
        self._format = widgets.Dropdown(options=FORMATS, tooltip="The format of the export")
        self._undo = self._button("Undo", "", self.undo)
        self._redo = self._button("Redo", "", self.redo)
        self._sidebar = widgets.VBox().add_class("exsitu-sidebar")
        header = [
            self._title.add_class("exsitu-title"),
            self._count.add_class("exsitu-count"),
            self._transfer,
            self._undo,
            self._redo,
            self._button("Reset", "Remove all cuts and picks", self._reset),
            self._button("Save", "Download this selection as a recipe", self._download_recipe),
            self._format,
            self._button("Export", "Download the members", self._download_members).add_class("mod-primary"),
        ]
        main = widgets.VBox([self._plots, self._tabs]).add_class("exsitu-main")
        super().__init__(
            [
                widgets.HBox(header).add_class("exsitu-header"),
                self._message.add_class("exsitu-message"),
                widgets.HBox([self._sidebar, main]).add_class("exsitu-body"),
            ]
        )
        self.add_class("exsitu")
        self._load(catalogue, selection or Selection())

    @property
    def catalogue(self) -> Catalogue:
        return self._members.catalogue

    @property
    def selection(self) -> Selection:
        return self._members.selection

    @selection.setter
    def selection(self, selection: Selection) -> None:
        if not isinstance(selection, Selection):
            raise InputError(f"The selection must be a Selection, not {selection!r}.")
        self._choose(selection)

    @property
    def members(self) -> "Table":
        """The selected stars, with units."""
        return to_astropy(self._members)

    def export(self, path: str | os.PathLike) -> None:
        """Write the members. The extension picks the format."""
        export(self._members, path)

    def undo(self) -> None:
        self._travel(-1)

    def redo(self) -> None:
        self._travel(+1)

    def _load(self, catalogue: Catalogue, selection: Selection) -> None:
        evaluate = Evaluator(catalogue)
        members, views = evaluate(selection), views_of(catalogue)
        self._evaluate, self._views, self._history = evaluate, views, History(selection)
        self._threshold, self._cuts = Threshold(catalogue, self._edit), Cuts(catalogue, self._edit)
        self._sidebar.children = [
            self._threshold,
            widgets.HTML("<h3>Structures <small>tick to keep only those</small></h3>"),
            self._legend,
            widgets.HTML("<h3>Cuts</h3>"),
            self._cuts,
        ]
        kind = '<mark class="simulated">simulated</mark>' if catalogue.simulated else "<mark>real</mark>"
        boosted = " <small>halo oversampled</small>" * (catalogue.simulated and "sampling_weight" in catalogue)
        self._title.value = f"<b>{escape(catalogue.name)}</b> {len(catalogue):,} stars {kind}{boosted}"
        self._show(members)

    def _choose(self, selection: Selection, control: object = None) -> None:
        if selection != self.selection:
            members = self._evaluate(selection)  # first: if this fails, nothing has changed
            self._history.record(selection, control)
            self._show(members)

    def _travel(self, steps: int) -> None:
        if selection := self._history.peek(steps):
            self._history.move(steps)
            self._show(self._evaluate(selection))

    def _show(self, members: Members) -> None:
        self._members, self._showing = members, True
        try:
            self._plots.show(self._views, members)
            self._count.value = f"<b>{len(members):,}</b> selected"
            self._threshold.show(members.selection)
            self._cuts.show(members.selection)
            self._legend.show(members)
            self._tabs.show(members)
            self._undo.disabled, self._redo.disabled = (self._history.peek(steps) is None for steps in (-1, 1))
        finally:
            self._showing = False

    def _edit(self, change: Callable[[Selection], Selection], control: object = None) -> None:
        """A gesture. If it is refused, the controls return to the selection as it was."""
        if not self._showing:
            self._say("")
            if not self._guarded(lambda: self._choose(change(self.selection), control))():
                self._show(self._members)

    def _guarded(self, action: Callable) -> Callable[..., bool]:
        """Voila hides a callback's exception, so the page must show it. The result tells of success."""

        def guarded(*args: Any) -> bool:
            try:
                action(*args)
            except Exception as error:
                expected = isinstance(error, InputError | OSError)
                self._say(str(error) if expected else f"Something went wrong: {error!r}", "error")
                if not expected:
                    self.log.exception("The explorer failed")
                return False
            return True

        return guarded

    def _say(self, text: str, kind: str = "note") -> None:
        self._message.value = text and f'<div class="{kind}" role="status">{escape(text)}</div>'

    def _button(self, label: str, tooltip: str, action: Callable[[], None]) -> widgets.Button:
        def press(_: object) -> None:
            self._say("")
            action()

        button = widgets.Button(description=label, tooltip=tooltip or label)
        button.on_click(self._guarded(press))
        return button

    def _reset(self) -> None:
        self._choose(Selection(structures=self.selection.structures))

    def _download_recipe(self) -> None:
        self._transfer.download(f"{self.catalogue.name}-selection.json", self.selection.save)

    def _download_members(self) -> None:
        picked = self.selection.picked
        what = "".join(filter(str.isalnum, picked[0])) if len(picked) == 1 else "members"
        self._say(f"Writing {len(self._members):,} stars…")
        self._transfer.download(
            f"{self.catalogue.name}-{'simulated-' * self.catalogue.simulated}{what}{self._format.value}", self.export
        )
        self._say("")

    def _open(self, path: Path) -> None:
        self._say(f"Reading {path.name}…")
        catalogue, selection, note = interpret(
            path, self.catalogue, self.selection, lambda share: self._say(f"Scoring {path.name}: {share:.0%}")
        )
        if catalogue is self.catalogue:
            self._choose(selection)
        else:
            self._load(catalogue, selection)
        self._say(note)
