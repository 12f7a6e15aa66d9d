"""Exact k-NN on numbers, from Python on one core: the classifier and the index against scikit-learn and faiss.

It needs the package, built for release.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import faiss
import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import nimbl

from measure import table
from vector_sets import Matrix, paths

Row = list[object]
K = 5
QUERIES = 4000
SECONDS = 0.5
#: nimbl's name for each metric, and scikit-learn's.
METRICS = {"euclidean": "euclidean", "numeric": "manhattan", "cosine": "cosine"}
#: Rows and features.
SIZES = ["50000x8", "500000x8", "50000x32", "50000x128", "fashion"]


def run(data: Path, only: list[str]) -> None:
    faiss.omp_set_num_threads(1)
    warnings.filterwarnings("ignore", "The number of unique classes")
    header = ["Data", "Metric", "Best peer", "Its speed", "`Classifier`", "Ratio", "Same nearest", "`Index`", "Ratio"]
    with threadpool_limits(1):
        table("Queries per second", header, (row for name in only or SIZES for row in compare(data, name)))


def vectors(data: Path, name: str) -> tuple[Matrix, Matrix]:
    """Fashion-MNIST, or overlapping clusters. Features run from 0 to 1, so scaling by range changes nothing."""
    if name == "fashion":
        base, queries = (np.load(path) for path in paths(data, name))
    else:
        random, (rows, width) = np.random.default_rng(0), map(int, name.split("x"))
        centres = random.standard_normal((50, width))
        points = centres[random.integers(50, size=rows + QUERIES)] + random.standard_normal((rows + QUERIES, width))
        base, queries = points[:rows], points[rows:]
    low, spread = base.min(axis=0), np.ptp(base, axis=0)
    return ((base - low) / spread).astype(np.float32), ((queries[:QUERIES] - low) / spread).astype(np.float32)


def speed(search: Callable[[Matrix], object], queries: Matrix) -> float:
    """Queries per second, in one batch that is as large as the time allows."""
    size = 200
    while True:
        start = time.perf_counter()
        search(queries[:size])
        rate = size / (time.perf_counter() - start)
        if size >= min(rate * SECONDS / 2, len(queries)):
            return rate
        size = min(int(rate * SECONDS), len(queries))


def peers(base: Matrix, queries: Matrix, metric: str) -> dict[str, float]:
    """They only find the neighbours, and do not vote. Under the cosine, they also get rows of length 1."""
    if metric == "cosine":
        base, queries = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (base, queries))
    flat = faiss.IndexFlat(base.shape[1], faiss.METRIC_L1 if metric == "manhattan" else faiss.METRIC_L2)
    flat.add(base)
    speeds = {"faiss `Flat`": 0.0}
    # It multiplies matrices for batches above this size, which is not always the faster way.
    for threshold in (0, 2**30)[: 1 if metric == "manhattan" else 2]:
        faiss.cvar.distance_compute_blas_threshold = threshold
        speeds["faiss `Flat`"] = max(speeds["faiss `Flat`"], speed(lambda batch: flat.search(batch, K), queries))
    # Beyond these widths a tree looks at every row, and takes long to build.
    for algorithm in ["brute", *(["kd_tree", "ball_tree"] if base.shape[1] <= 32 else [])]:
        peer = NearestNeighbors(n_neighbors=K, algorithm=algorithm, p=1 if metric == "manhattan" else 2).fit(base)
        speeds[f"scikit-learn `{algorithm}`"] = speed(peer.kneighbors, queries)
    return speeds


def compare(data: Path, name: str) -> Iterator[Row]:
    base, queries = vectors(data, name)
    labels = np.arange(len(base))
    for metric, theirs in METRICS.items():
        peer, best = max(peers(base, queries, theirs).items(), key=lambda item: item[1])
        # Each row is a class, so under this decay the label is the number of the nearest row.
        classifier = nimbl.Classifier(K, metric=metric, weighting="none", decay="inverse", n_jobs=1).fit(base, labels)
        ours, sample = speed(classifier.predict, queries), queries[:100]
        nearest = NearestNeighbors(n_neighbors=1, algorithm="brute", metric=theirs).fit(base.astype(np.float64))
        equal = (classifier.predict(sample) == labels[nearest.kneighbors(sample.astype(np.float64))[1][:, 0]]).sum()
        row: Row = [f"`{name}`", metric, peer, best, ours, ours / best, f"{equal} of {len(sample)}"]
        yield row + (["", ""] if metric == "numeric" else [(own := index_speed(base, queries, metric)), own / best])


def index_speed(base: Matrix, queries: Matrix, metric: str) -> float:
    index = nimbl.Index.build(base, metric, n_jobs=1)
    return speed(lambda batch: index.search(batch, K, exact=True), queries)
