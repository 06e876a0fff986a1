"""What the Open button does with a file."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..catalogue.columns import COORDINATES
from ..catalogue.files import open_table
from ..catalogue.reading import Reader
from ..catalogue.store import Catalogue
from ..errors import InputError
from ..scoring import score
from ..selection.state import Selection
from ..selection.stream import read_ids


def interpret(
    path: Path, stars: Catalogue, selection: Selection, on_progress: Callable[[float], None]
) -> tuple[Catalogue, Selection, str]:
    """The catalogue and selection to show after opening a file, and a note on what it was taken for."""
    if path.suffix.lower() == ".json":
        return stars, Selection.load(path), f"The selection is now that of {path.name}."
    fresh = Selection(selection.threshold)
    with suppress(InputError):
        return Catalogue.open(path), fresh, ""
    source = open_table(path)
    found = Reader(source, {}).matches
    if "source_id" in found and not any(name in found for name in COORDINATES[2:]):
        ids = read_ids(path)
        note = f"{path.name} has IDs but no motions, so its {len(ids):,} stars are taken as the Sagittarius stream."
        return stars, selection.with_stream_ids(ids), note
    scored = score(source, path.parent / "scored" / f"{path.stem}.parquet", on_progress=on_progress)
    return scored, fresh, f"Scored {len(scored):,} of {source.rows:,} rows. The Catalogue tab accounts for them all."
