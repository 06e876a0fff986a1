"""The stored catalogue: one Parquet file, with its format version and provenance in the metadata."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..disk import atomically, shipped
from ..errors import InputError
from .writers import WRITERS

FORMAT_VERSION = 1
DEFAULT_VARIABLE = "EXSITU_CATALOGUE"
_KEY = "exsitu"
SIMULATED = "These stars are simulated, not observed."


class Catalogue:
    """Scored stars. `stars["energy"]` is a read-only array, loaded on first use; missing values are NaN."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name.removesuffix(".parquet")
        if not path.is_file():
            raise InputError(f"There is no catalogue {path}. Make one with: exsitu score TABLE -o {path}")
        try:
            # The file stays open, so that replacing it cannot mix two catalogues.
            self._file = pq.ParquetFile(path, pre_buffer=False)
            self.provenance: dict[str, Any] = json.loads(self._file.metadata.metadata[_KEY.encode()])
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} is not a scored catalogue, or is damaged. "
                f"If it is a table of stars, score it first: exsitu score {path} -o CATALOGUE"
            ) from None
        if (version := self.provenance["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade exsitu to open it.")
        self.schema: pa.Schema = self._file.schema_arrow.remove_metadata()
        self._loaded: dict[str, np.ndarray] = {}

    @classmethod
    def open(cls, path: str | os.PathLike) -> "Catalogue":
        return cls(Path(path))

    @classmethod
    def demo(cls) -> "Catalogue":
        """A small simulated Galaxy, with far more than its share of halo stars."""
        return cls(shipped("data") / "demo.parquet")

    @classmethod
    def default(cls) -> "Catalogue":
        """The one that `exsitu app` or `exsitu lab` was started on; otherwise the demo."""
        return cls.open(os.environ[DEFAULT_VARIABLE]) if os.environ.get(DEFAULT_VARIABLE) else cls.demo()

    @property
    def simulated(self) -> bool:
        return self.provenance["simulated"]

    @property
    def columns(self) -> list[str]:
        return self.schema.names

    def __len__(self) -> int:
        return self._file.metadata.num_rows

    def __repr__(self) -> str:
        return f"<Catalogue {self.name}: {len(self):,} {'simulated' if self.simulated else 'real'} stars>"

    def __contains__(self, name: object) -> bool:
        return name in self.schema.names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._loaded:
            if name not in self:
                raise KeyError(name)
            column = self._file.read([name])[name]
            if name == "source_id":
                column = column.fill_null(-1)  # NaN would round every other ID
            elif column.type == pa.bool_() and column.null_count:
                column = column.cast(pa.float32())
            values = column.to_numpy()
            values.flags.writeable = False
            self._loaded[name] = values
        return self._loaded[name]

    def take(self, rows: np.ndarray) -> pa.Table:
        """Rows by ascending number. Only the parts of the file that hold them are read."""
        groups = range(self._file.num_row_groups)
        starts = np.cumsum([0, *(self._file.metadata.row_group(group).num_rows for group in groups)])
        bounds = np.searchsorted(rows, starts)
        parts = [
            self._file.read_row_group(group).take(rows[first:last] - starts[group])
            for group, first, last in zip(groups, bounds, bounds[1:], strict=False)
            if last > first
        ]
        # No empty chunk may come before others: Arrow's CSV writer turns it into stray bytes.
        return pa.concat_tables(parts).replace_schema_metadata() if parts else self.schema.empty_table()


@contextmanager
def writing(path: Path, schema: pa.Schema, provenance: dict[str, Any], **options: Any) -> Iterator[pq.ParquetWriter]:
    """Write a catalogue atomically. `provenance` is stored as it stands when the block ends."""
    if WRITERS.get(path.suffix.lower()) not in (None, WRITERS[".parquet"]):
        raise InputError(f"A catalogue is Parquet. For {path.suffix}, make one and use: exsitu export --all")
    if path.is_file() and path.stat().st_size:
        try:
            Catalogue(path)
        except InputError:
            raise InputError(f"{path} exists and is not a catalogue, so it will not be replaced.") from None
    # Measured floats hardly compress, and trying takes longer than computing them.
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False} | options
    with atomically(path) as partial, pq.ParquetWriter(partial, schema, **options) as writer:
        yield writer
        writer.add_key_value_metadata({_KEY: json.dumps({**provenance, "format_version": FORMAT_VERSION})})
