"""The Sagittarius stream has no cuts, only published lists of members."""

from pathlib import Path

from ..catalogue.files import open_table
from ..catalogue.reading import Reader
from ..catalogue.store import Catalogue
from ..errors import InputError
from .cuts import Listed
from .state import Structure

NEEDS_LIST = (
    "The Sagittarius stream needs a table of its members' Gaia IDs, such as those published by "
    "Ramos et al. (2022) and Yang et al. (2019)."
)


def lacks_list(structure: Structure, catalogue: Catalogue) -> bool:
    return any(isinstance(cut, Listed) and not cut.ids and cut.column not in catalogue for cut in structure.cuts)


def read_ids(path: Path) -> list[int]:
    reader = Reader(open_table(path), {})
    ids = [id_ for table in reader.source.chunks() for id_ in reader.labels(table)["source_id"].drop_null().to_pylist()]
    if not ids:
        raise InputError(f"{path.name} has no Gaia IDs in a column called source_id.")
    return ids
