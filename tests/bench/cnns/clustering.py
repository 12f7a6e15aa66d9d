"""Table I: the error of clustering six sets into as many clusters as they have classes."""

from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from . import ours, sets
from .clusterers import error, k_means, njw
from measure import table

SEEDS = range(10)
# The paper's K-means, NJW and TSK.
PAPER = {
    "breast-original": "3.81 / 3.22 / 3.17",
    "pima": "18.6 / 15.2 / 14.25",
    "vote": "7.92 / 4.43 / 4.28",
    "new-thyroid": "6.06 / 5.01 / 5.26",
    "heart-statlog": "7.23 / 6.5 / 6.42",
    "waveform": "3.51 / 2.82 / 3.07",
}


def run(data: Path) -> None:
    header = ["Set", "Paper: K-means / NJW / TSK", "K-means", "NJW", "TSK", "With labels", "Classes", "TSK finds"]
    table("Table I: clustering error, %", header, (row(data, name) for name in PAPER))


def row(data: Path, name: str) -> list[object]:
    features, classes = sets.uci(data, name)
    points, count = sets.standardised(features, features), int(classes.max()) + 1
    squared = euclidean_distances(points, squared=True)
    widths = np.median(squared) * 2.0 ** np.arange(-4, 2)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    learners = LogisticRegression(max_iter=1000), SVC(), RandomForestClassifier(50, random_state=0)
    errors = (
        mean(error(k_means(points, count, seed), classes) for seed in SEEDS),
        min(error(njw(squared, 1 / width, count, 0), classes) for width in widths),
        mean(error(ours.tsk(points, seed, count)[0], classes) for seed in SEEDS),
        min(100 * (1 - cross_val_score(learner, points, classes, cv=folds).mean()) for learner in learners),
    )
    return [f"`{name}`", PAPER[name], *(f"{value:.1f}" for value in errors), count, ours.tsk(points, 0)[0].max() + 1]
