"""TSK, CNNS and CNNSk, as nimbl computes them."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.datasets import dump_svmlight_file

from .sets import Floats, Ints, Matrix
from measure import papers


def ask(command: str, seed: int, matrices: list[Matrix], *more: object) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch) / str(number) for number in range(len(matrices))]
        for file, matrix in zip(files, matrices, strict=True):
            with file.open("wb") as output:
                if issparse(matrix):
                    dump_svmlight_file(matrix, np.zeros(matrix.shape[0]), output, zero_based=False)
                elif matrix.ndim == 1:
                    np.savetxt(output, matrix, "%d")
                else:
                    np.save(output, matrix)
        return papers(command, seed, *files, *more)


def tsk(points: Floats, seed: int, clusters: int | None = None) -> tuple[Ints, Ints]:
    """Each row's cluster, and the rows that are support vectors."""
    found = ask("cluster", seed, [points], *([clusters] if clusters else []))
    return np.array(found["labels"]), np.array(found["support_vectors"])


def cnns(stored: Matrix, queries: Matrix, k: int, seed: int) -> tuple[list[Ints], Ints, float]:
    """Each query's first bucket, its k nearest within the usual probes, and the share of the rows in those."""
    found = ask("buckets", seed, [stored, queries], k)
    return [np.array(bucket) for bucket in found["first"]], np.array(found["nearest"]), found["scanned"]


def cnnsk(stored: Floats, classes: Ints, queries: Floats, seed: int) -> tuple[Ints, float]:
    """Each query's class, and the share of the rows that was scanned."""
    found = ask("cnnsk", seed, [stored, classes, queries])
    return np.array([int(label) for label in found["labels"]]), found["scanned"]
