"""Everything but plain answers in bulk, on one core, through the library, the runner and Python, beside a peer.

It needs the package, built for release.
"""

import copy
import json
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from cnns.sets import word_counts
from sklearn.cluster import KMeans
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import nimbl

import shapes
from measure import NIMBL, STOPWATCH, Command, once, output_of, table
from tasks import DEFAULTS, PAPER, Setting, Task, labelled
from vector_sets import paths

Row = list[object]
Timer = Callable[[], float]
#: An operation's name for the stopwatch, and its timers: the peer's if there is one, the runner's and Python's.
Operation = tuple[str, Timer | None, Timer, Timer]
MVDM = PAPER["conf"]
#: The first rows of a task. TiMBL's evaluation grows with the square of the rows, so it skips the larger ones.
MODELS = [
    ("words", 100, DEFAULTS),
    ("words", 5000, MVDM),
    ("letters", 10_000, DEFAULTS),
    ("numbers", 1500, Setting("-mN -k5", "--metric numeric -k 5")),
    ("sparse", 1000, DEFAULTS),
    ("classes", 50_000, DEFAULTS),
    ("chunk", 200_000, DEFAULTS),
    ("four", 1_000_000, DEFAULTS),
]
MOST_FOR_TIMBL = 10_000
MOST_TO_TUNE = 10_000
INDEXES = [("text", 100), ("newsgroups", 10_000), ("fashion", 60_000), ("text", 100_000)]
#: The rows that are added or removed, or a tenth of the set if that is fewer.
CHANGE = 1000
HEADER = ["Data", "Rows", "Operation", "Peer", "Library", "Runner", "Python", "Peer over slowest"]


def run(data: Path, only: list[str]) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    faiss.omp_set_num_threads(1)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        models = (case for case in MODELS if not only or case[0] in only)
        table("Classifiers, in milliseconds", HEADER, (r for case in models for r in model(data, Path(scratch), *case)))
        indexes = (case for case in INDEXES if not only or case[0] in only)
        table("Vectors, in milliseconds", HEADER, (r for case in indexes for r in index(data, Path(scratch), *case)))


def called(call: Callable[[], object]) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return timer


def process(*command: object) -> Timer:
    # TiMBL exits with 1 when it has only saved an instance base.
    return lambda: once(command, statuses=(0, 1) if command[0] == "timbl" else (0,)).wall


def milliseconds(timer: Timer) -> float:
    """The median of three, since a first run may pay for fresh memory; or that one alone, if it is long."""
    first = timer()
    return 1000 * (first if first > 2 else sorted([first, timer(), timer()])[1])


def row(name: str, rows: int, title: str, operation: Operation, stopwatch: Command) -> Row:
    key, peer, *others = operation
    kind, *files = stopwatch
    timers = [lambda: json.loads(output_of([STOPWATCH, kind, key, *files]))["seconds"], *others]
    ours = [milliseconds(timer) for timer in timers]
    theirs = milliseconds(peer) if peer else ""
    return [name, f"{rows:,}", title, theirs, *ours, theirs / max(ours) if isinstance(theirs, float) else ""]


def model(data: Path, scratch: Path, name: str, size: int, setting: Setting) -> Iterator[Row]:
    shapes.make(data, name)
    source = Task.named(name, data, scratch)
    lines, more = (
        source.train.read_bytes().splitlines(keepends=True)[:size],
        source.test_rows()[: min(CHANGE, size // 10)],
    )
    task = Task(name, source.write("train", lines), source.write("more", more), scratch)
    (X, y), (more_X, more_y) = (labelled(rows) for rows in (lines, more))
    saved, out, options = scratch / "model", scratch / "out", ["--format", "columns", *setting.options.split()]
    once(task.training(setting))

    def fresh() -> nimbl.Classifier:
        symbolic = None if "-mN" in setting.flags else "all"
        return nimbl.Classifier(symbolic=symbolic, n_jobs=1, **setting.parameters)

    def timbl(*flags: object, most: int = MOST_FOR_TIMBL) -> Timer | None:
        return process("timbl", "-FColumns", *setting.flags.split(), *flags) if size <= most else None

    fitted, evaluate = fresh().fit(X, y), [NIMBL, "evaluate", task.train, *options]
    operations: dict[str, Operation] = {
        "train": (
            "train",
            timbl("-f", task.train, "-I", out, most=200_000),
            process(*task.training(setting)),
            called(lambda: fresh().fit(X, y)),
        ),
        "leave-one-out": (
            "leave-one-out",
            timbl("-f", task.train, "-t", "leave_one_out", "-o", out),
            process(*evaluate, "--leave-one-out"),
            called(lambda: fresh().leave_one_out(X, y)),
        ),
        "10 folds": (
            "folds",
            timbl("-f", task.folds(lines)[0], "-t", "cross_validate"),
            process(*evaluate),
            called(lambda: cross_val_score(fresh(), X, y, cv=KFold(10, shuffle=True, random_state=0))),
        ),
        f"votes for {len(more):,}": (
            "votes",
            None,
            process(*task.classifying(task.test, "--distribution=5", "-o", out)),
            called(lambda: fitted.predict_top(more_X, 5)),
        ),
        f"neighbours of {len(more):,}": (
            "neighbours",
            None,
            process(*task.classifying(task.test, "--neighbours=5", "-o", out)),
            called(lambda: fitted.neighbours(more_X, 5)),
        ),
        "prune": ("prune", None, process(NIMBL, "update", saved, "--prune", "-o", out), called(fitted.pruned)),
        f"add {len(more):,}": (
            "add",
            None,
            process(NIMBL, "update", saved, "--add", task.test, "--format", "columns", "-o", out),
            called(lambda: copy.copy(fitted).partial_fit(more_X, more_y)),
        ),
    }
    if setting == DEFAULTS and size <= MOST_TO_TUNE:
        tuning = process(NIMBL, "tune", task.train, *options)
        operations["tune"] = ("tune", None, tuning, called(lambda: fresh().tune(X, y)))
    for title, operation in operations.items():
        rows = task.test if operation[0] in ("add", "votes", "neighbours") else task.train
        yield row(f"`{name}`, {setting}", size, title, operation, ["model", saved, rows])


def index(data: Path, scratch: Path, name: str, size: int) -> Iterator[Row]:
    """Dense vectors are set against faiss's HNSW, which cannot remove, and sparse rows against scikit-learn."""
    sparse, change = name == "newsgroups", min(CHANGE, size // 10)
    if sparse:
        rows = word_counts(data)[0][np.random.default_rng(0).permutation(size + change)].astype(np.float32)
        base, more = rows[:size], rows[size:]
    else:
        base, more = (np.load(path)[:rows] for path, rows in zip(paths(data, name), (size, change), strict=True))
    base_file, more_file = write(scratch / "base", base), write(scratch / "more", more)
    saved, out, ids, distance = scratch / "index", scratch / "out", scratch / "ids", "cosine" if sparse else "euclidean"
    ids.write_text("".join(f"{number}\n" for number in range(change)))
    building = process(NIMBL, "index", base_file, "--distance", distance, "-o", saved)
    building()

    def build_graph() -> None:
        graph.reset()
        graph.add(base)

    built, graph = nimbl.Index.load(saved, n_jobs=1), faiss.IndexHNSWFlat(base.shape[1], 16)
    brute = NearestNeighbors(n_neighbors=10, metric="cosine", algorithm="brute").fit(base)
    operations: dict[str, Operation] = {
        "build": (
            "build",
            None if sparse else called(build_graph),
            building,
            called(lambda: nimbl.Index.build(base, distance, n_jobs=1)),
        ),
        f"search {change:,}": (
            "search",
            called(lambda: brute.kneighbors(more)) if sparse else None,
            process(NIMBL, "search", saved, more_file, "-o", out),
            called(lambda: built.search(more)),
        ),
        f"add {change:,}": (
            "add",
            None if sparse else called(lambda: graph.add(more)),
            process(NIMBL, "update", saved, "--add", more_file, "-o", out),
            called(lambda: copy.copy(built).add(more)),
        ),
        f"remove {change:,}": (
            "remove",
            None,
            process(NIMBL, "update", saved, "--remove", ids, "-o", out),
            called(lambda: copy.copy(built).remove(range(change))),
        ),
        "10 clusters": (
            "cluster",
            called(lambda: KMeans(10, random_state=0).fit(base)),
            process(NIMBL, "cluster", base_file, "--clusters", 10, "--distance", distance, "-o", out),
            called(lambda: nimbl.TSK(10, distance=distance, n_jobs=1).fit(base)),
        ),
    }
    for title, operation in operations.items():
        vectors = base_file if operation[0] in ("build", "cluster") else more_file
        yield row(f"`{name}`", size, title, operation, ["vectors", saved, vectors])


def write(path: Path, vectors: Any) -> Path:
    if isinstance(vectors, np.ndarray):
        np.save(path := path.with_suffix(".npy"), vectors)
    else:
        dump_svmlight_file(vectors, np.zeros(vectors.shape[0]), str(path := path.with_suffix(".svm")))
    return path
