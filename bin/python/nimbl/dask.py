"""MUMBL and DIMBL on a `dask.distributed` cluster, over a file that every worker sees at the same path."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score

from . import _classifier, _index, _native
from ._answers import Answers, Predictor, Wanted, at_least
from ._labels import Fitted
from ._vectors import prepare

try:
    import distributed
except ImportError as error:
    raise ImportError("nimbl.dask needs Dask; install it with: pip install 'nimbl[dask]'") from error

__all__ = ["Classifier", "Index"]

#: The seconds after which a client that waits makes sure that the owner of each part is still there.
_PATIENCE = 1.0


@dataclass(frozen=True)
class _File:
    """A file as the client verified it."""

    path: str
    is_index: bool
    stamp: tuple[int, int]


@dataclass(frozen=True)
class _Batch:
    """Some queries and what is asked about them. Dask would look through a plain list for futures."""

    file: _File
    queries: Any
    question: Any

    def ready(self) -> Any:
        """An array that came over the network may lie at any address."""
        return prepare(self.queries) if self.file.is_index else self.queries.aligned()


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=4)
def _mapped(file: _File) -> Any:
    # Verifying would read every segment, and the client has done so.
    model = (_native.Index if file.is_index else _native.Model).open(file.path, False)
    if _stamp(file.path) != file.stamp:
        raise ValueError(f"{file.path}: this is not the file that the client opened; open it again")
    return model


def _share(batch: _Batch) -> _Batch:
    """As a task's result, a batch passes from worker to worker, and Dask can make it again if it is lost."""
    return batch


def _search(batch: _Batch, part: int, parts: int) -> bytes:
    found: bytes = _mapped(batch.file).search_part(batch.ready(), batch.question, (part, parts))
    return found


def _finish(batch: _Batch, *found: bytes) -> Any:
    return _mapped(batch.file).finish(batch.ready(), batch.question, found)


class _Cluster:
    """Turns batches into tasks. Dask runs them, and runs again those that it loses."""

    def __init__(self, client: Any, pattern: str, batch_size: int) -> None:
        if pattern not in ("mumbl", "dimbl"):
            raise ValueError(f"{pattern!r} is no pattern; use one of mumbl, dimbl")
        self.client, self.divided = client, pattern == "dimbl"
        self.batch_size = at_least(1, "batch_size", batch_size)

    def slices(self, rows: int) -> Iterator[slice]:
        return (slice(start, start + self.batch_size) for start in range(0, max(rows, 1), self.batch_size))

    def run(self, batches: Iterator[_Batch]) -> Iterator[Any]:
        threads = self._threads()
        owners = sorted(threads) if self.divided else []
        window = 2 * (max(threads.values()) + 1 if self.divided else sum(threads.values()))
        pending: deque[tuple[_Batch, Any]] = deque()
        try:
            while True:
                while len(pending) < window and (batch := next(batches, None)):
                    pending.append((batch, self._submit(batch, owners)))
                if not pending:
                    return
                try:
                    distributed.wait(pending[0][1], timeout=_PATIENCE)  # type: ignore[no-untyped-call, unused-ignore]
                except distributed.TimeoutError:
                    threads = self._threads()
                    window = window if self.divided else 2 * sum(threads.values())
                    if not threads.keys() >= set(owners):
                        owners = _inherit(owners, sorted(threads))
                        self.client.cancel([future for _, future in pending])
                        pending = deque((batch, self._submit(batch, owners)) for batch, _ in pending)
                else:
                    yield pending.popleft()[1].result()
        finally:
            # A traceback would keep the futures, and so their tasks, alive.
            pending.clear()

    def _threads(self) -> dict[str, int]:
        while not (threads := self.client.nthreads()):
            self.client.wait_for_workers(1)
        return dict(threads)

    def _submit(self, batch: _Batch, owners: list[str]) -> Any:
        if not owners:
            return self.client.submit(_finish, batch, pure=False)
        shared = self.client.submit(_share, batch, pure=False)
        # Were a part only preferred on its owner, idle workers would steal it, and in time read the whole model.
        found = [
            self.client.submit(_search, shared, part, len(owners), workers=[owner], pure=False)
            for part, owner in enumerate(owners)
        ]
        return self.client.submit(_finish, shared, *found, pure=False)


def _inherit(owners: list[str], living: list[str]) -> list[str]:
    """Gives each part of a lost worker to the one with the fewest, and leaves the others where their pages are."""
    load, heirs = Counter(owners), []
    for owner in owners:
        heirs.append(owner if owner in living else min(living, key=load.__getitem__))
        load[heirs[-1]] += heirs[-1] != owner
    return heirs


class Classifier(Predictor):
    """A saved model on a cluster. It predicts exactly as `nimbl.Classifier.load(path)` does.

    Under "mumbl" each batch of `batch_size` rows goes to one worker. Under "dimbl" every worker searches its own
    segments for each batch. An IGTree always runs as "mumbl".
    """

    def __init__(self, client: Any, path: str | PathLike[str], pattern: str = "mumbl", batch_size: int = 4096) -> None:
        self._cluster = _Cluster(client, pattern, batch_size)
        self._file = _File(os.path.abspath(path), False, _stamp(os.fspath(path)))
        self._local = _classifier.Classifier.load(path)
        self._cluster.divided &= self._snapshot().model.is_divisible()

    @property
    def classes_(self) -> NDArray[Any]:
        return self._local.classes_

    def score(self, X: Any, y: Any) -> float:
        """The share of the rows that is predicted correctly."""
        return float(accuracy_score(y, self.predict(X)))

    def _snapshot(self) -> Fitted:
        return self._local._snapshot()

    def _answer(self, fitted: Fitted, X: Any, wanted: Wanted) -> Answers:
        table = self._local._queries(X)
        batches = (_Batch(self._file, table[rows], wanted) for rows in self._cluster.slices(len(table)))
        *arrays, slots = zip(*self._cluster.run(batches), strict=True)
        winners, sizes, classes, shares = map(np.concatenate, arrays)
        return Answers(winners, sizes, classes, shares, list(chain.from_iterable(slots)))


class Index(_index.Searcher):
    """A saved index on a cluster. It searches exactly as `nimbl.Index.load(path)` does."""

    def __init__(self, client: Any, path: str | PathLike[str], pattern: str = "mumbl", batch_size: int = 4096) -> None:
        self._cluster = _Cluster(client, pattern, batch_size)
        self._file = _File(os.path.abspath(path), True, _stamp(os.fspath(path)))
        self._cluster.divided &= _native.Index.open(path, True).is_divisible()

    def _search(self, queries: Any, search: dict[str, Any]) -> _index.Matches:
        slices = self._cluster.slices(queries.shape[0])
        batches = (_Batch(self._file, queries[rows], search | {"first": rows.start}) for rows in slices)
        ids, distances = zip(*self._cluster.run(batches), strict=True)
        return np.concatenate(ids), np.concatenate(distances)
