"""Lists, arrays and frames, in the few forms that the extension reads."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ._arguments import with_masks

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


@dataclass
class Table:
    """A list of rows, or else blocks of adjacent columns."""

    width: int
    rows: list[Any] = field(default_factory=list)
    blocks: list[NDArray[Any]] = field(default_factory=list)
    #: Whether a column is numeric, where its type tells. The others are recognised as those of a file are.
    types: dict[int, bool] = field(default_factory=dict)
    first: int = 0

    def __len__(self) -> int:
        return len(self.blocks[0] if self.blocks else self.rows)

    def __getitem__(self, rows: slice) -> "Table":
        blocks = [block[rows] for block in self.blocks]
        return Table(self.width, self.rows[rows], blocks, first=self.first + rows.start)

    def aligned(self) -> "Table":
        return replace(self, blocks=[np.require(block, requirements=("C", "A")) for block in self.blocks])


def table_of(X: Any) -> Table:
    if isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple) and X[0]:
        return Table(len(X[0]), rows=list(X))
    if hasattr(X, "iloc") and X.ndim == 2 and X.size:
        return _table_of_frame(X)
    if isinstance(X, list | tuple) and any(hasattr(row, "keys") for row in X):
        raise ValueError("the rows have named values; make a frame of them, or give each as a list in column order")
    X = with_masks(X)
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    types = dict.fromkeys(range(array.shape[1]), True) if array.dtype.kind in "iuf" else {}
    if isinstance(X, np.ma.MaskedArray) and X.mask.any():
        array = np.where(X.mask, np.array(None), array)
    return Table(array.shape[1], blocks=[block_of(array)], types=types)


def _table_of_frame(frame: Any) -> Table:
    from pandas.api.types import infer_dtype

    dtypes = list(frame.dtypes)
    width = frame.shape[1]
    plain = [isinstance(dtype, np.dtype) and dtype.kind in "iufc" for dtype in dtypes]
    if all(plain) and len(set(dtypes)) == 1:
        return table_of(frame.to_numpy())
    table = Table(width)
    for place, (_, column) in enumerate(frame.items()):
        values = column.to_numpy(None if plain[place] else object)
        table.blocks.append(block_of(values[:, None]))
        # One string settles it, and saves a pass over the column.
        table.types[place] = not isinstance(values[0], str) and infer_dtype(column) in NUMBERS
    return table


def block_of(array: NDArray[Any]) -> NDArray[Any]:
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind == "f":
        return np.require(array, np.float64, "A")
    if kind == "i" or (kind == "u" and array.max() < 2**63):
        return np.require(array, np.int64, "A")
    if kind in "Mm":
        return block_of(np.where(np.isnat(array), "?", array.astype(str)))
    if kind in "Ub":
        strings = array if kind == "U" else array.astype(str)
        length = max(strings.itemsize // 4, 1)
        return np.require(strings, f"=U{length}", ("C", "A")).view(np.uint32).reshape(*array.shape, length)
    return np.require(array, object, "A")
