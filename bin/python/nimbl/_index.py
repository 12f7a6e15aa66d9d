"""The index of vectors."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import ids_of, names_of
from ._native import INDEX_DEFAULTS, RECALL
from ._vectors import in_order_of, matrix_of, prepare

Matches: TypeAlias = tuple[NDArray[np.int64], NDArray[np.float32]]


class Searcher:
    """The call that searches, written once for this machine and for a cluster."""

    _index: _native.Index

    def _search(self, queries: Any, search: dict[str, Any]) -> Matches:
        raise NotImplementedError

    def search(
        self, queries: Any, k: int = 10, *, recall: float = RECALL, exact: bool = False, probes: int | None = None
    ) -> Matches:
        """The ids and the distances of each query's `k` neighbours, nearest first. One vector gives one row of each.

        `recall` is the share of the true neighbours to find, on average. `probes`, a number of buckets, overrides it,
        and `exact` overrides both.
        """
        search = {"k": k, "recall": recall, "exact": exact, "probes": probes, "first": 0}
        queries = in_order_of(self._index, queries)
        if np.ndim(queries) != 1:
            return self._search(matrix_of(queries), search)
        row = queries.reshape(1, -1) if hasattr(queries, "tocsr") else np.asanyarray(queries)[None]
        ids, distances = self._search(matrix_of(row), search)
        return ids[0], distances[0]


class Index(Searcher):
    """An index of dense or sparse vectors. Make one with `Index.build` or `Index.load`."""

    def __init__(self, index: _native.Index, n_jobs: int | None, pattern: str) -> None:
        self._workers = n_jobs, pattern
        self._lock = _native.Lock()
        self._index = index.with_workers({"n_jobs": n_jobs, "pattern": pattern})

    @classmethod
    def build(
        cls,
        vectors: Any,
        distance: str = INDEX_DEFAULTS["distance"],
        *,
        embedding: str | None = INDEX_DEFAULTS["embedding"],
        standardise: bool = INDEX_DEFAULTS["standardise"],
        tf_idf: bool = INDEX_DEFAULTS["tf_idf"],
        n_clusters: int | None = INDEX_DEFAULTS["n_clusters"],
        bucket_limit: int | None = INDEX_DEFAULTS["bucket_limit"],
        representatives: str = INDEX_DEFAULTS["representatives"],
        seed: int = INDEX_DEFAULTS["seed"],
        n_jobs: int | None = -1,
        pattern: str = "mumbl",
    ) -> "Index":
        """Indexes the rows of an array, a frame or a sparse matrix. A vector's id is its row, counted from 0.

        If they are a frame, the columns of later frames are matched to its own by name.
        `distance` is "euclidean", "cosine" or "dot-product". The other options are those of `nimbl index`.
        A C-contiguous array of float32, float64 or uint8 is read in place, so leave it alone until the call returns.
        """
        parameters = {
            "names": names_of(vectors),
            "distance": distance,
            "embedding": embedding,
            "standardise": standardise,
            "tf_idf": tf_idf,
            "n_clusters": n_clusters,
            "bucket_limit": bucket_limit,
            "representatives": representatives,
            "seed": seed,
            "n_jobs": n_jobs,
            "pattern": pattern,
        }
        return cls(_native.Index.build(prepare(vectors), parameters), n_jobs, pattern)

    @classmethod
    def load(cls, path: str | PathLike[str], *, n_jobs: int | None = -1, pattern: str = "mumbl") -> "Index":
        """Maps an index file, whose pages all processes then share, and verifies it."""
        return cls(_native.Index.open(path, True)[0], n_jobs, pattern)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes an index file, which the `nimbl` command reads too."""
        self._index.save(path)

    def add(self, vectors: Any) -> NDArray[np.int64]:
        """Adds vectors and returns their ids. Now and then a call rebuilds the whole index."""
        matrix = matrix_of(in_order_of(self._index, vectors))
        return self._update(matrix, []) + np.arange(matrix.shape[0], dtype=np.int64)

    def remove(self, ids: Iterable[int]) -> None:
        """Removes vectors. The others keep their ids."""
        self._update(None, ids_of(ids))

    @property
    def dimensions(self) -> int:
        return self._index.shape()[1]

    def __len__(self) -> int:
        return self._index.shape()[0]

    def __repr__(self) -> str:
        return f"<nimbl.Index of {len(self)} vectors with {self.dimensions} dimensions>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._index, *self._workers)

    def _update(self, add: Any, remove: list[int]) -> int:
        added = None if add is None else prepare(add)

        def change() -> int:
            self._index, first = self._index.updated(added, remove)
            return first

        return self._lock.run(change)

    def _search(self, queries: Any, search: dict[str, Any]) -> Matches:
        return self._index.answer(prepare(queries), search)
