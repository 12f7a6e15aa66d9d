"""The scikit-learn classifier."""

import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._answers import Answers, Predictor, Wanted
from ._arguments import at_least, in_column_order, is_whole
from ._labels import Fitted, Targets
from ._native import LEARNING_DEFAULTS
from ._table import Table, table_of

Columns: TypeAlias = Sequence[int | str] | Literal["all"] | None
TUNED = ("k", "metric", "weighting", "decay", "min_frequency")


class Evaluation(NamedTuple):
    """The outcome of leave-one-out."""

    accuracy: float
    macro_f_score: float
    predictions: NDArray[Any]


class Round(NamedTuple):
    """One round of tuning."""

    training_rows: int
    test_rows: int
    #: Each setting with its score, the best first.
    scores: list[tuple[dict[str, Any], float]]


def _keeps_instances(classifier: "Classifier") -> bool:
    if str(classifier.algorithm).lower() in ("igtree", "ib2"):
        raise AttributeError(f"{classifier.algorithm} keeps only some of its instances; fit it again on all the data")
    return True


class Classifier(Predictor, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Exact k-NN over strings, categories and numbers, with TiMBL's algorithms and defaults.

    Columns go by name, or by position from 0.

    Parameters
    ----------
    k : how many of the nearest *distances* vote. All instances at one distance count together.
    algorithm : "ib1", "igtree", "tribl", "tribl2" or "ib2".
    metric : "overlap", "mvdm", "jeffrey", "jensen-shannon", "edit" or "dice" for the symbolic columns;
        or "numeric", "euclidean", "cosine" or "dot-product" for all.
    weighting : "gain-ratio", "info-gain", "chi-squared", "shared-variance", "standard-deviation", "none",
        or a weight for each column.
    decay : "none", "inverse", "linear" or "exponential[:ALPHA[:BETA]]".
    feature_metrics : another metric for some columns, as in ``{"word": "edit", "id": "ignore"}``.
    numeric, symbolic : columns, or "all", that have this type whatever they hold.
    decimal : "point" or "comma", for strings of numbers or amounts that do not show it.
    date_order : "day-first", "month-first" or "year-first", for strings such as "01/02/2024" that do not show it.
    fold_case : whether values that differ only in letter case are equal.
    min_frequency : under "mvdm" and its kin, rarer values are compared by overlap.
    exact_match : whether an identical instance decides alone, whatever k is.
    tribl_depth : under "tribl", how many features must match before k-NN takes over.
    bootstrap : under "ib2", how many of the first rows are stored untested.
    node_counts : under "igtree", whether nodes keep the counts that probabilities need.
    bins : into how many bins a numeric column is cut to find its weight.
    feature_order : as the command's option, but a list such as "3,1,2" takes only the numbers of features, from 1.
    feature_limit, diversify : as the command's options of these names.
    tie_seed : breaks the ties that remain at random, rather than by class frequency.
    segments : the number of separate tries, for DIMBL.
    pattern : "mumbl" divides the queries among the threads, and "dimbl" the training set.
    n_jobs : the number of threads; -1 for one per core.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ : as usual in scikit-learn.
    feature_weights_ : the weight of each column in the distance.
    feature_importances_ : those weights, scaled to a sum of 1.
    best_params_, best_score_, rounds_ : set by `tune`.
    """

    _fitted: Fitted
    # Pickles of 0.1.0 lack these.
    decimal: str | None = None
    date_order: str | None = None

    def __init__(
        self,
        k: int = LEARNING_DEFAULTS["k"],
        *,
        algorithm: str = LEARNING_DEFAULTS["algorithm"],
        metric: str = LEARNING_DEFAULTS["metric"],
        weighting: str | Sequence[float] = LEARNING_DEFAULTS["weighting"],
        decay: str = LEARNING_DEFAULTS["decay"],
        feature_metrics: Mapping[Any, str] | None = None,
        numeric: Columns = None,
        symbolic: Columns = None,
        decimal: str | None = None,
        date_order: str | None = None,
        fold_case: bool = False,
        min_frequency: int = LEARNING_DEFAULTS["min_frequency"],
        exact_match: bool = LEARNING_DEFAULTS["exact_match"],
        tribl_depth: int = LEARNING_DEFAULTS["tribl_depth"],
        bootstrap: int = LEARNING_DEFAULTS["bootstrap"],
        node_counts: bool = LEARNING_DEFAULTS["node_counts"],
        bins: int = LEARNING_DEFAULTS["bins"],
        feature_order: str = LEARNING_DEFAULTS["feature_order"],
        feature_limit: int | None = LEARNING_DEFAULTS["feature_limit"],
        diversify: bool = LEARNING_DEFAULTS["diversify"],
        tie_seed: int | None = LEARNING_DEFAULTS["tie_seed"],
        segments: int = LEARNING_DEFAULTS["segments"],
        pattern: str = "mumbl",
        n_jobs: int | None = -1,
    ) -> None:
        self.k = k
        self.algorithm = algorithm
        self.metric = metric
        self.weighting = weighting
        self.decay = decay
        self.feature_metrics = feature_metrics
        self.numeric = numeric
        self.symbolic = symbolic
        self.decimal = decimal
        self.date_order = date_order
        self.fold_case = fold_case
        self.min_frequency = min_frequency
        self.exact_match = exact_match
        self.tribl_depth = tribl_depth
        self.bootstrap = bootstrap
        self.node_counts = node_counts
        self.bins = bins
        self.feature_order = feature_order
        self.feature_limit = feature_limit
        self.diversify = diversify
        self.tie_seed = tie_seed
        self.segments = segments
        self.pattern = pattern
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> "Classifier":
        """Learns from a list of rows, an array or a frame. If that fails, the classifier stays as it was."""
        targets = Targets(y)
        fitted = Fitted(self._training(X, targets).train(), targets.spellings)
        return self._lock.run(lambda: self._adopt(fitted))

    @available_if(_keeps_instances)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> "Classifier":
        """Adds instances, which may bring new classes. Any `classes` get a column in `predict_proba` in advance."""
        targets = Targets(y)
        declared = None if classes is None else Targets(classes)

        def change() -> "Classifier":
            if self.__sklearn_is_fitted__():
                return self._update(X, targets, declared, remove=False)
            fitted = Fitted(self._training(X, targets, stacklevel=4).train(), targets.spellings)
            fitted.declared = None if declared is None else declared.like(fitted.labels).labels
            return self._adopt(fitted)

        return self._lock.run(change)

    @available_if(_keeps_instances)  # type: ignore[untyped-decorator]
    def remove(self, X: Any, y: Any) -> "Classifier":
        """Takes out one occurrence for each row. If one is not stored, nothing changes.

        A value or a class that only these rows had is gone from the classifier, its file and its pickle.
        """
        targets = Targets(y)
        return self._lock.run(lambda: self._update(X, targets, None, remove=True))

    def pruned(self) -> "Classifier":
        """A new classifier: the IGTree of this one's instances."""
        fitted = self._snapshot()
        return self._around(Fitted(self._with_workers(fitted).pruned(), fitted.spellings, fitted.declared), self.n_jobs)

    def tune(
        self,
        X: Any,
        y: Any,
        grid: Mapping[str, Iterable[Any]] | None = None,
        *,
        objective: str = "accuracy",
        seed: int = 0,
    ) -> "Classifier":
        """Finds the best k, metric, weighting, decay and min_frequency, sets them, and fits.

        `grid` gives the values to try for some of these. `objective` is "accuracy" or "macro-f".
        """
        lists = _grid_of(grid)
        targets = Targets(y)
        training = self._training(X, targets)
        rounds = [
            Round(trained, tested, [({name: setting[name] for name in TUNED}, score) for setting, score in scores])
            for trained, tested, scores in training.tune(lists, {"objective": objective, "seed": seed})
        ]
        fitted = Fitted(training.train(), targets.spellings)
        self._lock.run(lambda: self._adopt(fitted))
        self.rounds_ = rounds
        self.best_params_, self.best_score_ = rounds[-1].scores[0]
        self.set_params(**self.best_params_)
        return self

    def leave_one_out(self, X: Any, y: Any) -> Evaluation:
        """Classifies each row by all the others, with this classifier's parameters. It need not be fitted."""
        targets = Targets(y)
        model, winners, accuracy, macro_f_score = self._training(X, targets).leave_one_out()
        return Evaluation(accuracy, macro_f_score, Fitted(model, targets.spellings).labels[winners])

    @overload
    def predict_one(self, row: Iterable[Any], top: None = None) -> Any: ...
    @overload
    def predict_one(self, row: Iterable[Any], top: int) -> list[tuple[Any, float]]: ...
    def predict_one(self, row: Iterable[Any], top: int | None = None) -> Any:
        """The class of one row of values in column order, on the calling thread and without scikit-learn's checks.

        With `top`, at most that many of the classes that got a vote, each with its probability, the likeliest first.
        """
        fitted = self.__dict__.get("_fitted") or self._snapshot()
        if top is not None and (type(top) is not int or not 1 <= top <= sys.maxsize):
            top = at_least(1, "top", top)
        if type(row) is not list and type(row) is not tuple:
            if len(getattr(row, "shape", ())) == 2:
                return self._predict_only_row(fitted, row, top)
            if hasattr(row, "iloc"):
                row = in_column_order(row, fitted.model.feature_names())
        if top is None:
            return fitted.objects[fitted.model.answer_one(row, 0, self)[0][0]]
        return [(fitted.objects[number], share) for number, share in fitted.model.answer_one(row, top, self)]

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file, which the `nimbl` command reads too."""
        self._snapshot().model.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str], *, n_jobs: int | None = -1) -> "Classifier":
        """Maps a model file, whose pages all processes then share, and verifies it."""
        return cls._around(Fitted(_native.Model.open(path, True)[0], {}), n_jobs)

    @property
    def classes_(self) -> NDArray[Any]:
        return self._snapshot().classes

    @property
    def feature_weights_(self) -> NDArray[np.float64]:
        return np.array(self._snapshot().model.weights())

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        weights = self.feature_weights_
        return weights / (float(weights.sum()) or 1.0)

    @property
    def _lock(self) -> _native.Lock:
        """Held while `_fitted` is replaced. It is made on first use, since copies and pickles come without one."""
        lock: _native.Lock = self.__dict__.setdefault("_own_lock", _native.Lock())
        return lock

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_own_lock", None)
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    @classmethod
    def _around(cls, fitted: Fitted, n_jobs: int | None) -> "Classifier":
        """The estimator whose parameters would train this model."""
        numeric = [column for column, is_numeric in enumerate(fitted.model.numeric) if is_numeric]
        parameters = {**fitted.model.parameters(), "numeric": numeric or None, "symbolic": "all", "n_jobs": n_jobs}
        return cls(**parameters)._adopt(fitted)

    def _adopt(self, fitted: Fitted) -> "Classifier":
        for stale in ("feature_names_in_", "rounds_", "best_params_", "best_score_"):
            self.__dict__.pop(stale, None)
        if names := fitted.model.feature_names():
            self.feature_names_in_ = np.array(names, dtype=object)
        self.n_features_in_ = len(fitted.model.numeric)
        self._fitted = fitted
        return self

    def _training(self, X: Any, targets: Targets, stacklevel: int = 3) -> _native.Training:
        table = table_of(X)
        names = table.names
        types = dict.fromkeys(table.categories, False)
        # A list of columns overrides "all".
        choices = sorted([(self.numeric, True), (self.symbolic, False)], key=lambda pair: not _is_all(pair[0]))
        for columns, is_numeric in choices:
            types.update(dict.fromkeys(_positions(columns, names, table.width), is_numeric))
        exceptions = _dict_of("feature_metrics", self.feature_metrics)
        excepted = _positions(list(exceptions), names, table.width)
        is_series = hasattr(self.weighting, "iloc") and np.ndim(self.weighting) == 1
        parameters = {
            **self.get_params(deep=False),
            "feature_metrics": dict(zip(excepted, exceptions.values(), strict=True)),
            "weighting": in_column_order(self.weighting, names) if is_series else self.weighting,
            "types": types,
            "decimal": "point" if self.decimal is None and not table.is_frame else self.decimal,
            "feature_names": names,
            "class_name": (targets.name or "class") if names else "",
            "class_type": targets.type,
        }
        training = _native.Training(table, targets.table(), parameters)
        for warning in training.warnings:
            warnings.warn(warning, stacklevel=stacklevel)
        return training

    def _update(self, X: Any, targets: Targets, declared: Targets | None, *, remove: bool) -> "Classifier":
        """The caller holds the lock."""
        old = self._snapshot()
        labels = None if declared is None else declared.like(old.labels).labels
        table = self._queries(X)
        classes = targets.like(old.labels).table()
        model = self._with_workers(old).updated(table, classes, self._reading(table.is_frame), remove)
        self._fitted = old.after(model, targets, labels)
        return self

    def _snapshot(self) -> Fitted:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._fitted

    def _with_workers(self, fitted: Fitted) -> _native.Model:
        return fitted.with_workers(self.n_jobs, self.pattern)

    def _queries(self, X: Any) -> Table:
        """The engine matches the columns by name, if both they and the model's have names."""
        table = table_of(X)
        if table.width != self.n_features_in_ and not (table.names and hasattr(self, "feature_names_in_")):
            name = type(self).__name__
            raise ValueError(
                f"X has {table.width} features, but {name} is expecting {self.n_features_in_} features as input."
            )
        return table

    def _reading(self, is_frame: bool) -> dict[str, Any]:
        """How strings write numbers and dates."""
        return {"decimal": self.decimal, "date_order": self.date_order, "is_frame": is_frame}

    def _predict_only_row(self, fitted: Fitted, X: Any, top: int | None) -> Any:
        """`predict_one` for a frame or a matrix."""
        if X.shape[0] != 1:
            raise ValueError(f"predict_one takes one row, but got {X.shape[0]}; use predict for several")
        answers = self._answer(fitted, X, Wanted(top=top or 0))
        if top is None:
            return fitted.objects[answers.winners[0]]
        pairs = zip(answers.classes.tolist(), answers.shares.tolist(), strict=True)
        return [(fitted.objects[number], share) for number, share in pairs if share > 0]

    def _answer(self, fitted: Fitted, X: Any, wanted: Wanted) -> Answers:
        table = self._queries(X)
        return Answers(*self._with_workers(fitted).answer(table, self._reading(table.is_frame), wanted))


def _dict_of(name: str, mapping: Any) -> dict[Any, Any]:
    if mapping is not None and not hasattr(mapping, "keys"):
        raise ValueError(f"{name} cannot be {mapping!r}; give a dict")
    return {} if mapping is None else dict(mapping)


def _grid_of(grid: Any) -> dict[str, list[Any]]:
    lists = {}
    for name, values in _dict_of("grid", grid).items():
        if name not in TUNED:
            raise ValueError(f"{name!r} is not tuned; the grid takes {', '.join(TUNED)}")
        lists[name] = _listed(values)
        if not lists[name]:
            raise ValueError(f"the grid has no value for {name!r}; give at least one, or leave it out")
    return lists


def _listed(values: Any) -> list[Any]:
    """Several values, or one alone. A dict counts as one, so that it is refused rather than read as its keys."""
    is_single = np.isscalar(values) or isinstance(values, Mapping) or not np.iterable(values)
    return [values] if is_single else list(values)


def _is_all(columns: Any) -> bool:
    return isinstance(columns, str) and columns == "all"


def _positions(columns: Any, names: list[str], width: int) -> list[int]:
    if columns is None or _is_all(columns):
        return [] if columns is None else list(range(width))
    places = {name: place for place, name in enumerate(names)}
    positions = []
    for column in _listed(columns):
        if isinstance(column, str) and column in places:
            positions.append(places[column])
        elif is_whole(column) and -width <= int(column) < width:
            positions.append(int(column) % width)
        else:
            raise ValueError(f"there is no column {column!r}; use a frame's name, or a position from 0 to {width - 1}")
    return positions
