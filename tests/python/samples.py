"""Seeded data, a brute-force classifier, and the command."""

import subprocess
import sys
from collections import Counter

import numpy as np


def words(rows, seed, width=5, alphabet=4, classes=4):
    """Few values and noisy classes, so that distances and votes often tie."""
    random = np.random.default_rng(seed)
    codes = random.integers(alphabet, size=(rows, width))
    labels = (codes[:, 0] + codes[:, 1] + (random.random(rows) < 0.4) * random.integers(classes, size=rows)) % classes
    return [[f"v{code}" for code in row] for row in codes], [f"c{label}" for label in labels]


def blobs(rows, seed, dimensions=16, centres=4):
    random = np.random.default_rng(seed)
    labels = random.integers(centres, size=rows)
    return (20 * np.eye(centres, dimensions)[labels] + random.normal(size=(rows, dimensions))).astype("f4"), labels


def slots(X, y, query, weights):
    """Every distance under overlap, rising, with its class counts."""
    found = {}
    for row, label in zip(X, y, strict=True):
        distance = sum(weight for weight, a, b in zip(weights, row, query, strict=True) if a != b)
        found.setdefault(distance, Counter())[label] += 1
    return sorted(found.items())


def write(path, X, y, separator=" "):
    path.write_text("".join(separator.join([*row, label]) + "\n" for row, label in zip(X, y, strict=True)))
    return path


def command(*arguments, check=True):
    line = [sys.executable, "-m", "nimbl", *map(str, arguments)]
    return subprocess.run(line, check=check, capture_output=True, text=True)
