"""Table II: the quality of the neighbourhoods that each index gives, on six subsets of 20 Newsgroups."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import euclidean_distances

from . import ours, sets
from .indexes import BASELINES
from .sets import Floats, Ints, Matrix
from measure import table

SPLITS = range(5)
RETURNED = 20
RECALL_AT = 10
# The paper's purity for the four baselines and CNNS, and its Af for CNNS.
PAPER = {
    "1 2 7 8": ("84.4 / 85.3 / 87.2 / 88.3 / 88.2", "0.89"),
    "6 7 8": ("83.2 / 82.8 / 83.4 / 84.0 / 84.0", "0.86"),
    "7 8 12 16 17": ("83.0 / 83.1 / 85.7 / 85.2 / 85.6", "0.84"),
    "2 3 4": ("64.8 / 63.7 / 66.0 / 66.8 / 69.2", "0.66"),
    "4 5 6": ("61.9 / 60.7 / 62.0 / 62.1 / 64.6", "0.53"),
    "12 13 14 15": ("69.0 / 65.0 / 69.1 / 70.6 / 72.4", "0.68"),
}
METHODS = [*BASELINES, "CNNS", "Exact 20", "Exact 1"]


def run(data: Path) -> None:
    purities, affinities = [], []
    for groups, (purity, affinity) in PAPER.items():
        articles, classes = sets.newsgroups(data, groups)
        trials = [trial(articles, classes, seed) for seed in SPLITS]
        mean = {key: np.mean([trial[key] for trial in trials]) for key in trials[0]}
        purities.append([groups, purity, *(f"{mean[f'{method} purity']:.1f}" for method in METHODS[:-1])])
        search = f"{mean['recall']:.2f}", f"{mean['scanned']:.0%}", f"{mean['bucket']:.0f}"
        affinities.append([groups, affinity, *(f"{mean[f'{method} Af']:.2f}" for method in METHODS), *search])
    table("Table II: purity, %", ["Groups", "Paper, in the same order", *METHODS[:-1]], purities)
    header = ["Groups", "Paper's CNNS", *METHODS, "Recall", "Scanned", "First bucket"]
    table("Table II: Af, and the search of CNNS", header, affinities)


def lowest(scores: Floats, count: int) -> Ints:
    return np.argpartition(scores, count, axis=1)[:, :count]


def recall(found: Ints, squared_distances: Floats) -> float:
    """The share of the true ten nearest that is among those found."""
    return float((lowest(squared_distances, RECALL_AT)[:, :, None] == found[:, None]).any(axis=2).mean())


def trial(articles: Matrix, classes: Ints, seed: int) -> dict[str, float]:
    training, test = sets.split(len(classes), seed)
    stored, queries = articles[training], articles[test]
    squared = euclidean_distances(queries, stored, squared=True)
    components = PCA(32, svd_solver="arpack", random_state=seed).fit(stored)
    reduced = components.transform(stored), components.transform(queries)
    # The nearest of a stored row is itself, at rank 0.
    reaches = np.partition(euclidean_distances(reduced[0][:500], reduced[0]), RETURNED, axis=1)[:, RETURNED]
    radius, random = float(np.median(reaches)), np.random.default_rng(seed)

    first, nearest, scanned = ours.cnns(stored, queries, RECALL_AT, seed)
    returned: dict[str, Iterable[Ints]] = {
        **{name: lowest(index(*reduced, radius, random), RETURNED) for name, index in BASELINES.items()},
        "CNNS": first,
        "Exact 20": lowest(squared, RETURNED),
        "Exact 1": lowest(squared, 1),
    }
    figures = {"recall": recall(nearest, squared), "scanned": scanned, "bucket": sum(map(len, first)) / len(first)}
    for method, answers in returned.items():
        qualities = [
            (100 * np.mean(classes[training[rows]] == own), np.exp(-distances[rows]).mean())
            for rows, own, distances in zip(answers, classes[test], squared, strict=True)
        ]
        figures[f"{method} purity"], figures[f"{method} Af"] = np.mean(qualities, axis=0)
    return figures
