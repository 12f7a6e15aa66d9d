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
        if isinstance(y, np.ma.MaskedArray) and y.mask.any():
            raise ValueError("some labels are masked; give a label for each row, or drop those rows")
        listed = isinstance(y, list | tuple)
        name = getattr(y, "name", None)
        # Strings are left as the objects that they are, which saves copying them twice.
        labels = np.asarray(y, dtype=object if listed and y and isinstance(y[0], str) else None)
        self.name = name if isinstance(name, str) else None
        if labels.dtype == object and not listed:
            labels = _unboxed(labels)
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
            if listed and labels.dtype.kind == "f" and labels.tolist() != np.array(y, dtype=object).tolist():
                raise ValueError("no one type of number holds all these labels exactly; give them as strings")
            # Repeated, since scikit-learn warns of many classes among few rows, which is usual here.
            check_classification_targets(np.unique(self.labels).repeat(3))

    @property
    def type(self) -> str:
        return "" if self.labels.dtype.kind in "UOT" else str(self.labels.dtype.name)

    def table(self) -> Table:
        blocks = [block_of(self.labels[:, None])] if len(self.labels) else []
        return Table(len(self.labels), 1, blocks, strings=[] if self.type else [0])

    def like(self, known: NDArray[Any]) -> "Targets":
        """The labels in the type of those that a model has, if that changes none of them."""
        if not len(self.labels):
            return Targets(known[:0])
        if bool(self.type) == (known.dtype != object):
            converted = self.labels.astype(known.dtype)
            if np.array_equal(converted, self.labels):
                return Targets(converted)
        raise ValueError(f"the labels do not fit the classifier's type, {known.dtype}; convert them, or fit again")


def _unboxed(labels: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers or booleans that came as objects, as pandas' nullable types give them, in a type of their own."""
    if not labels.size or isinstance(labels.flat[0], str):
        return labels
    kinds = set(map(type, labels.flat))
    if kinds not in ({int}, {bool}, {float}):
        return labels
    unboxed = np.array(labels.tolist())
    return unboxed if unboxed.tolist() == labels.tolist() else labels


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
        self.model = model
        self.declared = declared
        texts = model.labels()
        dtype = model.class_type()
        #: Only those of the model's classes, so that a removed label leaves no trace.
        self.spellings = {text: spellings[text] for text in texts if text in spellings} if spellings else {}
        #: The labels in the engine's order.
        self.labels: NDArray[Any] = np.array([spellings.get(text, text) for text in texts], dtype=object)
        if dtype:
            self.labels = self.labels == "True" if dtype == "bool" else np.array(texts).astype(dtype)
        self.objects: list[Any] = self.labels.tolist()
        self._with_workers: dict[tuple[int | None, str], _native.Model] = {}

    @cached_property
    def classes(self) -> NDArray[Any]:
        """Sorted only on demand, since that costs more than a small update."""
        return np.unique(self.labels if self.declared is None else np.concatenate([self.labels, self.declared]))

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        """The place of each label among the classes."""
        return np.searchsorted(self.classes, self.labels)

    def after(self, model: _native.Model, targets: Targets, declared: NDArray[Any] | None) -> "Fitted":
        """What goes with an update of the model. A class that lost its last instance is forgotten, even if declared."""
        spellings = self.spellings
        if targets.spellings:
            stored = set(self.model.labels())
            spellings = spellings | {text: label for text, label in targets.spellings.items() if text not in stored}
        updated = Fitted(model, spellings)
        if known := [labels for labels in (self.declared, declared) if labels is not None]:
            lost = set(self.objects).difference(updated.objects)
            labels = np.unique(np.concatenate(known))
            updated.declared = labels[[label not in lost for label in labels.tolist()]]
        return updated

    def with_workers(self, n_jobs: int | None, pattern: str) -> _native.Model:
        """The model with these actors, which are kept for the next call."""
        if (model := self._with_workers.get((n_jobs, pattern))) is None:
            model = self.model.with_workers({"n_jobs": n_jobs, "pattern": pattern})
            self._with_workers = {(n_jobs, pattern): model}
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, (self.model, self.spellings, self.declared)
