"""Seeded data of many shapes: NAME.train and NAME.test, in columns with the class last."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

Rows = Iterator[list[str]]
#: The most test rows, and test cells. The fastest cases need this many for their start not to count.
TEST_ROWS, TEST_CELLS = 200_000, 20_000_000


def noisy(random: Random, label: int, classes: int) -> str:
    return f"c{label % classes if random.random() < 0.85 else random.randrange(classes)}"


def letters(random: Random) -> Rows:
    """Windows of nine letters from an alphabet of four, in which most distances tie."""
    while True:
        window = random.choices(range(4), k=9)
        yield [*("acgt"[letter] for letter in window), noisy(random, sum(window[3:6]) > 4, 2)]


def flat(random: Random) -> Rows:
    """Twenty features that tell about equally little, so that no weight helps to prune."""
    while True:
        label = random.randrange(5)
        yield [*(f"v{label if random.random() < 0.1 else random.randrange(10)}" for _ in range(20)), f"c{label}"]


def sparse(random: Random) -> Rows:
    """A thousand binary features, of which about twenty are set."""
    while True:
        label, row = random.randrange(8), ["0"] * 1000
        for _ in range(20):
            row[(int(1000 * random.random() ** 3) + label * 50 * (random.random() < 0.3)) % 1000] = "1"
        yield [*row, f"c{label}"]


def numbers(random: Random) -> Rows:
    """Sixteen measurements, in overlapping clusters."""
    centres = [[random.gauss(0, 1) for _ in range(16)] for _ in range(30)]
    while True:
        cluster = random.randrange(len(centres))
        yield [*(f"{random.gauss(centre, 1):.3f}" for centre in centres[cluster]), noisy(random, cluster, 6)]


def mixed(random: Random) -> Rows:
    """Six measurements and six categories of 2 to 200 values."""
    for row in numbers(random):
        categories = zip(row[6:12], (2, 3, 5, 12, 40, 200), strict=True)
        yield [*row[:6], *(f"v{int(abs(float(cell)) * size / 2) % size}" for cell, size in categories), row[-1]]


def four(random: Random) -> Rows:
    """Four features of skewed frequency, and two classes."""
    while True:
        row = [int(300 * random.random() ** 2) for _ in range(4)]
        yield [*(f"v{value}" for value in row), noisy(random, row[0] + row[1] // 100, 2)]


#: Each shape's rows, and how many of them are for training.
GENERATED: dict[str, tuple[Callable[[Random], Rows], int]] = {
    "letters": (letters, 50_000),
    "flat": (flat, 20_000),
    "sparse": (sparse, 10_000),
    "numbers": (numbers, 20_000),
    "mixed": (mixed, 20_000),
    "four": (four, 1_000_000),
}
#: The first rows of a task: steep weights and real words, and thousands of classes.
EXCERPTS = {"words": ("chunk", 10_000), "classes": ("lm1m", 50_000)}


def make(data: Path, name: str) -> None:
    """Writes the two files of a shape, unless they are there."""
    train, test = data / f"{name}.train", data / f"{name}.test"
    if test.exists() or name not in GENERATED | EXCERPTS:
        return
    if name in EXCERPTS:
        task, size = EXCERPTS[name]
        for path, rows in ((train, size), (test, TEST_ROWS)):
            with path.with_stem(task).open("rb") as lines:
                path.write_bytes(b"".join(itertools.islice(lines, rows)))
        return
    shape, size = GENERATED[name]
    stream = shape(Random(0))
    for path, rows in ((train, size), (test, min(TEST_ROWS, TEST_CELLS // len(next(shape(Random(0))))))):
        path.write_text("".join(" ".join(row) + "\n" for row in itertools.islice(stream, rows)))
