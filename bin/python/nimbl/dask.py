"""MUMBL and DIMBL on a `dask.distributed` cluster, over a file, or copies of it, at one path."""

import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score

from . import _classifier, _native
from ._answers import Answers, Predictor, Wanted
from ._arguments import at_least, ids_of
from ._labels import Fitted
from ._search import FlatMatches, Searcher
from ._vectors import prepare

try:
    import distributed
except ImportError as error:
    raise ImportError("nimbl.dask needs Dask; install it with: pip install 'nimbl[dask]'") from error

__all__ = ["Classifier", "Index"]

#: The seconds after which a client that waits makes sure that the owner of each part is still there.
_PATIENCE = 1.0
#: The rows and the bytes that a batch has at most, by default. Dask warns of a task of over 10 MB.
_BATCH_ROWS = 4096
_BATCH_BYTES = 8_000_000


@dataclass(frozen=True)
class _File:
    """A file as the client verified it."""

    path: str
    is_index: bool
    #: What the file holds, wherever it lies.
    checksum: int
    #: Tells the very file that the client verified from a copy, which may have been damaged on its way.
    stamp: tuple[int, int, int]


@dataclass(frozen=True)
class _Batch:
    """Some queries and what is asked about them. Dask would look through a plain list for futures."""

    file: _File
    queries: Any
    question: Any

    def steps(self) -> tuple[Any, tuple[Any, ...]]:
        """What has the methods `search_part` and `finish` for this batch, and their first arguments."""
        model = _mapped(self.file)
        if not self.file.is_index:
            return model, (self.queries, self.question)
        search, allowed, first_row, effort = self.question
        allow = None if allowed is None else _native.Filter(ids_of(allowed))
        # An array that came over the network may lie at any address, so it is prepared here.
        return model.call(search, allow), ((prepare(self.queries), first_row, effort),)

    def __sizeof__(self) -> int:
        """What Dask counts as the memory that the batch takes."""
        if not self.file.is_index:
            return sum(map(sys.getsizeof, self.queries))
        if isinstance(self.queries, np.ndarray):
            return self.queries.nbytes
        return sum(part.nbytes for part in (self.queries.data, self.queries.indices, self.queries.indptr))


def _stamp(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _verified(path: str | PathLike[str], *, is_index: bool) -> tuple[_File, Any]:
    """A file's description for the workers, and the model or index in it."""
    path = os.path.abspath(path)
    stamp = _stamp(path)
    model, checksum = (_native.Index if is_index else _native.Model).open(path, True)
    return _File(path, is_index, checksum, stamp), model


@lru_cache(maxsize=4)
def _mapped(file: _File) -> Any:
    # Verifying through the mapping would bring every segment into this worker's memory.
    model, checksum = (_native.Index if file.is_index else _native.Model).open(file.path, False)
    if checksum != file.checksum:
        raise ValueError(f"{file.path}: this is not the file that the client opened; copy that here, or open it again")
    if _stamp(file.path) != file.stamp:
        _native.verify(file.path)
    return model


def _share(batch: _Batch) -> _Batch:
    """As a task's result, a batch passes from worker to worker, and Dask can make it again if it is lost."""
    return batch


def _search(batch: _Batch, part: int, parts: int) -> bytes:
    steps, arguments = batch.steps()
    found: bytes = steps.search_part(*arguments, (part, parts))
    return found


def _finish(batch: _Batch, *found: bytes) -> Any:
    steps, arguments = batch.steps()
    return steps.finish(*arguments, found)


class _Cluster:
    """Turns batches into tasks. Dask runs them, and runs again those that it loses."""

    def __init__(self, client: Any, pattern: str, batch_size: int | None) -> None:
        if pattern not in ("mumbl", "dimbl"):
            raise ValueError(f"{pattern!r} is no pattern; use one of mumbl, dimbl")
        self.client = client
        self.divided = pattern == "dimbl"
        self.batch_size = _BATCH_ROWS if batch_size is None else at_least(1, "batch_size", batch_size)
        self.batch_bytes = _BATCH_BYTES if batch_size is None else sys.maxsize

    def batches(self, rows: int, batch_of: Callable[[slice], _Batch]) -> Iterator[_Batch]:
        def halved_to_fit(start: int, stop: int) -> Iterator[_Batch]:
            batch = batch_of(slice(start, stop))
            if stop - start <= 1 or sys.getsizeof(batch) <= self.batch_bytes:
                yield batch
            else:
                middle = (start + stop) // 2
                yield from halved_to_fit(start, middle)
                yield from halved_to_fit(middle, stop)

        for start in range(0, max(rows, 1), self.batch_size):
            yield from halved_to_fit(start, min(start + self.batch_size, rows))

    def run(self, batches: Iterator[_Batch], *, is_divisible: bool) -> Iterator[Any]:
        threads = self._threads()
        owners = sorted(threads) if self.divided and is_divisible else []
        window = 2 * (max(threads.values()) + 1 if owners else sum(threads.values()))
        pending: deque[tuple[_Batch, Any]] = deque()
        try:
            while True:
                while len(pending) < window and (batch := next(batches, None)):
                    pending.append((batch, self._submit(batch, owners)))
                if not pending:
                    return
                try:
                    # This waits through the future's own client, while `distributed.wait` needs a default one.
                    pending[0][1].exception(timeout=_PATIENCE)
                except distributed.TimeoutError:
                    threads = self._threads()
                    window = window if owners else 2 * sum(threads.values())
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
    load = Counter(owners)
    heirs = []
    for owner in owners:
        heirs.append(owner if owner in living else min(living, key=load.__getitem__))
        load[heirs[-1]] += heirs[-1] != owner
    return heirs


class Classifier(Predictor):
    """A saved model on a cluster. It predicts exactly as `nimbl.Classifier.load(path)` does.

    Under "mumbl" each batch of `batch_size` rows goes to one worker. Under "dimbl" every worker searches its own
    segments for each batch. An IGTree always runs as "mumbl". By default a batch has at most 4,096 rows and 8 MB.
    """

    def __init__(
        self, client: Any, path: str | PathLike[str], pattern: str = "mumbl", batch_size: int | None = None
    ) -> None:
        self._cluster = _Cluster(client, pattern, batch_size)
        self._file, model = _verified(path, is_index=False)
        self._local = _classifier.Classifier._around(Fitted(model, {}), n_jobs=-1)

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
        reading = self._local._reading(table.is_frame)

        def batch_of(rows: slice) -> _Batch:
            return _Batch(self._file, fitted.model.pack(table, reading, rows.start, rows.stop), wanted)

        batches = self._cluster.batches(table.length, batch_of)
        *arrays, slots = zip(*self._cluster.run(batches, is_divisible=fitted.model.is_divisible()), strict=True)
        winners, sizes, classes, shares = map(np.concatenate, arrays)
        return Answers(winners, sizes, classes, shares, list(chain.from_iterable(slots)))


class Index(Searcher):
    """A saved index on a cluster. It searches exactly as `nimbl.Index.load(path)` does.

    The recall of a call is measured once, on this machine. A search by radius always runs as "mumbl".
    """

    def __init__(
        self, client: Any, path: str | PathLike[str], pattern: str = "mumbl", batch_size: int | None = None
    ) -> None:
        self._cluster = _Cluster(client, pattern, batch_size)
        self._file, self._index = _verified(path, is_index=True)

    def _search(
        self, queries: Any, search: dict[str, Any], allow: _native.Filter | None
    ) -> tuple[FlatMatches, tuple[float | None, int]]:
        effort, measured = self._index.call(search, allow).settle(prepare(queries))
        allowed = None if allow is None else allow.ids()

        def batch_of(rows: slice) -> _Batch:
            return _Batch(self._file, queries[rows], (search, allowed, rows.start, effort))

        by_radius = "radius" in search
        batches = self._cluster.batches(queries.shape[0], batch_of)
        ids, distances, counts = zip(*self._cluster.run(batches, is_divisible=not by_radius), strict=True)
        sizes = np.concatenate(counts) if by_radius else counts[0]
        return (np.concatenate(ids), np.concatenate(distances), sizes), measured
