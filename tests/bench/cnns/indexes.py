"""The indexes that CNNS is compared with. Each scores every stored row for every query, and lower is nearer."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from .sets import Floats, Ints

TABLES = 32
# Takes the stored rows, the queries, the median distance to the 20th neighbour, and a source of chance.
Index = Callable[[Floats, Floats, float, Generator], Floats]


def va_file(stored: Floats, queries: Floats, _radius: float, _random: Generator) -> Floats:
    """The least squared distance to a row's box, with 16 cells to a coordinate."""
    scores = np.zeros((len(queries), len(stored)))
    for column, asked in zip(stored.T, queries.T, strict=True):
        edges = np.quantile(column, np.linspace(0, 1, 17))
        gaps = np.maximum(edges[:-1] - asked[:, None], asked[:, None] - edges[1:]).clip(0)
        scores += (gaps**2)[:, np.searchsorted(edges[1:-1], column)]
    return scores


def interval_keys(points: Floats, radius: float, random: Generator) -> Ints:
    projected = points @ random.standard_normal((points.shape[1], 4))
    return np.asarray(np.floor(projected / (2 * radius) + random.random(4)), np.int64)


def cell_keys(points: Floats, _radius: float, random: Generator) -> Ints:
    columns = points[:, random.integers(points.shape[1], size=16)]
    return np.asarray(columns < random.uniform(columns.min(axis=0), columns.max(axis=0)), np.int64)


def ball_keys(points: Floats, radius: float, random: Generator) -> Ints:
    """The first of 400 shifted grids with a ball that holds the point, and that ball. A point in none is alone."""
    # In units of the grid's spacing, in which a ball's radius is a quarter.
    projected = points @ random.normal(0, 0.5, (points.shape[1], 4)) / (4 * radius)
    left, keys = np.arange(len(points)), np.zeros((len(points), 5), np.int64)
    keys[:, 0] = -1 - left
    for batch, shifts in enumerate(random.random((16, 25, 4))):
        shifted = (projected[left, None] - shifts).astype(np.float32)
        balls = np.rint(shifted)
        shifted -= balls
        inside = np.einsum("pgd,pgd->pg", shifted, shifted) <= 0.25**2
        held = inside.any(axis=1)
        first = inside[held].argmax(axis=1)
        keys[left[held]] = np.column_stack([batch * len(shifts) + first, balls[held, first]])
        left = left[~held]
    return keys


def hashing(keys_of: Callable[[Floats, float, Generator], Ints]) -> Index:
    """Ranks by the number of tables in which a row shares the query's key, and equals at random."""

    def scores(stored: Floats, queries: Floats, radius: float, random: Generator) -> Floats:
        points, collisions = np.concatenate([stored, queries]), np.zeros((len(queries), len(stored)), np.uint8)
        for _ in range(TABLES):
            keys = keys_of(points, radius, random)
            digests = keys @ random.integers(1 << 62, size=keys.shape[1])
            collisions += digests[len(stored) :, None] == digests[: len(stored)]
        return np.asarray(random.random(collisions.shape) - collisions)

    return scores


BASELINES: dict[str, Index] = {
    "VA-file": va_file,
    "iLSH": hashing(interval_keys),
    "cLSH": hashing(cell_keys),
    "bLSH": hashing(ball_keys),
}
