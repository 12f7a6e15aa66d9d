"""The data sets, and how they are prepared and split."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Dense rows, or scipy's sparse ones.
Matrix = Any


def lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def uci(data: Path, name: str) -> tuple[Floats, Ints]:
    """The features, with NaN for a missing one, and the classes as numbers."""
    rows = [line.split(",") for line in lines(data / "uci" / f"{name}.csv.gz")]
    words = {"y": "1", "n": "0", "?": "nan"}
    features = np.array([[float(words.get(cell, cell)) for cell in row[:-1]] for row in rows])
    return features, np.unique([row[-1] for row in rows], return_inverse=True)[1]


def molecules(data: Path, name: str) -> Ints:
    return np.array([int(line) for line in lines(data / "uci" / f"{name}.molecules.gz")])


def standardised(features: Floats, training: Floats) -> Floats:
    """Z-scores by the training rows, with their mean for a missing value."""
    mean = np.nanmean(training, axis=0)
    deviation = np.nan_to_num(training - mean).std(axis=0)
    return np.asarray(np.nan_to_num(features - mean) / np.where(deviation > 0, deviation, 1))


def split(rows: int, seed: int) -> tuple[Ints, Ints]:
    """The training rows, and a random tenth to test on."""
    order = np.random.default_rng(seed).permutation(rows)
    return order[round(rows / 10) :], order[: round(rows / 10)]


@cache
def word_counts(data: Path) -> tuple[Matrix, Ints]:
    """All articles, and their groups, numbered alphabetically from 1."""
    articles = [line.split() for part in ("train", "test") for line in lines(data / f"newsgroups/counts.{part}.gz")]
    pairs = np.array(":".join(pair for article in articles for pair in article[1:]).split(":"), np.int32)
    ends = np.cumsum([0, *(len(article) - 1 for article in articles)])
    groups = np.unique([article[0] for article in articles], return_inverse=True)[1] + 1
    return csr_matrix((pairs[1::2].astype(float), pairs[::2], ends)), groups


def newsgroups(data: Path, chosen: str) -> tuple[Matrix, Ints]:
    """Unit rows of tf-idf over the words in five or more articles of the chosen groups."""
    counts, groups = word_counts(data)
    rows = np.isin(groups, [int(group) for group in chosen.split()])
    counts, groups = counts[rows], groups[rows]
    articles = counts.getnnz(axis=0)
    weighted = counts[:, articles >= 5].multiply(np.log(len(groups) / articles[articles >= 5])).tocsr()
    weighted.eliminate_zeros()
    filled = weighted.getnnz(axis=1) > 0
    return normalize(weighted[filled]), groups[filled]


def skewed(seed: int) -> tuple[Floats, Ints]:
    """Two tight blobs of 100 points, close together, inside a loose arc of 200."""
    random = np.random.default_rng(seed)
    blobs = [random.normal((x, 0), 0.01, (100, 2)) for x in (-0.05, 0.05)]
    angle, radius = random.uniform(0, 1.5 * np.pi, 200), random.normal(3, 0.25, 200)
    arc = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return np.concatenate([*blobs, arc]), np.repeat([0, 1, 2], [100, 100, 200])
