"""The calls that predict, written once for this machine and for a cluster."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import at_least
from ._labels import Fitted


class Neighbour(NamedTuple):
    """A stored vector."""

    #: A float for a number, `None` in an ignored column, and otherwise the value's text, as for a date.
    values: tuple[str | float | None, ...]
    #: Its instances of each class.
    counts: dict[Any, int]


class Slot(NamedTuple):
    """Everything that lies at one of the nearest distances."""

    distance: float
    #: The instances of each class, in listed vectors or not.
    counts: dict[Any, int]
    vectors: list[Neighbour]


class Wanted(NamedTuple):
    #: How many classes to give with their probabilities; `None` for all that got a vote.
    top: int | None = 0
    neighbours: int | None = None


class Answers(NamedTuple):
    """Classes go by the engine's numbers. Each row has `sizes[row]` of the `classes` and `shares`."""

    winners: NDArray[np.uint32]
    sizes: NDArray[np.uint32]
    classes: NDArray[np.uint32]
    shares: NDArray[np.float64]
    slots: list[Any]


class Predictor:
    def _snapshot(self) -> Fitted:
        raise NotImplementedError

    def _answer(self, fitted: Fitted, X: Any, wanted: Wanted) -> Answers:
        raise NotImplementedError

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        fitted = self._snapshot()
        return fitted.labels[self._answer(fitted, X, Wanted()).winners]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes, in the order of `classes_`. The predicted class is always the argmax."""
        fitted = self._snapshot()
        answers = self._answer(fitted, X, Wanted(top=None))
        matrix = np.zeros((len(answers.sizes), len(fitted.classes)))
        matrix[np.arange(len(matrix)).repeat(answers.sizes), fitted.positions[answers.classes]] = answers.shares
        return matrix

    def predict_top(self, X: Any, n: int = 5) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The `n` likeliest classes of each row and their probabilities, the predicted class first.

        If fewer got a vote, the most frequent of the others follow with probability 0.
        """
        fitted = self._snapshot()
        n = min(at_least(1, "n", n), len(fitted.labels))
        answers = self._answer(fitted, X, Wanted(top=n))
        return fitted.labels[answers.classes.reshape(-1, n)], answers.shares.reshape(-1, n)

    def neighbours(self, X: Any, limit: int = 500) -> list[list[Slot]]:
        """For each row the nearest distances: k, or one more after a tie. Each lists at most `limit` vectors."""
        fitted = self._snapshot()
        labels = fitted.objects
        numeric = fitted.model.numeric

        def counted(counts: list[tuple[int, int]]) -> dict[Any, int]:
            return {labels[number]: count for number, count in counts}

        def listed(values: list[str | None], counts: list[tuple[int, int]]) -> Neighbour:
            return Neighbour(tuple(map(_typed, values, numeric)), counted(counts))

        rows = self._answer(fitted, X, Wanted(neighbours=at_least(0, "limit", limit))).slots
        return [
            [Slot(distance, counted(counts), [listed(*each) for each in vectors]) for distance, counts, vectors in row]
            for row in rows
        ]


def _typed(value: str | None, numeric: bool) -> str | float | None:
    if value is None or not numeric:
        return value
    try:
        return float(value)
    except ValueError:
        return math.nan if value == "?" else value
