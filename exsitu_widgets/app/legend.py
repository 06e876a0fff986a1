"""The list of structures: colour, name, live count, and a box to pick each."""

from pathlib import Path

import anywidget
import traitlets

from ..raster.shade import COLOURS, colour_name
from ..selection.evaluate import Members
from ..selection.stream import NEEDS_LIST, lacks_list


class Legend(anywidget.AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    entries: traitlets.List = traitlets.List().tag(sync=True)
    counts: traitlets.List = traitlets.List().tag(sync=True)  # the unclaimed stars', then each entry's
    picked: traitlets.List = traitlets.List().tag(sync=True)
    unclaimed_colour = traitlets.Unicode(COLOURS["unclaimed"]).tag(sync=True)

    def show(self, members: Members) -> None:
        with self.hold_sync():
            self.entries = [
                {
                    "name": structure.name,
                    "label": structure.label,
                    "colour": COLOURS[colour_name(structure.name)],
                    "cluster": colour_name(structure.name) == "clusters",
                    "needs": NEEDS_LIST if lacks_list(structure, members.catalogue) else "",
                    "about": "\n".join([*map(str, structure.cuts), structure.references]),
                }
                for structure in members.selection.structures
            ]
            self.counts = members.counts.tolist()
            if set(self.picked) != set(members.selection.picked):
                self.picked = list(members.selection.picked)
