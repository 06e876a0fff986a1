"""Cells as users have them, turned into numbers, flags and exact identifiers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed, with blanks as nulls."""
    trimmed = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def numbers(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Floats, with NaN for what is missing or a survey's placeholder; and which cells were not numbers."""
    unreadable = np.zeros(len(column), bool)
    if not is_number(column.type):
        cells = pc.replace_substring(text(column), "−", "-")
        readable = pc.match_substring_regex(cells, _NUMBER)
        column, unreadable = pc.if_else(readable, cells, None), ~readable.fill_null(True).to_numpy()
    values = column.cast(pa.float64(), safe=False).to_numpy()
    placeholder = (np.abs(values) >= 1e19) | (values == -9999) | (np.abs(values + 9999.99) < 0.01)
    return np.where(placeholder, np.nan, values), unreadable


def flags(column: pa.ChunkedArray) -> np.ndarray:
    if column.type != pa.bool_():
        column = pc.is_in(pc.utf8_lower(text(column)), pa.array(["true", "t", "1", "yes"]))
    return column.fill_null(False).to_numpy()


def identifiers(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Exact int64 IDs, null where a cell holds none. IDs that have lost digits are refused."""
    if pa.types.is_floating(column.type):
        exact = 2 ** (24 if column.type == pa.float32() else 53)
        if (np.abs(column.to_numpy()) >= exact).any():
            raise _rounded(name)
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_signed_integer(column.type):
        ids = column.cast(pa.int64())
    else:
        cells = pc.replace_substring_regex(text(column), r"^(Gaia E?DR\d |')", "")
        if pc.any(pc.match_substring_regex(cells, r"^(\d[.,]\d+[eE]\+?\d\d|\d{16,}\.0*)$")).as_py():
            raise _rounded(name)
        ids = pc.if_else(pc.match_substring_regex(cells, r"^[0-8]?\d{1,18}$"), cells, None).cast(pa.int64())
    long = ids.filter(pc.greater(ids, 10**17)).to_numpy()
    if len(long) >= 4 and not (long % 1000).any():  # spreadsheets keep fifteen digits
        raise _rounded(name)
    return ids


def _rounded(name: str) -> InputError:
    return InputError(
        f"The IDs in {name} have passed through floating point, which drops the last of their 19 digits and "
        "names other stars. Save them again from the original as integers or text, or remove the column."
    )
