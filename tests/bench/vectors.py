"""Vector search against faiss, ScaNN and LoRANN: Euclidean, on one core, with all queries in one batch."""

import json
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import peers  # isort: skip (it sets up the threads of the libraries below)
import numpy as np

import vector_sets
from measure import FIGURES, NIMBL, STOPWATCH, once, output_of, table

RECALLS = (0.90, 0.95, 0.99)
ROUNDS = 3
# faiss's flat index is slow on the largest set, so it gets no more than this many pairs of query and vector.
EXACT_PAIRS = 1_000_000_000
Row = list[object]
Curves = dict[str, list[tuple[float, float]]]
HEADERS = {
    "Queries per CPU second": [
        "Set",
        "Asked",
        "Best peer",
        "Its speed",
        "nimbl",
        "Ratio",
        "AVX2",
        "Portable",
        "One at a time",
    ],
    "Recall delivered": ["Set", *(f"k = {k}: 0.90, 0.95, 0.99" for k in (1, 10, 100))],
    "Exact search": ["Set", "faiss `Flat`", "nimbl", "Ratio", "Equal ids"],
    "Building on one core, and size": [
        "Set",
        "faiss `HNSW16`, s",
        "nimbl, s",
        "A tenth of the set, s",
        "Beyond the `f32` vectors",
    ],
}


@dataclass(frozen=True)
class Ours:
    index: Path
    queries: Path
    truth: peers.Ids

    def search(self, effort: object, k: int = peers.K, batch: int = 1 << 30, *instructions: str) -> tuple[float, float]:
        """The recall and the speed."""
        ids = self.index.with_name("ids.npy")
        command = [
            STOPWATCH,
            "search",
            self.index,
            self.queries,
            k,
            effort,
            batch,
            ids,
            *instructions,
        ]
        speed = json.loads(output_of(command))["speed"]
        return peers.recall(np.load(ids), self.truth), speed


def run(data: Path, only: list[str]) -> None:
    tables: dict[str, list[Row]] = defaultdict(list)
    curves = {}
    for name in only or vector_sets.SETS:
        with tempfile.TemporaryDirectory() as scratch:
            curves[name], rows = measure_set(name, *vector_sets.paths(data, name), Path(scratch))
        for title, new in zip(HEADERS, rows, strict=True):
            tables[title] += new
    for title, header in HEADERS.items():
        table(title, header, tables[title])
    plot(curves, (data if only else FIGURES) / "recall-speed.svg")


def measure_set(name: str, base_file: Path, query_file: Path, scratch: Path) -> tuple[Curves, list[list[Row]]]:
    base, queries = np.load(base_file), np.load(query_file)
    np.save(scratch / "tenth.npy", base[: len(base) // 10])
    builds = [
        once([NIMBL, "index", file, "-o", scratch / "index", "--workers", 1]).cpu
        for file in (scratch / "tenth.npy", base_file)
    ]
    flat, truth_file = peers.exact_search(base), query_file.with_name(f"{name}.truth.npy")
    if not truth_file.exists():
        np.save(truth_file, flat(queries, 100))
    ours = Ours(scratch / "index", query_file, np.load(truth_file))

    trials: list[peers.Trial] = []
    seconds = {}
    for builder in peers.BUILDERS:
        start = time.process_time()
        peer = builder(base)
        seconds[builder] = time.process_time() - start
        trials += peers.sweep(peer, queries, ours.truth, 0.995)
    curves: Curves = defaultdict(list)
    for result in trials:
        curves[result.peer.name.replace("`", "")].append((result.recall, result.speed))
    curves["nimbl"] = [ours.search(wanted) for wanted in (0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995)]

    label = f"`{name}`"
    delivered = [", ".join(f"{ours.search(wanted, k)[0]:.3f}" for wanted in RECALLS) for k in (1, 10, 100)]
    beyond = f"{ours.index.stat().st_size / base.nbytes - 1:+.0%}"
    return curves, [
        [[label, *race(ours, trials, wanted, queries)] for wanted in RECALLS],
        [[label, *delivered]],
        [[label, *exact_race(ours, base, queries[: EXACT_PAIRS // len(base)], scratch)]],
        [[label, seconds[peers.graph], builds[1], builds[0], beyond]],
    ]


def race(ours: Ours, trials: list[peers.Trial], wanted: float, queries: peers.Matrix) -> Row:
    finalists = peers.fastest(trials, wanted, queries, ours.truth)
    rounds = [
        [
            ours.search(wanted)[1],
            *(peers.trial(f.peer, f.probes, f.rerank, queries, ours.truth).speed for f in finalists),
        ]
        for _ in range(ROUNDS)
    ]
    own, *theirs = (median(speeds) for speeds in zip(*rounds, strict=True))
    best = max(range(len(finalists)), key=lambda place: theirs[place])
    kernels = [
        ours.search(wanted, peers.K, 1 << 30, family)[1] if family in ("portable", *peers.CPU_FLAGS.split()) else ""
        for family in ("avx2", "portable")
    ]
    return [
        f"{wanted:.2f}",
        finalists[best].peer.name,
        theirs[best],
        own,
        own / theirs[best],
        *kernels,
        ours.search(wanted, batch=1)[1],
    ]


def exact_race(ours: Ours, base: peers.Matrix, queries: peers.Matrix, scratch: Path) -> Row:
    np.save(scratch / "some.npy", queries)
    flat, start = peers.exact_search(base), time.process_time()
    found = flat(queries, peers.K)
    theirs = len(queries) / (time.process_time() - start)
    equal, own = Ours(ours.index, scratch / "some.npy", found).search("exact")
    return [theirs, own, own / theirs, f"{equal:.3%}"]


def plot(curves: dict[str, Curves], path: Path) -> None:
    import matplotlib.pyplot as pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "nimbl"})
    rows = (len(curves) + 1) // 2
    figure, axes = pyplot.subplots(rows, 2, figsize=(10, 3.6 * rows), squeeze=False, layout="constrained")
    for axis, (name, by_library) in zip(axes.flat, curves.items(), strict=False):
        for library, points in by_library.items():
            front = [(r, s) for r, s in sorted(points) if r >= 0.8 and not any(r2 >= r and s2 > s for r2, s2 in points)]
            axis.plot(
                [r for r, _ in front],
                [s for _, s in front],
                ".-",
                label=library,
                color="black" if library == "nimbl" else None,
            )
        axis.set(title=name, xlabel="recall@10", ylabel="queries per CPU second", yscale="log")
        axis.grid(alpha=0.3, which="both")
        axis.legend(fontsize=7, loc="lower left")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, metadata={"Date": None})
