"""Figures 3 to 8: clusters whose scales differ by a factor of 25 and more."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

import plots
from . import ours, sets
from .clusterers import error, k_means, multipliers, njw
from .sets import Floats, Ints
from measure import FIGURES, table

# The paper's values of 1/σ².
NJW_SHARPNESS = (19.9, 2.79)
SVC_SHARPNESS = 0.5612
COLOURS = np.array(["#0072b2", "#d55e00", "#009e73", "#cc79a7"])


def three_by_njw(sharpness: float, points: Floats, seed: int) -> Ints:
    return njw(euclidean_distances(points, squared=True), sharpness, 3, seed)


# Each with its number of seeds.
CLUSTERERS: dict[str, tuple[Callable[[Floats, int], Ints], int]] = {
    "K-means": (lambda points, seed: k_means(points, 3, seed), 10),
    **{f"NJW, 1/σ² = {sharpness}": (partial(three_by_njw, sharpness), 10) for sharpness in NJW_SHARPNESS},
    "TSK, K not given": (lambda points, seed: ours.tsk(points, seed)[0], 300),
}


def run(_: Path) -> None:
    table("The skewed set", ["Clusterer", "Mean error, %", "Seeds without an error"], map(row, CLUSTERERS))
    points, classes = sets.skewed(0)
    axes = plots.panels(2, len(CLUSTERERS), height=2.5)
    for column, (name, (cluster, _seeds)) in zip(axes.T, CLUSTERERS.items(), strict=True):
        labels = cluster(points, 0)
        draw(column, points, COLOURS[labels % len(COLOURS)], f"{name}\n{error(labels, classes):.0f}% wrong")
    plots.save(axes, FIGURES / "skewed-clusters.svg")

    plain = np.flatnonzero(multipliers(np.exp(-SVC_SHARPNESS * euclidean_distances(points, squared=True))))
    supports = {f"Plain SVC, 1/σ² = {SVC_SHARPNESS}": plain, "Self-tuning SVC": ours.tsk(points, 0)[1]}
    axes = plots.panels(1, 4, height=2.8)
    for pair, (name, rows) in zip(axes.reshape(2, 2), supports.items(), strict=True):
        colours = np.where(np.isin(np.arange(len(points)), rows), COLOURS[1], "#bbbbbb")
        draw(pair, points, colours, f"{name}\n{len(rows)} support vectors")
        pair[1].set_title(f"The centre, enlarged\n{(classes[rows] < 2).sum()} of them", fontsize=9)
    plots.save(axes, FIGURES / "skewed-support-vectors.svg")


def row(name: str) -> list[object]:
    cluster, seeds = CLUSTERERS[name]
    samples = map(sets.skewed, range(seeds))
    errors = [error(cluster(points, seed), classes) for seed, (points, classes) in enumerate(samples)]
    return [name, f"{mean(errors):.1f}", f"{errors.count(0)} of {seeds}"]


def draw(pair: Any, points: Floats, colours: Any, title: str) -> None:
    """The whole set, and its centre."""
    for axis, reach, heading in zip(pair, (4, 0.1), (title, "The centre, enlarged"), strict=True):
        shown = np.abs(points).max(axis=1) < reach
        axis.scatter(*points[shown].T, c=colours[shown], s=9, linewidths=0)
        ticks = (-reach, 0, reach)
        axis.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=ticks, yticks=ticks, aspect="equal")
        axis.tick_params(labelsize=8)
        axis.set_title(heading, fontsize=9)
