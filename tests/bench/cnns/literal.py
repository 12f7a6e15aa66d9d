"""The paper's literal rules for r, H and m beside nimbl's repairs, in one model of the method that can use either."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from . import clustering, neighbourhoods, sets
from .clusterers import error, k_means, multipliers
from .sets import Floats, Ints, Matrix
from measure import table

SEEDS = range(3)


@dataclass(frozen=True)
class Rules:
    """Which of the paper's rules are taken literally."""

    r_at_gap: bool = False
    dense_h: bool = False
    m_at_gap: bool = False


VARIANTS = {
    "Repaired": Rules(),
    "Literal r": Rules(r_at_gap=True),
    "Dense H": Rules(dense_h=True),
    "Literal m": Rules(m_at_gap=True),
    "Literal r, dense H": Rules(r_at_gap=True, dense_h=True),
    "All three": Rules(True, True, True),
}


def distances(points: Matrix, others: Matrix) -> Floats:
    """Squared, with the rounding error between equal rows taken off."""
    squared = euclidean_distances(points, others, squared=True)
    return np.where(squared < 1e-10, 0, squared)


def widths(squared: Floats, rules: Rules) -> Floats:
    """σ: the distance to the seventh neighbour, or to the last before the largest gap. Zeros are skipped."""
    rising = np.sqrt(np.sort(np.where(squared > 0, squared, np.nan), axis=1))
    ranks = np.nanargmax(np.diff(rising, axis=1), axis=1) if rules.r_at_gap else 6
    return np.asarray(rising[np.arange(len(rising)), ranks])


def kernel(squared: Floats, own: Floats, others: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum(squared / np.outer(own, others), 600)))


def embed(points: Matrix, training: Ints, rules: Rules, dimensions: int, seed: int) -> tuple[Floats, Ints]:
    """Every row's unit coordinates, and the rows that are representatives."""
    sample = np.random.default_rng(seed).permutation(training)[:2048]
    squared = distances(points[sample], points[sample])
    distinct = ~np.tril(squared == 0, -1).any(axis=1)
    sample, squared = sample[distinct], squared[np.ix_(distinct, distinct)]
    width = widths(squared, rules)
    weights = multipliers(kernel(squared, width, width))
    chosen = sample[np.argsort(-weights, kind="stable")[: min(512, max(int((weights > 0).sum()), len(sample) // 4))]]

    squared = distances(points, points[chosen])
    width = widths(squared, rules)
    h = kernel(squared, width, width[chosen])
    if not rules.dense_h:
        least = np.sort(h, axis=1)[:, -min(64, len(chosen)), None]
        h = np.where(h >= least, h - 0.999 * least, 0)
    scales = h[training].sum(axis=0) ** -0.5
    balanced = h[training] * scales / np.sqrt(h[training].sum(axis=1, keepdims=True))
    squares, axes = np.linalg.eigh(balanced.T @ balanced)
    values, axes = np.sqrt(squares[::-1].clip(1e-12)), axes[:, ::-1]
    m = int(np.diff(values).argmin()) + 1 if rules.m_at_gap else dimensions
    coordinates = h / h.max(axis=1, keepdims=True) @ (scales[:, None] * axes[:, :m] / np.sqrt(values[:m]))
    return normalize(coordinates), chosen


def tsk_error(points: Floats, classes: Ints, rules: Rules, seed: int) -> float:
    count = int(classes.max()) + 1
    embedded, chosen = embed(points, np.arange(len(points)), rules, count, seed)
    # One coordinate of unit length is a constant, which leaves a single cluster.
    labels = k_means(embedded[chosen], count if embedded.shape[1] > 1 else 1, seed)
    return error(labels[pairwise_distances_argmin(embedded, embedded[chosen])], classes)


def recall(articles: Matrix, rules: Rules) -> float:
    """Within the tenth of the rows that lies nearest in the embedding."""
    training, test = sets.split(articles.shape[0], 0)
    embedded = embed(articles, training, rules, 32, 0)[0]
    found = neighbourhoods.lowest(distances(embedded[test], embedded[training]), len(training) // 10)
    return neighbourhoods.recall(found, distances(articles[test], articles[training]))


def rows(data: Path) -> Iterator[list[str]]:
    problems = {"skewed": sets.skewed(0)}
    for name in clustering.PAPER:
        features, classes = sets.uci(data, name)
        problems[f"`{name}`"] = sets.standardised(features, features), classes
    for name, problem in problems.items():
        errors = (mean(tsk_error(*problem, rules, seed) for seed in SEEDS) for rules in VARIANTS.values())
        yield [f"Error on {name}, %", *(f"{value:.1f}" for value in errors)]
    for groups in ("1 2 7 8", "2 3 4"):
        articles = sets.newsgroups(data, groups)[0]
        yield [f"Recall on groups {groups}", *(f"{recall(articles, rules):.2f}" for rules in VARIANTS.values())]


def run(data: Path) -> None:
    table("The paper's literal rules", ["Measure", *VARIANTS], rows(data))
