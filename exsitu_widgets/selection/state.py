"""The selection: the app's whole state, as one immutable value that can be saved as a recipe."""

import json
import os
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..catalogue.columns import plain
from ..catalogue.objects import CLUSTERS
from ..disk import atomically
from ..errors import InputError
from .cuts import Cluster, Cone, Cut, Listed, Range, check_number

RECIPE_VERSION = 1
MOST_RECIPE_BYTES = 50_000_000  # two million listed IDs
_KINDS: dict[str, type[Cut]] = {kind.__name__.lower(): kind for kind in (Range, Cone, Cluster, Listed)}


@dataclass(frozen=True)
class Structure:
    """Claims the stars that pass all its cuts, unless an earlier structure has."""

    name: str
    cuts: Sequence[Cut]
    label: str = ""
    references: str = ""

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.name, self.label, self.references)) or not self.name:
            raise InputError("A structure needs a name, and its name, label and references must be text.")
        object.__setattr__(self, "cuts", _checked(self.cuts))
        object.__setattr__(self, "label", self.label or self.name)


def _checked(cuts: Iterable[Cut]) -> tuple[Cut, ...]:
    cuts = tuple(cuts)
    if not all(isinstance(cut, Cut) for cut in cuts):
        raise InputError(f"Cuts must be Range, Cone, Cluster or Listed, not {cuts!r}.")
    return cuts


def _read_cuts(entries: Iterable[dict[str, Any]]) -> list[Cut]:
    return [_KINDS[entry["kind"]](**{k: v for k, v in entry.items() if k != "kind"}) for entry in entries]


def _read_structure(entry: dict[str, Any]) -> Structure:
    return Structure(cuts=_read_cuts(entry.pop("cuts")), **entry)


def _write_cut(cut: Cut) -> dict[str, Any]:
    entry = {key: value for key, value in asdict(cut).items() if value is not None and value is not False}
    if isinstance(cut, Listed):
        entry["ids"] = [str(id_) for id_ in sorted(cut.ids)]  # JavaScript would round numbers
    return {"kind": type(cut).__name__.lower(), **entry}


def _presets() -> tuple[Structure, ...]:
    data = tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))
    cited = data["cluster_references"]
    clusters = [
        Structure(name, [Cone(c.ra, c.dec, c.radius), Cluster()], c.label, cited.get(name, cited["usual"]))
        for name, c in CLUSTERS.items()
    ]
    return (*map(_read_structure, data["dwarfs"]), *clusters, *map(_read_structure, data["substructures"]))


PRESETS = _presets()


@dataclass(frozen=True)
class Selection:
    """Members score above `threshold`, pass all `cuts` and, if any are `picked`, belong to those structures.

    `structures` claim the stars above the threshold in turn, whatever is cut or picked.
    """

    threshold: float = 0.5
    cuts: Sequence[Cut] = ()
    picked: Sequence[str] = ()
    structures: Sequence[Structure] = field(default=PRESETS, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= (threshold := check_number("The threshold", self.threshold)) <= 1:
            raise InputError(f"The threshold must lie between 0 and 1, not {threshold:g}.")
        names = {plain(structure.name): structure.name for structure in self.structures}
        if len(names) < len(self.structures):
            raise InputError("Two structures have the same name.")
        wanted = [self.picked] if isinstance(self.picked, str) else list(self.picked)
        if unknown := [name for name in wanted if plain(name) not in names]:
            raise InputError(f"There is no structure “{unknown[0]}”. Choose from: {', '.join(names.values())}.")
        picked = tuple(name for key, name in names.items() if key in map(plain, wanted))
        settled = threshold, _checked(self.cuts), picked, tuple(self.structures)
        for name, value in zip(("threshold", "cuts", "picked", "structures"), settled, strict=True):
            object.__setattr__(self, name, value)

    def replace(self, **changes: Any) -> "Selection":
        return replace(self, **changes)

    def range_of(self, column: str) -> Range | None:
        return next((cut for cut in self.cuts if isinstance(cut, Range) and cut.column == column), None)

    def with_range(self, column: str, low: float | None = None, high: float | None = None) -> "Selection":
        """Set the limits on a column, in place of any that it had. Without limits, the cut is removed."""
        others = [cut for cut in self.cuts if not (isinstance(cut, Range) and cut.column == column)]
        return self.replace(cuts=others if low is None and high is None else [*others, Range(column, low, high)])

    def with_stream_ids(self, ids: Iterable[int]) -> "Selection":
        """Give the Sagittarius stream its list of members."""
        cuts = [Listed(list(ids))]
        return self.replace(
            structures=[replace(s, cuts=cuts) if s.name == "sgr-stream" else s for s in self.structures]
        )

    def to_recipe(self) -> dict[str, Any]:
        """The presets are written out too, so that the recipe outlasts any change to them."""
        return {
            "exsitu_recipe": RECIPE_VERSION,
            "threshold": self.threshold,
            "cuts": [_write_cut(cut) for cut in self.cuts],
            "picked": list(self.picked),
            "structures": [vars(s) | {"cuts": [_write_cut(cut) for cut in s.cuts]} for s in self.structures],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_recipe(), indent=1)

    def save(self, path: str | os.PathLike) -> None:
        with atomically(Path(path)) as partial:
            partial.write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Selection":
        path = Path(path)
        if path.stat().st_size > MOST_RECIPE_BYTES:
            raise InputError(f"{path.name} is not a recipe: it is larger than {MOST_RECIPE_BYTES:,} bytes.")
        try:
            recipe = dict(json.loads(path.read_bytes()))
            if recipe.pop("exsitu_recipe") > RECIPE_VERSION:
                raise InputError("it has a newer format, so upgrade exsitu")
            recipe["cuts"] = _read_cuts(recipe.get("cuts", ()))
            if "structures" in recipe:
                recipe["structures"] = [_read_structure(entry) for entry in recipe["structures"]]
            return cls(**recipe)
        except KeyError as error:
            raise InputError(f"{path.name} is not a usable recipe: {error} is missing or unknown.") from error
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path.name} is not a usable recipe: {error}") from error
