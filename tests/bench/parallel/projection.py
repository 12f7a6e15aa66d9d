"""From the CPU time of each step, run alone, to the time that a core for every actor would take."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import Any


@dataclass(frozen=True)
class Projection:
    """In seconds: the critical path, and the CPU time of all actors, of their merging, and of everything else."""

    path: float
    work: float
    merging: float
    serial: float


def project(shares: Any, workers: int) -> Projection:
    """Takes what `nimbl-papers shares` printed."""
    batches: dict[tuple[int, int], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for step in shares["steps"]:
        batches[step["block"], step["first"]][step["action"]].append(step["seconds"])
    work = sum(step["seconds"] for step in shares["steps"])
    # This includes starting the actors and their side of each message, which makes it an upper bound.
    supervisor = shares["process"] - work

    # Under MUMBL a batch goes to the first actor that is free. Under DIMBL it occupies them all, until the slowest has
    # searched and one has merged. The reader and the writer have threads of their own.
    divided = any("merge" in steps for steps in batches.values())
    free, read = [0.0] * (1 if divided else workers), list(accumulate(shares["reading"]))
    answered = list(read)
    for (block, _), steps in sorted(batches.items()):
        end = max(free[0], read[block]) + sum(map(max, steps.values()))
        heapq.heapreplace(free, end)
        answered[block] = max(answered[block], end)
    written = 0.0
    for ready, writing in zip(answered, shares["writing"], strict=True):
        written = max(written, ready) + writing

    merging = sum(sum(steps.get("merge", [])) for steps in batches.values())
    return Projection(written + supervisor, work, merging, supervisor + read[-1] + sum(shares["writing"]))
