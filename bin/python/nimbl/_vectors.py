"""Dense and sparse matrices, in the few forms that the extension reads."""

from decimal import Decimal
from numbers import Real
from types import NoneType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import names_of, with_masks

Matrix: TypeAlias = NDArray[Any] | tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32], int]


def unmasked(vectors: Any) -> Any:
    """A masked number is missing, as NaN is."""
    vectors = with_masks(vectors)
    if isinstance(vectors, np.ma.MaskedArray) and vectors.dtype.kind in "biufO" and vectors.mask.any():
        return np.where(vectors.mask, np.nan, vectors.data)
    return vectors


def in_order_of(index: _native.Index, vectors: Any) -> Any:
    """The columns of a frame, or the values of a series, by the names that the index has. Anything else stays."""
    names = [] if isinstance(vectors, np.ndarray) else names_of(vectors)
    places = index.places(names) if names else None
    return vectors if places is None or places == list(range(len(names))) else np.asarray(vectors)[..., places]


def matrix_of(vectors: Any) -> Any:
    """Something with rows that can be sliced: compressed rows, or an array, which is not copied if it is one."""
    matrix = vectors.tocsr() if hasattr(vectors, "tocsr") else np.asarray(unmasked(vectors))
    if matrix.ndim != 2:
        raise ValueError(f"the vectors have shape {matrix.shape}; give a matrix with one vector in each row")
    if matrix.dtype.kind not in "biufO":
        raise ValueError(f"the vectors hold {matrix.dtype}; give real numbers")
    if matrix.dtype.kind == "O":
        for kind in set(map(type, matrix.flat)):
            if not issubclass(kind, Real | Decimal | np.bool_ | NoneType):
                raise ValueError(f"the vectors hold a {kind.__name__}; give real numbers")
    return matrix


def prepare(vectors: Any) -> Matrix:
    """A C-contiguous array of float32, float64 or uint8 is returned as it is."""
    matrix = matrix_of(vectors)
    if isinstance(matrix, np.ndarray):
        native = matrix.dtype in (np.float32, np.float64, np.uint8)
        narrow = matrix.dtype.itemsize <= 2
        return np.require(matrix, matrix.dtype if native else np.float32 if narrow else np.float64, ("C", "A"))
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return (
        np.require(matrix.indptr, np.int64, ("C", "A")),
        np.require(matrix.indices, np.int64, ("C", "A")),
        np.require(matrix.data, np.float32, ("C", "A")),
        matrix.shape[1],
    )
