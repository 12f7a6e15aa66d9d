"""Labels of any type, which the engine knows as text."""

import unicodedata
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _native
from ._table import Table, block_of


class Targets:
    """The label of each row."""

    def __init__(self, y: Any) -> None:
        if y is None:
            raise ValueError("Classifier requires y to be passed, but the target y is None")
        listed, name = isinstance(y, list | tuple), getattr(y, "name", None)
        # Strings are left as the objects that they are, which saves copying them twice.
        labels = np.asarray(y, dtype=object if listed and y and isinstance(y[0], str) else None)
        self.name = name if isinstance(name, str) else None
        if labels.dtype.kind == "U" and listed:
            # NumPy would turn a NaN among strings into "nan".
            _distinct_strings(np.array(y, dtype=object).ravel())
        self.labels: NDArray[Any] = column_or_1d(labels, warn=True) if labels.ndim != 1 else labels
        #: The labels that the engine, which stores Unicode's composed form, spells otherwise.
        self.spellings: dict[str, str] = {}
        if self.labels.dtype.kind in "UOT":
            composed = ((unicodedata.normalize("NFC", label), label) for label in _distinct_strings(self.labels))
            self.spellings = {stored: label for stored, label in sorted(composed) if stored != label}
        else:
            assert_all_finite(self.labels, input_name="y")
            # Repeated, since scikit-learn warns of many classes among few rows, which is usual here.
            check_classification_targets(np.unique(self.labels).repeat(3))

    @property
    def type(self) -> str:
        return "" if self.labels.dtype.kind in "UOT" else str(self.labels.dtype.name)

    def table(self) -> Table:
        return Table(1, blocks=[block_of(self.labels[:, None])] if len(self.labels) else [])

    def table_like(self, known: NDArray[Any]) -> Table:
        """The labels in the type of those that a model has, if that changes none of them."""
        if bool(self.type) == (known.dtype != object):
            converted = self.labels.astype(known.dtype)
            if np.array_equal(converted, self.labels):
                return Targets(converted).table()
        raise ValueError(f"the labels do not fit the classifier's type, {known.dtype}; convert them, or fit again")


def _distinct_strings(labels: NDArray[Any]) -> set[str]:
    distinct = set(labels.tolist())
    for label in distinct:
        if not isinstance(label, str):
            raise ValueError(
                f"Unknown label type: y holds {label!r} as an object; "
                "give only strings, or an array of whole numbers, with none missing"
            )
    return distinct


class Fitted:
    """A model with its classes. An estimator replaces it in one step, so other threads never see half a change."""

    def __init__(self, model: _native.Model, spellings: dict[str, str], declared: NDArray[Any] | None = None) -> None:
        self.model, self.spellings, self.declared = model, spellings, declared
        texts, dtype = model.labels(), model.class_type()
        #: The labels in the engine's order.
        self.labels: NDArray[Any] = np.array([spellings.get(text, text) for text in texts], dtype=object)
        if dtype:
            self.labels = self.labels == "True" if dtype == "bool" else np.array(texts).astype(dtype)
        self.objects: list[Any] = self.labels.tolist()
        self._staffed: dict[tuple[int | None, str], _native.Model] = {}

    @cached_property
    def classes(self) -> NDArray[Any]:
        """Sorted only on demand, since that costs more than a small update."""
        return np.unique(self.labels if self.declared is None else np.concatenate([self.labels, self.declared]))

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        """The place of each label among the classes."""
        return np.searchsorted(self.classes, self.labels)

    def staffed(self, n_jobs: int | None, pattern: str) -> _native.Model:
        """The model with these actors, which are kept for the next call."""
        if (model := self._staffed.get((n_jobs, pattern))) is None:
            model = self.model.with_workers({"n_jobs": n_jobs, "pattern": pattern})
            self._staffed = {(n_jobs, pattern): model}
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, (self.model, self.spellings, self.declared)
