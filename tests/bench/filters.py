"""Filtered search beside faiss's selectors and hnswlib's filters, and the time of the index's other calls."""

import bisect
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import peers  # isort: skip (it sets up the threads of the libraries below)
import faiss
import hnswlib
import numpy as np
from numpy.typing import NDArray

import nimbl

import vector_sets
from measure import table
from recall import share_found
from vector_sets import Matrix

QUERIES = 2_000
#: The peers get fewer queries, since a narrow filter makes them very slow.
PEER_QUERIES = 100
#: Larger sets take the peers many minutes to index, and are left to nimbl.
MOST_FOR_PEERS = 200_000
RECALL = 0.95
SHARES = (0.001, 0.01, 0.1, 0.5)
FILTER_HEADER = ["Set", "Allowed", "Recall", "Singly", "Time", "Singly", "nimbl", "faiss", "hnswlib"]
CHANGE_HEADER = ["Set", "Removal, µs", "Longest, µs", "Addition of 100, ms", "Longest, ms", "Radius: recall", "Time"]
COST_HEADER = ["Set", "Probes", "10,000 at once: time", "Recall", "1,000: time", "Recall", "Singly: time", "Recall"]
Mask = NDArray[np.bool_]
#: Searches some queries with a number of probes or a beam of some width, and returns the ids.
Search = Callable[[Matrix, int], peers.Ids]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def usual_seconds(work: Callable[[], object]) -> float:
    return median(seconds(work) for _ in range(3))


def filters(base: Matrix, queries: Matrix) -> Iterator[tuple[str, Mask, Matrix]]:
    """Random shares of the vectors; and those at one end of the data, asked by the queries at the other."""
    chance = np.random.default_rng(0).random(len(base))
    direction = base[0] - base.mean(axis=0)
    along = base @ direction
    far_queries = queries[np.sort(np.argsort(queries @ direction)[-QUERIES:])]
    for share in SHARES:
        yield f"{share:.1%}", chance < share, queries[:QUERIES]
    for share in SHARES[1:]:
        yield f"{share:.1%}, far", along < np.quantile(along, share), far_queries


def inverted_file(base: Matrix) -> Callable[[Mask], Search]:
    index = faiss.index_factory(base.shape[1], f"IVF{peers.cells(base)},SQ8")
    index.train(base[: 64 * peers.cells(base)])
    index.add(base)

    def filtered(allowed: Mask) -> Search:
        bits = np.packbits(allowed, bitorder="little")

        def search(queries: Matrix, probes: int) -> peers.Ids:
            selector = faiss.IDSelectorBitmap(bits)
            parameters = faiss.SearchParametersIVF(sel=selector, nprobe=probes)
            return np.asarray(index.search(queries, peers.K, params=parameters)[1])

        return search

    return filtered


def graph(base: Matrix) -> Callable[[Mask], Search]:
    index = hnswlib.Index("l2", base.shape[1])
    index.init_index(len(base), M=16, ef_construction=100)
    index.add_items(base)

    def filtered(allowed: Mask) -> Search:
        is_allowed = allowed.tolist().__getitem__

        def search(queries: Matrix, beam: int) -> peers.Ids:
            index.set_ef(beam)
            return np.asarray(index.knn_query(queries, peers.K, num_threads=1, filter=is_allowed)[0], np.int64)

        return search

    return filtered


def tuned_speed(search: Search, queries: Matrix, truth: peers.Ids) -> float | str:
    """The queries per second at the least effort, in steps of √2, that reaches the recall on these very queries."""
    for effort in sorted({round(2 ** (step / 2)) for step in range(2, 25)}):
        start = time.perf_counter()
        found = search(queries, effort)
        elapsed = time.perf_counter() - start
        if peers.recall(found, truth) >= RECALL:
            return len(queries) / elapsed
    return "short of it"


def filter_row(index: nimbl.Index, allowed: Mask, queries: Matrix, others: list[Search]) -> list[object]:
    allow = index.filter(np.flatnonzero(allowed))
    truth, true_distances = index.search(queries, allow=allow, exact=True)

    def at_once(allow: nimbl.Filter | None) -> Matrix:
        return index.search(queries, allow=allow)[1]

    def singly(allow: nimbl.Filter | None) -> Matrix:
        return np.array([index.search(query, allow=allow)[1] for query in queries])

    ways = (at_once, singly)
    recalls = [f"{share_found(way(allow), true_distances):.3f}" for way in ways]
    times = [[usual_seconds(partial(way, ids)) for ids in (allow, None)] for way in ways]
    speeds = [tuned_speed(search, queries[:PEER_QUERIES], truth) for search in others] or ["", ""]
    return [*recalls, *(filtered / plain for filtered, plain in times), len(queries) / times[0][0], *speeds]


def radius_cells(index: nimbl.Index, queries: Matrix) -> list[object]:
    """The radius is the usual distance of the tenth neighbour, and the time is beside that of finding ten."""
    radius = float(np.median(index.search(queries)[1][:, -1]))
    found, true = (index.search_radius(queries, radius, exact=exact)[0] for exact in (False, True))
    recall = np.mean([len(some) / len(every) for some, every in zip(found, true, strict=True) if len(every)])
    within = usual_seconds(lambda: index.search_radius(queries, radius))
    return [f"{recall:.3f}", within / usual_seconds(lambda: index.search(queries))]


def cost_cells(index: nimbl.Index, queries: Matrix) -> list[object]:
    """The default search, beside the fewest probes that reach the recall on these very queries."""
    queries = np.resize(queries, (10_000, queries.shape[1]))
    truth = index.search(queries, exact=True)[1]

    def suffices(probes: int) -> bool:
        return share_found(index.search(queries, probes=probes)[1], truth) >= RECALL

    probes = 1 + bisect.bisect_left(range(1, 256), True, key=suffices)
    cells: list[object] = [probes]
    for at_once in (10_000, 1_000, 1):
        calls = [queries[first : first + at_once] for first in range(0, max(at_once, QUERIES), at_once)]

        def search(probes: int | None, calls: list[Matrix] = calls) -> Matrix:
            return np.concatenate([index.search(call, probes=probes)[1] for call in calls])

        found = search(None)
        default, fixed = (usual_seconds(partial(search, given)) for given in (None, probes))
        cells += [default / fixed, f"{share_found(found, truth[: len(found)]):.3f}"]
    return cells


def change_cells(base: Matrix) -> list[object]:
    """An index of the set loses 1,000 vectors one by one, and then gains the last 10,000 that it was built without."""
    border = len(base) - 10_000
    index = nimbl.Index.build(base[:border])
    removed = np.random.default_rng(0).choice(border, 1_000, replace=False).tolist()
    removals = [seconds(partial(index.remove, [id])) for id in removed]
    batches = np.split(base[border:], 100)
    additions = [seconds(partial(index.add, batch)) for batch in batches]
    return [1e6 * median(removals), 1e6 * max(removals), 1e3 * median(additions), 1e3 * max(additions)]


def run(data: Path, only: list[str]) -> None:
    cost_rows, filter_rows, change_rows = [], [], []
    for name in only or vector_sets.SETS:
        base, queries = (np.load(file) for file in vector_sets.paths(data, name))
        index = nimbl.Index.build(base, n_jobs=1)
        cost_rows.append([f"`{name}`", *cost_cells(index, queries)])
        others = [inverted_file(base), graph(base)] if len(base) <= MOST_FOR_PEERS else []
        for label, allowed, asked in filters(base, queries):
            searches = [filtered(allowed) for filtered in others]
            filter_rows.append([f"`{name}`", label, *filter_row(index, allowed, asked, searches)])
        change_rows.append([f"`{name}`", *change_cells(base), *radius_cells(index, queries[:QUERIES])])
    table("What a sure recall costs", COST_HEADER, cost_rows)
    table("Filters", FILTER_HEADER, filter_rows)
    table("Changes, and search by radius", CHANGE_HEADER, change_rows)
