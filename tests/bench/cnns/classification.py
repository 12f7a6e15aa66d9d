"""Table III: the accuracy of CNNSk beside exact kNN and other classifiers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from . import ours, sets
from .sets import Floats, Ints
from measure import table

SPLITS = range(20)
CHOICES = (1, 3, 5, 9, 15, 31, 63, 127)
# The paper's kNN, SVM and CNNSk.
PAPER = {
    "waveform": "75.1 / 83.4 / 85.7",
    "musk1": "88.4 / 93.6 / 97.0",
    "musk2": "62.8 / 68.5 / 72.0",
    "breast-prognostic": "70.2 / 76.8 / 77.2",
    "breast-diagnostic": "93.1 / 96.8 / 98.2",
}
RIVALS = {
    "Majority": DummyClassifier(),
    "Tree": DecisionTreeClassifier(criterion="entropy", random_state=0),
    "SVM, C = 1": SVC(),
    "SVM, C = 10": SVC(C=10),
}


def run(data: Path) -> None:
    def by_row(name: str) -> list[str]:
        features, classes = sets.uci(data, name)
        splits = (sets.split(len(classes), seed) for seed in SPLITS)
        return [f"`{name}`", PAPER[name], *accuracies(features, classes, splits)]

    def by_molecule(name: str) -> list[str]:
        features, classes = sets.uci(data, name)
        folds = GroupKFold(10, shuffle=True, random_state=0).split(features, groups=sets.molecules(data, name))
        return [f"`{name}` by molecule", "", *accuracies(features, classes, folds)]

    header = ["Set", "Paper: kNN / SVM / CNNSk", *RIVALS, "Exact kNN", "CNNSk", "Scanned"]
    table("Table III: accuracy, %", header, [*map(by_row, PAPER), *map(by_molecule, ("musk1", "musk2"))])


def accuracies(features: Floats, classes: Ints, splits: Iterable[tuple[Ints, Ints]]) -> list[str]:
    scores, scanned = [], []
    for seed, (training, test) in enumerate(splits):
        points = sets.standardised(features, features[training])
        stored, known, queries = points[training], classes[training], points[test]
        labels, share = ours.cnnsk(stored, known, queries, seed)
        answers = [rival.fit(stored, known).predict(queries) for rival in RIVALS.values()]
        answers += [exact_knn(stored, known, queries), labels]
        scores.append([100 * np.mean(answer == classes[test]) for answer in answers])
        scanned.append(share)
    return [*(f"{score:.1f}" for score in np.mean(scores, axis=0)), f"{np.mean(scanned):.0%}"]


def exact_knn(stored: Floats, classes: Ints, queries: Floats) -> Ints:
    """CNNSk's vote and its choice of k, over the true neighbours."""
    search = NearestNeighbors(n_neighbors=CHOICES[-1] + 1, algorithm="brute").fit(stored)

    def vote(distances: Floats, rows: Ints, k: int) -> Ints:
        ballots = np.eye(classes.max() + 1)[classes[rows[:, :k]]] / (distances[:, :k, None] + 1e-9)
        return np.asarray(ballots.sum(axis=1).argmax(axis=1))

    tried = np.random.default_rng(0).permutation(len(stored))[:1000]
    distances, rows = search.kneighbors(stored[tried])
    others = np.argsort(rows == tried[:, None], axis=1, kind="stable")
    distances, rows = np.take_along_axis(distances, others, 1), np.take_along_axis(rows, others, 1)
    k = max(reversed(CHOICES), key=lambda k: int((vote(distances, rows, k) == classes[tried]).sum()))
    distances, rows = search.kneighbors(queries)
    return vote(distances, rows, k)
