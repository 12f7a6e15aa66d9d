"""Checks of arguments that Python or NumPy would let pass for something else."""

import sys
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_whole(number: Any) -> bool:
    """A boolean is no number here."""
    return isinstance(number, Integral) and not isinstance(number, bool | np.timedelta64)


def at_least(least: int, name: str, number: Any) -> int:
    if not is_whole(number) or number < least:
        raise ValueError(f"{name} is {number!r}; give a whole number of {least} or more")
    # Nothing that is counted can be more, and the engine takes no larger number.
    return min(int(number), sys.maxsize)


def ids_of(ids: Any) -> NDArray[np.int64] | list[str]:
    """A list of ids in one of the two forms that the extension reads."""
    is_list = isinstance(ids, Iterable) and not isinstance(ids, str | bytes | bytearray | Mapping)
    if not is_list or len(getattr(ids, "shape", [0])) != 1:
        raise ValueError(f"the ids are not a flat list, but this {type(ids).__name__}; give a list of ids")
    if isinstance(ids, range):
        ids = np.arange(ids.start, ids.stop, ids.step) if len(ids) else []
    elif np.ma.is_masked(ids):
        raise ValueError("some of the ids are masked; give only the others")
    elif hasattr(ids, "__array__"):
        ids = np.asarray(ids)
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu" and np.can_cast(ids.dtype, np.int64):
        return np.require(ids, np.int64, "A")
    listed = ids.tolist() if isinstance(ids, np.ndarray) and ids.dtype.kind in "uUT" else list(ids)
    kinds = set(map(type, listed))
    if listed and all(issubclass(kind, str) for kind in kinds):
        return listed
    if kinds & {bool, np.bool_}:
        raise ValueError("the ids are booleans; give the ids themselves, as numpy.flatnonzero(mask) does")
    if kinds != {int} and (odd := [item for item in listed if not is_whole(item)]):
        raise ValueError(f"{odd[0]!r} is no id here; give only whole numbers, or only strings")
    try:
        return np.array(listed if kinds == {int} else list(map(int, listed)), np.int64)
    except OverflowError:
        raise ValueError(f"{max(listed, key=abs)} is no id; give numbers that int64 can hold, or strings") from None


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
