"""The scikit-learn clusterer."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from . import _native
from ._native import INDEX_DEFAULTS
from ._vectors import prepare, unmasked


class TSK(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Spectral clustering through a few representatives, for dense or sparse vectors.

    Parameters
    ----------
    n_clusters : the number of clusters. By default it is found, from 2 to 20.
    distance : "euclidean" or "cosine".
    standardise : gives each column a mean of 0 and a deviation of 1. NaN then stands for the column's mean.
    tf_idf : reads sparse rows as word counts.
    representatives : "support-vectors" or "random".
    random_state : drives every random choice.
    n_jobs : the number of threads; -1 for one per core.

    Attributes
    ----------
    labels_ : the cluster of each row, numbered in order of first appearance.
    n_clusters_ : their number.
    representative_indices_ : the rows that represent the data.
    """

    def __init__(
        self,
        n_clusters: int | None = INDEX_DEFAULTS["n_clusters"],
        *,
        distance: str = INDEX_DEFAULTS["distance"],
        standardise: bool = INDEX_DEFAULTS["standardise"],
        tf_idf: bool = INDEX_DEFAULTS["tf_idf"],
        representatives: str = INDEX_DEFAULTS["representatives"],
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.standardise = standardise
        self.tf_idf = tf_idf
        self.representatives = representatives
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "TSK":
        """Clusters the rows of `X`."""
        finite = "allow-nan" if self.standardise else True
        X = validate_data(self, unmasked(X), accept_sparse="csr", ensure_all_finite=finite)
        state = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        fixed = {"seed": seed, "pattern": "mumbl"}
        labels, representatives = _native.cluster(prepare(X), self.get_params() | fixed)
        self.labels_ = labels.astype(np.int64)
        self.n_clusters_ = int(labels.max()) + 1
        self.representative_indices_ = representatives.astype(np.int64)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self.standardise
        tags.input_tags.allow_nan = bool(self.standardise)
        return tags
