"""The Python package against the command, python-timbl and scikit-learn, and what a query costs under Dask.

It needs the package, built for release, with its `test` extra, and `python3-timbl`.
"""

import json
import math
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import timbl
from distributed import Client, LocalCluster
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OrdinalEncoder

import nimbl
import nimbl.dask
import nimbl.timbl
from nimbl._answers import Wanted
from nimbl._table import table_of

import shapes
from measure import NIMBL, STOPWATCH, in_turns, once, output_of, table
from tasks import DEFAULTS, Setting, Task, labelled

Row = list[object]
BATCH = 4096
#: The rate of a 10 Gbit/s link, in bytes per second.
LINK = 1.25e9
PARTS = 8
FRAME = (1_000_000, 20)
SHAPES = [
    ("letters", Setting("-a1", "--algorithm igtree")),
    ("classes", Setting("-a4", "--algorithm tribl2")),
    ("sparse", Setting("-k5", "-k 5")),
    ("numbers", Setting("-mC -k5", "--metric cosine -k 5")),
]


def run(data: Path, only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [Task.named(name, data, Path(scratch)) for name in only or ["chunk"]]
        cases = [(task, setting) for task in tasks for setting in (DEFAULTS, task.tuned)]
        for name, setting in [] if only else SHAPES:
            shapes.make(data, name)
            cases.append((Task.named(name, data, Path(scratch)), setting))
        header = ["Task", "Setting", "The command", "Rust", "Lists", "String array", "Frame", "Slowest over command"]
        table("Rows per second, on one worker", header, (batches(*case) for case in cases))
        header = ["Task", "python-timbl", "`nimbl.timbl`", "Ratio", "Equal labels", "`predict_one`"]
        table("Microseconds for one IGTree call", header, map(single_calls, tasks))
        header = ["Task", "`KNeighborsClassifier`", "nimbl", "Ratio"]
        table("Rows per second: Hamming metric, k = 1, one worker", header, map(against_scikit_learn, tasks))
        header = ["Numbers", "Array", "pandas", "Polars", "pyarrow", "Parquet, by the command"]
        table(f"Seconds to fit {FRAME[0]:,} rows of {FRAME[1]} numbers, on all cores", header, fitting(Path(scratch)))
        with cluster() as client:
            task_seconds = seconds_per_task(client)
            header = ["Task", "Setting", "Pattern", "Bytes", "Search, µs", "Merge, µs", "Two workers, rows/s"]
            rows = (row for task in tasks for row in under_dask(task, client, task_seconds))
            title = f"One query under Dask, at {task_seconds * 1e3:.2g} ms per task"
            table(title, [*header, "Workers it can feed", "Best speed-up", "Limit"], rows)


@cache
def read(path: Path) -> tuple[list[list[str]], list[str]]:
    return labelled(path.read_bytes().splitlines())


def seconds(call: Callable[[], object], runs: int = 3) -> float:
    """The median."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def fitted(task: Task, setting: Setting, **more: Any) -> nimbl.Classifier:
    return nimbl.Classifier(symbolic="all", n_jobs=1, **setting.parameters, **more).fit(*read(task.train))


def batches(task: Task, setting: Setting) -> Row:
    """Each run opens the model afresh, as the command does, so that no cache is warm."""
    queries, path = read(task.test)[0], task.scratch / "python.model"
    once(task.training(setting))
    [cost] = in_turns([task.classifying(task.test, "--workers", 1, "--emit", "labels")], runs=2)
    library = json.loads(output_of([STOPWATCH, "batch", task.scratch / "model", task.test]))["speed"]
    fitted(task, setting).save(path)
    forms = queries, np.array(queries), pd.DataFrame(queries)
    times = [seconds(partial(load_and_predict, path, form), runs=3 if cost.wall < 1 else 1) for form in forms]
    speeds = len(queries) / cost.wall, library, *(len(queries) / own for own in times)
    return [f"`{task.name}`", setting, *speeds, cost.wall / max(times)]


def load_and_predict(path: Path, queries: Any) -> None:
    nimbl.Classifier.load(path, n_jobs=1).predict(queries)


@contextmanager
def silenced() -> Iterator[None]:
    """python-timbl's library writes its log to the descriptor itself."""
    sys.stdout.flush()
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def each(call: Callable[[Any], object], queries: list[list[str]]) -> None:
    for query in queries:
        call(query)


def single_calls(task: Task) -> Row:
    (X, y), queries, times, labels = read(task.train), read(task.test)[0][:20_000], [], []
    with silenced():
        for module in (timbl, nimbl.timbl):
            classifier = module.TimblClassifier(str(task.scratch / "tree"), "-a1 +D +vs")
            for features, label in zip(X, y, strict=True):
                classifier.append(features, label)
            classifier.train()
            labels.append([classifier.classify(query)[0] for query in queries])
            times.append(seconds(partial(each, classifier.classify, queries)) / len(queries) * 1e6)
    own = seconds(partial(each, fitted(task, DEFAULTS, algorithm="igtree").predict_one, queries)) / len(queries) * 1e6
    equal = sum(theirs == ours for theirs, ours in zip(*labels, strict=True))
    return [f"`{task.name}`", *times, times[0] / times[1], f"{equal:,} of {len(queries):,}", own]


def against_scikit_learn(task: Task) -> Row:
    """scikit-learn is spared the time to encode the strings, and gets the faster of its two algorithms."""
    (X, y), queries = read(task.train), read(task.test)[0]
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    codes = encoder.fit_transform(np.array(X, dtype=object))
    sample = encoder.transform(np.array(queries[:: len(queries) // 150 + 1], dtype=object))
    peers = (KNeighborsClassifier(1, metric="hamming", algorithm=name, n_jobs=1) for name in ("brute", "ball_tree"))
    theirs = max(len(sample) / seconds(partial(peer.fit(codes, y).predict, sample), runs=1) for peer in peers)
    ours = len(queries) / seconds(partial(fitted(task, DEFAULTS, weighting="none").predict, queries))
    return [f"`{task.name}`", theirs, ours, ours / theirs]


def fitting(scratch: Path) -> Iterator[Row]:
    numbers = np.random.default_rng(0).normal(scale=100, size=FRAME)
    classes = (numbers[:, 0] + numbers[:, 1] > 0).astype(int)
    kinds = {"All distinct": numbers, "Two decimals": numbers.round(2), "Whole": numbers.astype(int)}
    for kind, array in kinds.items():
        frame = pl.DataFrame(array)
        forms = [array, pd.DataFrame(array, columns=frame.columns), frame, frame.to_arrow()]
        frame.with_columns(label=classes).write_parquet(scratch / "frame")
        command = partial(once, [NIMBL, "train", scratch / "frame", "-o", "/dev/null"])
        yield [kind, *(seconds(partial(nimbl.Classifier().fit, form, classes)) for form in forms), seconds(command)]


@contextmanager
def cluster() -> Iterator[Any]:
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    workers = LocalCluster(n_workers=2, threads_per_worker=1, **loopback)  # type: ignore[no-untyped-call]
    with workers, Client(workers) as client:  # type: ignore[no-untyped-call]
        yield client


def seconds_per_task(client: Any) -> float:
    """The CPU time of a task that does nothing, in this process, which holds the client and the scheduler."""
    start, count = time.process_time(), 500
    client.gather([client.submit(abs, number, pure=False) for number in range(count)])
    return (time.process_time() - start) / count


def under_dask(task: Task, client: Any, task_seconds: float) -> Iterator[Row]:
    """Times each step of a batch in this process, and works out where a cluster of such cores would stop gaining."""
    queries, wanted = read(task.test)[0][: 4 * BATCH], Wanted()
    objects = table_of(np.array(queries, dtype=object))
    rows = min(BATCH, objects.length)
    for number, setting in enumerate((DEFAULTS, task.tuned)):
        path, classifier = task.scratch / f"shared{number}.model", fitted(task, setting, segments=PARTS)
        classifier.save(path)
        model, expected = classifier._snapshot().model, classifier.predict(queries)
        pack = partial(model.pack, objects, classifier._reading(is_frame=False), 0, rows)
        batch = pack()
        sent = len(pickle.dumps(batch))
        packing = seconds(pack) + seconds(partial(pickle.dumps, batch))
        whole = seconds(partial(model.finish, batch, wanted, []))
        searches = [partial(model.search_part, batch, wanted, (part, PARTS)) for part in range(PARTS)]
        found = [search() for search in searches]
        part = sum(seconds(search, runs=1) for search in searches) / PARTS
        merge = seconds(partial(model.finish, batch, wanted, found)) / PARTS
        returned = sum(map(len, found)) / PARTS

        # MUMBL: the client packs and sends each batch and has one task to see to, while a worker spends `whole` on it.
        feeding = {"client": task_seconds + packing, "link": (sent + 4 * rows) / LINK}
        limit = max(feeding, key=feeding.__getitem__)
        fed = whole / feeding[limit]
        mumbl: Row = [sent / rows + 4, whole / rows * 1e6, "", fed, fed, limit]

        # DIMBL: n workers mean n + 2 tasks and n copies of the batch. A part's time falls as a power of n, which the
        # two measured sizes give. The merges grow with n, but are shared among n workers.
        sizes = np.arange(1, 4097)
        costs = {
            "search": whole * sizes ** (math.log(part / whole) / math.log(PARTS)) + merge,
            "client": (sizes + 2) * task_seconds + packing,
            "link": sizes * sent / LINK + returned / LINK,
        }
        slowest = np.max(list(costs.values()), axis=0)
        best = int(slowest.argmin())
        limit = max(costs, key=lambda name: costs[name][min(best + 1, len(sizes) - 1)])
        per_part = (sent + returned) / rows, part / rows * 1e6, merge / rows * 1e6
        dimbl: Row = [*per_part, best + 1, float(whole / slowest[best]), limit]

        for pattern, title, cells in (("mumbl", "MUMBL", mumbl), ("dimbl", f"DIMBL, each of {PARTS} parts", dimbl)):
            remote = nimbl.dask.Classifier(client, path, pattern, BATCH)
            if not np.array_equal(remote.predict(queries), expected):
                sys.exit(f"{pattern} under Dask differs from one process")
            speed = len(queries) / seconds(partial(remote.predict, queries), runs=1)
            yield [f"`{task.name}`", setting, title, *cells[:3], speed, *cells[3:]]
