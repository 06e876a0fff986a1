"""Delimited text as archives and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection
from functools import reduce
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ..errors import InputError
from .columns import ALIASES, COLUMNS, plain, with_unit
from .values import text

HEAD_LINES = 2_000  # the header must lie within these
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[\[(]([^\])]+)[\])]")
_MISSING = ["", "null", "NULL", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "None", "--"]


def read_text(path: Path, expected: Collection[str]) -> tuple[pa.Table, list[str]]:
    """The table, and a note on any lines that do not fit it."""
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as file:
            head = [line.rstrip("\n") for line in islice(file, HEAD_LINES)]
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.") from error
    header_line, separator = _find_header(path, head, expected)
    header = _split(head[header_line].lstrip("# "), separator)
    rows = [_split(line, separator) for line in head[header_line + 1 :]]
    names, units = _names_and_units(header)
    skipped = header_line + 1
    if len(rows) > 1 and rows[1] and all(set(cell) == {"-"} for cell in rows[1]):  # VizieR's units and rule
        units, rows, skipped = rows[0], rows[2:], skipped + 2
    rows = [row for row in rows if any(row) and not row[0].startswith("#")]
    if rows and not any(rows[0][len(names) :]):  # a separator ends each row
        names += [""] * (len(rows[0]) - len(names))

    misfits: list[str] = []

    def skip(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f"{separator} \t") and not row.text.startswith("#"):
            misfits.append(row.text)
        return "skip"

    keys = [str(index) for index in range(len(names))]  # the names may repeat
    cells = {cell for row in rows[:200] for cell in row}
    commas, points = (any(re.fullmatch(rf"[-+]?\d+[{mark}]\d+", cell) for cell in cells) for mark in ",.")
    padded = {key for row in rows for key, cell in zip(keys, row, strict=False) if re.fullmatch(r"0\d+", cell)}
    table = arrow_csv.read_csv(
        _single_spaced(path) if separator == " " else path,
        arrow_csv.ReadOptions(skip_rows=skipped, column_names=keys),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=skip),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(padded, pa.string()),  # flags such as 0010 are not numbers
            null_values=_MISSING,
            strings_can_be_null=True,
            decimal_point="," if commas and not points else ".",
        ),
    )
    if pa.binary() in table.schema.types:
        raise InputError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.")
    table = table.filter(reduce(pc.or_, map(pc.is_valid, table.columns)))
    kept = [index for index, name in enumerate(names) if name or table[index].null_count < len(table)]
    units += [""] * len(names)
    fields = [with_unit(pa.field(names[i] or f"column_{i + 1}", table[i].type), units[i]) for i in kept]
    columns = [text(table[i]) if table[i].type == pa.string() else table[i] for i in kept]
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
    if not misfits:
        return table, []
    note = f"{len(misfits):,} lines do not have the header's {len(names)} cells, such as “{misfits[0][:60]}”"
    if not len(table):
        raise InputError(f"{path}: {note}.")
    return table, [f"{note}. They are left out."]


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]


def _single_spaced(path: Path) -> pa.BufferReader:
    with pa.input_stream(path) as file:
        return pa.BufferReader(b"\n".join(b" ".join(line.split()) for line in file.read().splitlines()))


def _names_and_units(header: list[str]) -> tuple[list[str], list[str]]:
    """Takes `distance (pc)` apart."""
    parts = [match.groups() if (match := _NAME_AND_UNIT.fullmatch(cell)) else (cell, "") for cell in header]
    return [name for name, _ in parts], [unit for _, unit in parts]


def _find_header(path: Path, head: list[str], expected: Collection[str]) -> tuple[int, str]:
    """The line and separator that give the most column names that we know."""
    known = {plain(name) for names in (COLUMNS, expected, *ALIASES.values()) for name in names}
    best, found = 0, None
    for number, line in enumerate(head):
        if best > 2 and re.match(r"\s*[-+]?\d", line):
            break  # the data have begun
        for separator in ",;\t| ":
            names, _ = _names_and_units(_split(line.lstrip("# "), separator))
            count = len(known.intersection(map(plain, names)))
            # A comment or title may mention the columns too, so a later line wins a tie.
            if count > best or (count == best and found and number > found[0]):
                best, found = count, (number, separator)
    if not found:
        raise InputError(
            f"{path} has no header: none of its first {HEAD_LINES:,} lines names a column such as ra or dec."
        )
    return found
