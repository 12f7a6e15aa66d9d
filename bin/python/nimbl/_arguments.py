"""Checks of arguments that Python or NumPy would let pass for something else."""

import sys
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

#: The number of ids that an index can give out.
_IDS = 2**32


def is_whole(number: Any) -> bool:
    """A boolean is no number here."""
    return isinstance(number, Integral) and not isinstance(number, bool | np.timedelta64)


def at_least(least: int, name: str, number: Any) -> int:
    if not is_whole(number) or number < least:
        raise ValueError(f"{name} is {number!r}; give a whole number of {least} or more")
    # Nothing that is counted can be more, and the engine takes no larger number.
    return min(int(number), sys.maxsize)


def ids_of(ids: Any) -> list[int]:
    is_list = isinstance(ids, Iterable) and not isinstance(ids, str | bytes | bytearray | Mapping)
    if not is_list or len(getattr(ids, "shape", [0])) != 1:
        raise ValueError(f"the ids are not a flat list, but this {type(ids).__name__}; give a list of whole numbers")
    listed = ids.tolist() if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu" else list(ids)
    for number in listed:
        if isinstance(number, bool | np.bool_):
            raise ValueError("the ids are booleans; give the ids themselves, as numpy.flatnonzero(mask) does")
        if not is_whole(number) or not 0 <= number < _IDS:
            raise ValueError(f"{number!r} is no id; give whole numbers from 0 to {_IDS - 1}")
    return listed


def with_masks(rows: Any) -> Any:
    """A list of masked rows as one masked array, since NumPy's usual conversion drops their masks."""
    is_masked = isinstance(rows, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in rows)
    return np.ma.stack(rows) if is_masked else rows


def names_of(table: Any) -> list[str]:
    """The names of a frame's columns or of a series' values, if all are strings."""
    is_series = hasattr(table, "iloc") and table.ndim == 1
    names = table.index if is_series else getattr(table, "column_names", None) or getattr(table, "columns", [])
    return list(names) if all(isinstance(name, str) for name in names) else []


def in_column_order(series: Any, names: list[str]) -> list[Any]:
    """The values of a pandas series: by name if both it and the columns have names, and else as they stand."""
    if not names or not any(isinstance(name, str) for name in series.index):
        return list(series)
    if absent := [name for name in names if name not in series.index]:
        raise ValueError(f"the series has no value for the column {absent[0]!r}; give one for each column")
    return list(series[names])
