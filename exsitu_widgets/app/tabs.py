"""The tables under the views. Only the one on top is computed."""

from collections.abc import Callable, Iterable
from html import escape

import ipywidgets as widgets
import numpy as np

from ..catalogue.ledger import account
from ..selection.evaluate import Members
from ..selection.fractions import LAYERS, fractions

_LISTED = 30
_COLUMNS = {
    "p_exsitu": ".3f",
    "ra": ".4f",
    "dec": ".4f",
    "distance": ".2f",
    "energy": ",.0f",
    "j_phi": ",.0f",
    "j_r": ",.0f",
    "j_z": ",.0f",
    "ecc": ".2f",
    "fe_h": ".2f",
}


def _table(header: Iterable[str], rows: Iterable[Iterable[str]], note: str = "") -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table>{line('th', header)}{body}</table><p>{escape(note)}</p>"


def _shown(value: float, form: str) -> str:
    return "" if np.isnan(value) else format(value, form)


def _members(members: Members) -> str:
    if not len(members):
        return "<p>No star passes this selection. The cut flow shows where they are lost.</p>"
    stars, count = members.catalogue, min(_LISTED, len(members))
    rank = -stars["p_exsitu"].take(members.rows)
    best = np.argpartition(rank, count - 1)[:count]
    best = best[np.argsort(rank[best])]
    labels = ["", *(structure.label for structure in members.selection.structures)]
    rows = [
        [
            str(stars["source_id"][row]) if stars["source_id"][row] >= 0 else "",
            labels[claim],
            *(_shown(stars[name][row], form) for name, form in _COLUMNS.items()),
        ]
        for row, claim in zip(members.rows[best], members.claims[best], strict=True)
    ]
    note = f"The {count} highest scores of {len(members):,} members. Export has them all, with every column."
    return _table(["source_id", "structure", *_COLUMNS], rows, note)


def _cut_flow(members: Members) -> str:
    before = [members.flow[0][1], *(left for _, left in members.flow)]
    rows = [[step, f"{left:,}", f"{was - left:,}"] for (step, left), was in zip(members.flow, before, strict=False)]
    return _table(["step", "stars left", "removed"], rows)


def _fractions(members: Members) -> str:
    rows = [
        [name, f"{low:g} to {high:g}", f"{f.members:,}", f"{f.stars:,}", _shown(f.share, ".2%"), f"{paper:.1%}"]
        for (name, low, high, paper), f in zip(LAYERS, fractions(members).values(), strict=True)
    ]
    stars = members.catalogue
    note = "Shares use sampling_weight. " * ("sampling_weight" in stars) + (
        "These stars are simulated and tuned to the paper, so agreement confirms nothing."
        if stars.simulated
        else "Shares describe this catalogue, with its selection effects."
    )
    return _table(["layer", "|z| (kpc)", "members", "stars", "members' share", "ex-situ in Li et al."], rows, note)


def _about(members: Members) -> str:
    stored = members.catalogue.provenance
    text = (
        f"From {', '.join(stored['inputs'])}, in the {stored['potential']} potential. {stored['model']['summary']} "
        "The score is not a calibrated probability."
    )
    return f"<p>{escape(text)}</p><pre>{escape(account(stored))}</pre>"


_TABS = {"Members": _members, "Cut flow": _cut_flow, "Fractions": _fractions, "Catalogue": _about}


class Tabs(widgets.Tab):
    def __init__(self, guarded: Callable[[Callable], Callable]) -> None:
        super().__init__([widgets.HTML() for _ in _TABS], titles=list(_TABS))
        self.add_class("exsitu-tabs")
        self.observe(guarded(lambda _: self.show(self._members)), "selected_index")

    def show(self, members: Members) -> None:
        self._members = members
        self.children[self.selected_index].value = list(_TABS.values())[self.selected_index](members)
