"""The clusterers that TSK is compared with, and the measure of them all."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

from .sets import Floats, Ints


def error(labels: Ints, classes: Ints) -> float:
    """The percentage that is wrong after the best one-to-one matching of clusters to classes."""
    counts = contingency_matrix(classes, labels)
    return float(100 * (1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / len(classes)))


def k_means(points: Floats, clusters: int, seed: int) -> Ints:
    return np.asarray(KMeans(clusters, n_init=10, random_state=seed).fit_predict(points))


def njw(squared_distances: Floats, sharpness: float, clusters: int, seed: int) -> Ints:
    """Ng, Jordan and Weiss's spectral clustering, with `sharpness` for 1/σ²."""
    affinities = np.exp(-sharpness * squared_distances)
    np.fill_diagonal(affinities, 0)
    scales = np.maximum(affinities.sum(axis=1), 1e-300) ** -0.5
    affinities *= scales
    affinities *= scales[:, None]
    # Lanczos stalls on the nearly equal eigenvalues of a narrow kernel, so it is kept for the one large set.
    if len(scales) > 1000:
        axes = eigsh(affinities, clusters, which="LA", v0=np.ones(len(scales)), tol=1e-6)[1]
    else:
        axes = np.linalg.eigh(affinities)[1][:, -clusters:]
    return k_means(normalize(axes), clusters, seed)


def multipliers(kernel: Floats, cap: float = 0.8) -> Floats:
    """Support vector clustering: minimises γ'Aγ over 0 ≤ γ ≤ cap with Σγ = 1, two rows at a time."""
    weights = np.full(len(kernel), 1 / len(kernel))
    slopes = kernel @ weights
    for _ in range(50 * len(kernel)):
        i, j = np.where(weights < cap, slopes, np.inf).argmin(), np.where(weights > 0, slopes, -np.inf).argmax()
        if slopes[j] - slopes[i] <= 0.001 * slopes[j]:
            break
        step = min((slopes[j] - slopes[i]) / max(2 - 2 * kernel[i, j], 1e-12), weights[j], cap - weights[i])
        weights[i] += step
        weights[j] -= step
        slopes += step * (kernel[i] - kernel[j])
    return weights
