"""The recall that is delivered when 0.95 is asked for, on queries that are harder than the stored vectors."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import nimbl

import passages
from measure import table
from vector_sets import Matrix, prose

#: A call with fewer queries than this is not sampled, so it answers each as it would a single one.
SMALL_CALL = 500
QUERIES = 2_000
HEADER = ["Stored vectors", "Queries", "1,000 at once: k = 1", "10", "100", "Singly: k = 10", "After `calibrate`"]


@dataclass(frozen=True)
class Case:
    name: str
    index: nimbl.Index
    queries: dict[str, Any]


def gaussian(seed: int, rows: int) -> Matrix:
    return np.random.default_rng(seed).standard_normal((rows, 32), np.float32)


def overlapping(data: Path, embedder: str) -> Iterator[Case]:
    for overlap, distance in [(0, "euclidean"), (50, "cosine"), (75, "euclidean"), (75, "dot-product")]:
        stored, queries = passages.load(data, embedder, overlap)
        yield Case(f"`{embedder}`, {overlap}% overlap, {distance}", nimbl.Index.build(stored, distance), queries)


def generated(_: Path) -> Iterator[Case]:
    fresh = {"fresh": gaussian(1, QUERIES)}
    for copies, name in [(2, "Twins"), (50, "Fifty near-copies of each")]:
        stored = np.repeat(gaussian(0, 40_000 // copies), copies, axis=0) + 0.1 * gaussian(2, 40_000)
        yield Case(name, nimbl.Index.build(stored), fresh)

    stored = 2 * np.tile(gaussian(0, 400), (100, 1)) + gaussian(2, 40_000)
    yield Case("Separate clusters", nimbl.Index.build(stored), {"between them": fresh["fresh"]})

    index = nimbl.Index.build(gaussian(0, 40_000), "dot-product")
    growth = np.linspace(0, 2, 2_100, dtype=np.float32)[:, None]
    index.add(gaussian(2, 2_100) * (1 + growth) + growth)
    yield Case("Dot product, longer ones added", index, fresh)

    stored = gaussian(0, 40_000) * np.exp(gaussian(2, 40_000)[:, :1])
    index = nimbl.Index.build(stored, "dot-product")
    index.remove(np.argsort(np.linalg.norm(stored, axis=1))[-1_200:])
    yield Case("Dot product, the longest 3% removed", index, fresh)


def sparse(data: Path) -> Iterator[Case]:
    from sklearn.feature_extraction.text import CountVectorizer

    words = prose(data).split()
    stored = passages.windows(words[:200_000], 80, 20)
    counter = CountVectorizer(analyzer=str.split).fit(stored)
    queries = {"ten words": counter.transform(passages.windows(words[-50_000:], 10, 10)[:QUERIES])}
    yield Case("Sparse word counts", nimbl.Index.build(counter.transform(stored), "cosine", tf_idf=True), queries)


SETS: dict[str, Callable[[Path], Iterator[Case]]] = {
    "svd": lambda data: overlapping(data, "svd"),
    "minilm": lambda data: overlapping(data, "minilm"),
    "generated": generated,
    "sparse": sparse,
}


def share_found(distances: Matrix, true_distances: Matrix) -> float:
    """A neighbour that ties with the last true one is as good."""
    first, last = true_distances[:, :1], true_distances[:, -1:]
    return float(((np.minimum(first, last) <= distances) & (distances <= np.maximum(first, last))).mean())


def delivered(index: nimbl.Index, queries: Any, k: int, at_once: int) -> float:
    calls = [queries[first : first + at_once] for first in range(0, queries.shape[0], at_once)]
    distances = np.concatenate([index.search(call, k)[1] for call in calls])
    return share_found(distances, index.search(queries, k, exact=True)[1])


def row_of(case: Case, kind: str) -> list[object]:
    queries = case.queries[kind]
    # Of the two calls of 1,000, the worse one counts.
    large = [
        min(delivered(case.index, half, k, 1_000) for half in (queries[:1_000], queries[1_000:])) for k in (1, 10, 100)
    ]
    calibrated = copy.copy(case.index)
    calibrated.calibrate(queries[:SMALL_CALL])
    small = [delivered(index, queries[SMALL_CALL:], 10, SMALL_CALL) for index in (case.index, calibrated)]
    return [case.name, kind, *(f"{recall:.3f}" for recall in large + small)]


def run(data: Path, only: list[str]) -> None:
    rows = [row_of(case, kind) for name in only or SETS for case in SETS[name](data) for kind in case.queries]
    table("Recall delivered for 0.95", HEADER, rows)
