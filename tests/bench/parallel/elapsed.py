"""Real elapsed time, for as many classifiers as there are cores."""

import os
from collections.abc import Iterator

from . import timbl
from .trials import ALL_ROWS, COUNTS, METHODS, PAPER_WORKERS, PATTERNS, Trials
from measure import NIMBL, once, table

WORKERS = [count for count in COUNTS if count <= (os.cpu_count() or 1)]
# The supervisor makes no batch smaller than this, and each classifier needs one.
FEWEST_QUERIES = 64
# By task, method and pattern, the speed-up for each number of classifiers.
Speedups = dict[tuple[str, str, str], dict[int, float]]


def show(tasks: list[Trials]) -> Speedups:
    speedups: Speedups = {}
    shared = [f"{pattern.upper()}, {count}" for pattern in PATTERNS for count in WORKERS[1:]]
    rows = (row for trials in tasks for row in (*ours(trials, speedups), theirs(trials)))
    table("Measured speed-up, in elapsed time", ["Task", "Search", "Rows per second, 1", *shared], rows)
    return speedups


def ours(trials: Trials, speedups: Speedups) -> Iterator[list[object]]:
    for method, rows in (("scan", ALL_ROWS), ("walk", FEWEST_QUERIES * WORKERS[-1])):
        alone, cells = seconds(trials, method, rows, "mumbl", 1), []
        for pattern in PATTERNS:
            gains = {count: alone / seconds(trials, method, rows, pattern, count) for count in WORKERS[1:]}
            speedups[trials.task.name, method, pattern] = gains
            cells += [f"{gain:.2f}" for gain in gains.values()]
        yield [trials.label, method, len(trials.task.sample(rows)) / alone, *cells]


def seconds(trials: Trials, method: str, rows: int, pattern: str, workers: int) -> float:
    """The whole command, from opening the model to writing the labels."""
    files = trials.model(workers if pattern == "dimbl" else 1), trials.queries(rows), "-o", trials.task.scratch / "out"
    sharing = "--method", METHODS[method], "--pattern", pattern, "--workers", workers
    return once([NIMBL, "classify", *files, "--format", "columns", *sharing]).wall


def theirs(trials: Trials) -> list[object]:
    """Every run trains anew, so there is only one with several classifiers."""
    alone, most = timbl.speed(trials, "timbl"), min(WORKERS[-1], PAPER_WORKERS)
    cells = [
        f"{timbl.speed(trials, program, f'{flag}{count}') / alone:.2f}" if count == most else ""
        for program, flag in (("timbl", "--clones="), ("dimbl", "-S"))
        for count in WORKERS[1:]
    ]
    return [trials.label, "TiMBL", alone, *cells]
