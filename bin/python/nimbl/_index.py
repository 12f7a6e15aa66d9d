"""The index of vectors."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import ids_of, is_whole, names_of
from ._native import INDEX_DEFAULTS
from ._search import FlatMatches, Ids, Searcher
from ._vectors import in_order_of, matrix_of, prepare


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
        ids: Ids | None = None,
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
        """Indexes the rows of an array, a frame or a sparse matrix. With no rows, the index starts empty.

        `ids` are distinct integers or strings, one for each vector. Without them an id is a row, counted from 0.
        If the vectors are a frame, the columns of later frames are matched to its own by name.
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
        return cls(
            _native.Index.build(prepare(vectors), None if ids is None else ids_of(ids), parameters), n_jobs, pattern
        )

    @classmethod
    def load(cls, path: str | PathLike[str], *, n_jobs: int | None = -1, pattern: str = "mumbl") -> "Index":
        """Maps an index file, whose pages all processes then share, and verifies it."""
        return cls(_native.Index.open(path, True)[0], n_jobs, pattern)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes an index file, which the `nimbl` command reads too. Removed vectors are erased first."""
        self._lock.run(self._index.erase)
        self._index.save(path)

    def add(self, vectors: Any, ids: Ids | None = None) -> NDArray[Any]:
        """Adds vectors and returns their ids. Without `ids` they get the next numbers. An id that is already there has
        its vector replaced."""
        matrix = matrix_of(in_order_of(self._index, vectors))
        added, given = prepare(matrix), None if ids is None else ids_of(ids)
        first = self._lock.run(lambda: self._index.add(added, given))
        if given is None:
            return first + np.arange(matrix.shape[0], dtype=np.int64)
        return np.array(given, object if isinstance(given, list) else np.int64)

    def remove(self, ids: Ids) -> None:
        """Removes vectors at once. The others keep their ids."""
        removed = ids_of(ids)
        self._lock.run(lambda: self._index.remove(removed))

    def get(self, ids: Ids | int | str) -> Any:
        """The vectors with these ids, as the rows of an array or a sparse matrix. One id gives one vector."""
        if isinstance(ids, str) or is_whole(ids):
            return self._rows([ids])[0]
        return self._rows(ids)

    def calibrate(self, queries: Any) -> None:
        """Makes even single queries reach their recall, if they are like these. A few hundred are enough."""
        examples = prepare(in_order_of(self._index, queries))
        self._lock.run(lambda: self._index.calibrate(examples))

    def rebuild(self) -> None:
        """Builds the index anew from its vectors, which makes it the fastest to search after many changes."""
        self._lock.run(self._index.rebuild)

    @property
    def dimensions(self) -> int:
        return self._index.shape()[1]

    def __len__(self) -> int:
        return self._index.shape()[0]

    def __repr__(self) -> str:
        return f"<nimbl.Index of {len(self)} vectors with {self.dimensions} dimensions>"

    def __contains__(self, id: object) -> bool:
        try:
            return self._index.contains(ids_of([id]))
        except ValueError:
            return False

    def __reduce__(self) -> tuple[Any, ...]:
        self._lock.run(self._index.erase)
        return type(self), (self._index, *self._workers)

    def _rows(self, ids: Any) -> Any:
        rows = self._index.get(ids_of(ids))
        if isinstance(rows, np.ndarray):
            return rows
        from scipy.sparse import csr_array

        offsets, indices, values, width = rows
        return csr_array((values, indices, offsets), shape=(len(offsets) - 1, width))

    def _search(
        self, queries: Any, search: dict[str, Any], allow: _native.Filter | None
    ) -> tuple[FlatMatches, tuple[float | None, int]]:
        return self._index.call(search, allow).answer(prepare(queries))
