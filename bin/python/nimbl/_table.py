"""Lists, arrays and frames, in the few forms that the extension reads."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _native
from ._arguments import names_of, with_masks

#: What pandas infers for a column of objects that are not strings, and whose text shows their type.
_NUMBERS = ("integer", "integer-na", "floating", "mixed-integer-float", "decimal")
_TYPED = (*_NUMBERS, "boolean", "date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")
#: Taking a column out of a frame costs as much as copying about this many numbers.
_LONG_COLUMN = 20_000
#: Handing a column over through Arrow costs as much as making about this many strings.
_FEW_STRINGS = 500


class Times(NamedTuple):
    """Dates or durations, in steps of so many nanoseconds."""

    steps: NDArray[np.int64]
    nanoseconds: int
    are_dates: bool


#: Adjacent columns of one type, or a list of rows.
Block: TypeAlias = NDArray[Any] | Times | _native.Arrow | list[Any]


@dataclass
class Table:
    length: int
    width: int
    blocks: list[Block]
    #: Empty unless all the columns have a string for a name.
    names: list[str] = field(default_factory=list)
    #: The columns of objects that are strings, as a frame has them. The others are recognised as those of a file are.
    strings: list[int] = field(default_factory=list)
    #: The columns of objects that are categories, though they may be numbers.
    categories: list[int] = field(default_factory=list)
    is_frame: bool = False


def table_of(X: Any) -> Table:
    if isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple) and X[0]:
        return Table(len(X), len(X[0]), [list(X)])
    if hasattr(X, "iloc"):
        if X.ndim == 2 and X.size:
            return _table_of_pandas(X)
    elif hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", "2D")) == 2:
        return _table_of_arrow(X)
    if isinstance(X, list | tuple) and any(hasattr(row, "keys") for row in X):
        raise ValueError("the rows have named values; make a frame of them, or give each as a list in column order")
    X = with_masks(X)
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if isinstance(X, np.ma.MaskedArray) and X.mask.any():
        array = _with_missing(array, np.ma.getmaskarray(X))
    return Table(array.shape[0], array.shape[1], [block_of(array)])


def _with_missing(array: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[Any]:
    """As objects, NumPy's finest times would turn into plain numbers."""
    return np.where(mask, np.array("NaT", array.dtype) if array.dtype.kind in "Mm" else np.array(None), array)


def _table_of_arrow(X: Any) -> Table:
    if any(_lacks_arrow_type(dtype) for dtype in getattr(X, "dtypes", ())) and len(X):
        return _table_of_polars(X)
    arrow = _native.Arrow(X)
    if not len(arrow) or not arrow.names:
        raise ValueError(f"the table has {len(arrow)} rows and {len(arrow.names)} columns; give at least one of each")
    return Table(len(arrow), len(arrow.names), [arrow], arrow.names, is_frame=True)


def _lacks_arrow_type(dtype: Any) -> bool:
    """Polars exports its objects as their addresses, and its nulls with a buffer that Arrow does not allow."""
    return type(dtype).__module__.startswith("polars") and str(dtype) in ("Object", "Null")


def _table_of_polars(frame: Any) -> Table:
    table = Table(len(frame), frame.width, [], frame.columns, is_frame=True)
    for column in frame.get_columns():
        if _lacks_arrow_type(column.dtype):
            table.blocks.append(np.fromiter(column.to_list(), dtype=object)[:, None])
        else:
            table.blocks.append(_native.Arrow(column.to_frame()))
    return table


def _table_of_pandas(frame: Any) -> Table:
    """pandas keeps some columns in NumPy, some in Arrow and some as objects. Each is read where it lies."""
    table = Table(len(frame), frame.shape[1], [], names_of(frame), is_frame=True)
    dtypes = set(frame.dtypes)
    if dtypes == {np.dtype(object)}:
        # The objects of one row often lie together in memory, so they are read row by row.
        objects = frame.to_numpy()
        table.blocks.append(block_of(objects))
        table.strings = [place for place in range(table.width) if _kind_of(objects[:, place]) not in _TYPED]
    elif len(dtypes) == 1 and _is_plain(dtypes.pop()) and not _has_long_columns(frame):
        table.blocks.append(block_of(frame.to_numpy()))
    else:
        for _, column in frame.items():
            _add_column(table, column)
    return table


def _add_column(table: Table, column: Any) -> None:
    place = len(table.blocks)
    if _is_plain(column.dtype):
        table.blocks.append(block_of(column.to_numpy()[:, None]))
    elif (arrow := _arrow_of(column)) is not None:
        table.blocks.append(arrow)
    else:
        objects = column.to_numpy(object)
        table.blocks.append(block_of(objects[:, None]))
        if (kind := _kind_of(objects)) not in _TYPED:
            table.strings.append(place)
        elif kind in _NUMBERS and column.dtype == "category":
            table.categories.append(place)


def _kind_of(objects: NDArray[Any]) -> str:
    """What pandas makes of a column of objects. One string settles it, and saves a pass over the column."""
    if isinstance(objects[0], str):
        return "string"
    import pandas

    return str(pandas.api.types.infer_dtype(objects[pandas.notna(objects)]))


def _has_long_columns(frame: Any) -> bool:
    """Whether its columns are worth taking one by one: they are long, and each lies in one piece."""
    return len(frame) >= _LONG_COLUMN and bool(frame.iloc[:, 0].to_numpy().flags.c_contiguous)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biufcMm"


def _arrow_of(column: Any) -> _native.Arrow | None:
    """A column of one of pandas' own types, if pyarrow is there and has a type for single values of it."""
    name = column.dtype.name
    if name == "object" or name.startswith("period") or (name in ("str", "string") and len(column) < _FEW_STRINGS):
        return None
    try:
        import pyarrow

        return _native.Arrow(pyarrow.table([pyarrow.array(column)], names=["column"]))
    except (ImportError, TypeError, ValueError, NotImplementedError):
        return None


def block_of(array: NDArray[Any]) -> Block:
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind == "f":
        return np.require(array, np.float64, "A")
    if kind == "i" or (kind == "u" and array.max() < 2**63):
        return np.require(array, np.int64, "A")
    if kind == "b":
        # A view of other bytes may hold more than 0 and 1.
        return np.not_equal(array.view(np.uint8), 0)
    if kind in "Mm":
        return _times_of(array)
    if kind == "U":
        length = max(array.itemsize // 4, 1)
        return np.require(array, f"=U{length}", ("C", "A")).view(np.uint32).reshape(*array.shape, length)
    return np.require(array, object, "A")


def _times_of(array: NDArray[Any]) -> Times:
    unit, _ = np.datetime_data(array.dtype)
    # Years and months have no fixed length, and nothing is finer than a nanosecond here.
    unit = "ns" if unit in ("ps", "fs", "as") else unit if unit in ("ms", "us", "ns") else "s"
    steps = np.require(array, f"={array.dtype.kind}8[{unit}]", "A").view(np.int64)
    return Times(steps, int(np.timedelta64(1, unit) // np.timedelta64(1, "ns")), array.dtype.kind == "M")  # type: ignore[call-overload]
