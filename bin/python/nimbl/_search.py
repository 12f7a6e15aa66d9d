"""The calls that search an index, written once for this machine and for a cluster."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import ids_of
from ._native import RECALL
from ._vectors import in_order_of, matrix_of

Ids: TypeAlias = Iterable[int] | Iterable[str]
Matches: TypeAlias = tuple[NDArray[Any], NDArray[np.float32]]
#: The ids and the distances of all queries end to end, and the number that each query has.
FlatMatches: TypeAlias = tuple[NDArray[Any], NDArray[np.float32], Any]


class Recall(NamedTuple):
    """The share of the true neighbours that a search found."""

    #: 1 if the search was exact. None if it had under 1,000 queries, or was given a number of probes.
    recall: float | None
    #: The number of queries on which that was measured.
    queries: int


class Filter:
    """Ids that searches may return, prepared for an index by its `filter` method."""

    def __init__(self, prepared: _native.Filter) -> None:
        self._prepared = prepared

    def __reduce__(self) -> tuple[Any, ...]:
        return _unprepared, (self._prepared.ids(),)


def _unprepared(ids: Ids) -> Filter:
    return Filter(_native.Filter(ids_of(ids)))


class Searcher:
    _index: _native.Index

    def _search(
        self, queries: Any, search: dict[str, Any], allow: _native.Filter | None
    ) -> tuple[FlatMatches, tuple[float | None, int]]:
        raise NotImplementedError

    def filter(self, ids: Ids) -> Filter:
        """Prepares ids for `allow=`, so that any number of searches can use them at no further cost."""
        return Filter(self._index.filter(ids_of(ids)))

    @overload
    def search(
        self,
        queries: Any,
        k: int = ...,
        *,
        recall: float = ...,
        exact: bool = ...,
        probes: int | None = ...,
        allow: Ids | Filter | None = ...,
        return_recall: Literal[False] = ...,
    ) -> Matches: ...

    @overload
    def search(
        self,
        queries: Any,
        k: int = ...,
        *,
        recall: float = ...,
        exact: bool = ...,
        probes: int | None = ...,
        allow: Ids | Filter | None = ...,
        return_recall: Literal[True],
    ) -> tuple[NDArray[Any], NDArray[np.float32], Recall]: ...

    def search(
        self,
        queries: Any,
        k: int = 10,
        *,
        recall: float = RECALL,
        exact: bool = False,
        probes: int | None = None,
        allow: Ids | Filter | None = None,
        return_recall: bool = False,
    ) -> tuple[Any, ...]:
        """The ids and the distances of each query's `k` neighbours, nearest first. One vector gives one row of each.

        `recall` is the share of the true neighbours to find, on average. `probes`, a number of buckets, overrides it,
        and `exact` overrides both. With `allow`, only those ids are returned, and so at most as many as it has.
        `return_recall` adds a third result: the `Recall` that was measured on a sample of these queries.
        """
        matrix, is_single = self._matrix(queries)
        search = {"k": k, "recall": recall, "exact": exact, "probes": probes}
        (ids, distances, width), measured = self._search(matrix, search, _filter_of(allow))
        if not is_single:
            shape = matrix.shape[0], width
            ids, distances = ids.reshape(shape), distances.reshape(shape)
        return (ids, distances, Recall(*measured)) if return_recall else (ids, distances)

    def search_radius(
        self,
        queries: Any,
        radius: float,
        *,
        recall: float = RECALL,
        exact: bool = False,
        allow: Ids | Filter | None = None,
        return_recall: bool = False,
    ) -> tuple[Any, ...]:
        """The ids and the distances of all vectors within `radius`, nearest first, as two lists with an array for each
        query. One vector gives one array of each.

        Under the dot product, those are the vectors whose product is at least `radius`. A call returns at most 50
        million matches. The other parameters are those of `search`.
        """
        matrix, is_single = self._matrix(queries)
        search = {"radius": radius, "recall": recall, "exact": exact, "probes": None}
        (*flat, counts), measured = self._search(matrix, search, _filter_of(allow))
        ends = np.cumsum(counts).tolist()
        spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        ids, distances = flat if is_single else ([array[span] for span in spans] for array in flat)
        return (ids, distances, Recall(*measured)) if return_recall else (ids, distances)

    def _matrix(self, queries: Any) -> tuple[Any, bool]:
        """The queries as the rows of a matrix, and whether they were a single vector."""
        queries = in_order_of(self._index, queries)
        if np.ndim(queries) != 1:
            return matrix_of(queries), False
        return matrix_of(queries.reshape(1, -1) if hasattr(queries, "tocsr") else np.asanyarray(queries)[None]), True


def _filter_of(allow: Ids | Filter | None) -> _native.Filter | None:
    if allow is None:
        return None
    return (allow if isinstance(allow, Filter) else _unprepared(allow))._prepared
