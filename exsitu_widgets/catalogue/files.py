"""Users' table files as Arrow tables. A field's unit, if the file gives one, is in its metadata."""

import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from .columns import with_unit
from .text import read_text

if TYPE_CHECKING:
    from astropy.table import Table

CHUNK_ROWS = 65_536
_TEXT = {".csv", ".tsv", ".txt", ".dat"}
_ASTROPY: dict[str, dict] = {
    **{suffix: {"format": "fits", "character_as_bytes": False} for suffix in (".fits", ".fit")},
    **{suffix: {"format": "votable", "use_names_over_ids": True} for suffix in (".vot", ".votable", ".xml")},
    ".ecsv": {"format": "ascii.ecsv"},
}


@dataclass
class Source:
    """A table of stars that is read a chunk at a time."""

    name: str
    schema: pa.Schema
    rows: int
    chunks: Callable[[], Iterator[pa.Table]]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, table: pa.Table, notes: Collection[str] = ()) -> "Source":
        def chunks() -> Iterator[pa.Table]:
            return (table.slice(start, CHUNK_ROWS) for start in range(0, len(table), CHUNK_ROWS))

        return cls(name, table.schema, len(table), chunks, list(notes))


def open_table(path: Path, expected: Collection[str] = ()) -> Source:
    """Read by the file's extension. Names in `expected` help to find a text file's header."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in _TEXT:
            return Source.of(path.name, *read_text(path, expected))
        if suffix in _ASTROPY:
            from astropy.table import Table

            with warnings.catch_warnings(action="ignore"):  # archives bend the standards in harmless ways
                return from_astropy(path.name, Table.read(path, **_ASTROPY[suffix]))
        if suffix in (".parquet", ".pq", ""):
            return _open_parquet(path)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as a {suffix or 'Parquet'} table: {error}") from error
    known = ", ".join(sorted({*_TEXT, *_ASTROPY, ".parquet"}))
    raise InputError(f"{path} has an unknown extension. Tables can be {known}.")


def _open_parquet(path: Path) -> Source:
    file = pq.ParquetFile(path, pre_buffer=False)  # buffering would keep every chunk in memory

    def chunks() -> Iterator[pa.Table]:
        try:
            yield from (pa.table(batch) for batch in file.iter_batches(CHUNK_ROWS))
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path} is damaged: {error}") from error

    schema = file.schema_arrow
    if b"table_meta_yaml" in (schema.metadata or {}):  # Astropy keeps its units there
        from astropy.table import Table

        units = Table.read(path, format="parquet", schema_only=True)
        schema = pa.schema(
            with_unit(f, str(units[f.name].unit or "")) if f.name in units.colnames else f for f in schema
        )
    return Source(path.name, schema, file.metadata.num_rows, chunks)


def from_astropy(name: str, table: "Table") -> Source:
    from astropy.table import Table

    arrays, fields, left_out = [], [], []
    for column in Table(table, copy=False).itercols():
        values = np.asarray(column)
        if values.ndim > 1 or (values.dtype == object and not all(isinstance(v, str) for v in values)):
            left_out.append(column.info.name)
            continue
        native = values.astype(values.dtype.newbyteorder("="), copy=False)  # FITS is big-endian
        text = native.astype(str) if native.dtype.kind in "SO" else native
        arrays.append(pa.array(text, mask=np.ma.getmaskarray(column)))
        fields.append(with_unit(pa.field(column.info.name, arrays[-1].type), str(column.info.unit or "")))
    notes = [f"Array columns are left out: {', '.join(left_out)}."] if left_out else []
    return Source.of(name, pa.Table.from_arrays(arrays, schema=pa.schema(fields)), notes)
