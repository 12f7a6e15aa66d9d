"""The vector libraries that nimbl is measured against, each on one thread and tuned to the data."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# These must be set before the libraries load. faiss's OpenBLAS takes recent processors for very old ones unless told.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_L2_SIZE", None)
CPU_FLAGS = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
if "avx2" in CPU_FLAGS:
    os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512vl" in CPU_FLAGS else "Haswell"

import faiss  # noqa: E402
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

Matrix = NDArray[np.float32]
Ids = NDArray[np.int64]
K = 10
TUNING_QUERIES = 1000


def recall(found: Ids, truth: Ids) -> float:
    k = found.shape[1]
    return float((found[:, :, None] == truth[: len(found), None, :k]).any(axis=1).mean())


def exact_search(base: Matrix) -> Callable[[Matrix, int], Ids]:
    index = faiss.IndexFlatL2(base.shape[1])
    index.add(base)
    return lambda queries, k: np.asarray(index.search(queries, k)[1])


@dataclass(frozen=True)
class Peer:
    """`search` takes the queries, the probes (or the beam) and the number of rows to re-rank."""

    name: str
    search: Callable[[Matrix, int, int], Ids]
    most_probes: int
    reranks: tuple[int, ...]


@dataclass(frozen=True)
class Trial:
    peer: Peer
    probes: int
    rerank: int
    recall: float
    speed: float


def reduced_dimensions(base: Matrix) -> int | None:
    """The multiple of 32 that keeps 92% of the variance, if it halves the vectors."""
    variances = np.linalg.eigvalsh(np.cov(base[:20_000].T))[::-1]
    kept = 32 * (int((np.cumsum(variances) < 0.92 * variances.sum()).sum()) // 32 + 1)
    return kept if 2 * kept <= base.shape[1] else None


def cells(base: Matrix) -> int:
    return int(2 * len(base) ** 0.5)


def inverted_file(base: Matrix) -> Peer:
    kept, lists = reduced_dimensions(base), cells(base)
    recipe = f"PCA{kept},IVF{lists},SQ8,RFlat" if kept else f"IVF{lists},PQ{base.shape[1] // 2}x4fs,RFlat"
    index = faiss.index_factory(base.shape[1], recipe)
    index.train(base[: 64 * lists])
    index.add(base)

    def search(queries: Matrix, probes: int, rerank: int) -> Ids:
        faiss.extract_index_ivf(index).nprobe = probes
        faiss.ParameterSpace().set_index_parameter(index, "k_factor_rf", rerank / K)
        return np.asarray(index.search(queries, K)[1])

    return Peer(f"faiss `{recipe}`", search, lists, (20, 30, 50, 100))


def graph(base: Matrix) -> Peer:
    index = faiss.IndexHNSWFlat(base.shape[1], 16)
    index.hnsw.efConstruction = 100
    index.add(base)

    def search(queries: Matrix, beam: int, _: int) -> Ids:
        index.hnsw.efSearch = beam
        return np.asarray(index.search(queries, K)[1])

    return Peer("faiss `HNSW16`", search, 1024, (0,))


def scann_tree(base: Matrix) -> Peer:
    import scann

    builder = scann.scann_ops_pybind.builder(base, K, "squared_l2").set_n_training_threads(1)
    index = builder.tree(cells(base), 1, quantize_centroids=True).score_ah(2).reorder(100).build()

    def search(queries: Matrix, probes: int, rerank: int) -> Ids:
        return np.asarray(index.search_batched(queries, K, rerank, probes)[0], np.int64)

    return Peer("ScaNN", search, cells(base), (20, 30, 50, 100))


def low_rank(base: Matrix) -> Peer:
    import lorann

    dimensions = max(64, reduced_dimensions(base) or base.shape[1] // 32 * 32)
    index = lorann.LorannIndex(base, cells(base), dimensions, quantization_bits=4, distance=lorann.L2)
    index.build(n_threads=1)

    def search(queries: Matrix, probes: int, rerank: int) -> Ids:
        return np.asarray(index.search(queries, K, probes, rerank, n_threads=1), np.int64)

    return Peer("LoRANN", search, cells(base), (16, 22, 30, 50, 100, 200, 400))


BUILDERS = (inverted_file, low_rank, scann_tree, graph)


def trial(peer: Peer, probes: int, rerank: int, queries: Matrix, truth: Ids) -> Trial:
    start = time.process_time()
    found = peer.search(queries, probes, rerank)
    speed = len(queries) / (time.process_time() - start)
    return Trial(peer, probes, rerank, recall(found, truth), speed)


def sweep(peer: Peer, queries: Matrix, truth: Ids, top: float) -> Iterator[Trial]:
    """Raises the probes by steps of 15% for each number re-ranked, until the recall passes `top` or stops rising."""
    for rerank in peer.reranks:
        probes, history = 2, [-1.0] * 4
        while probes <= peer.most_probes and history[-1] < top and (history[-1] - history[-4] > 0.002 or probes < 16):
            result = trial(peer, probes, rerank, queries[:TUNING_QUERIES], truth)
            yield result
            history.append(result.recall)
            probes = max(probes + 1, round(probes * 1.15))


def fastest(trials: list[Trial], wanted: float, queries: Matrix, truth: Ids) -> list[Trial]:
    """The three settings that did best on the sample, each moved to the fewest probes that serve all the queries."""
    by_setting: dict[tuple[str, int], Trial] = {}
    for result in sorted(trials, key=lambda result: -result.probes):
        if result.recall >= wanted:
            by_setting[result.peer.name, result.rerank] = result

    def settle(result: Trial) -> Trial:
        def at(probes: int) -> Trial:
            return trial(result.peer, probes, result.rerank, queries, truth)

        step, best = max(1, result.probes // 16), at(result.probes)
        while best.recall >= wanted and best.probes > step and (lower := at(best.probes - step)).recall >= wanted:
            best = lower
        while best.recall < wanted and best.probes < min(2 * result.probes, result.peer.most_probes):
            best = at(best.probes + step)
        return best

    settled = map(settle, sorted(by_setting.values(), key=lambda result: -result.speed)[:3])
    return [result for result in settled if result.recall >= wanted]
