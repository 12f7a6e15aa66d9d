"""Van den Bosch and Van der Sloot's *Superlinear Parallelization of k-Nearest Neighbor Retrieval*, reproduced."""

import sys
import tempfile
from pathlib import Path

from . import elapsed, explanations, growth, properties, speedups
from .trials import Trials
from measure import FIGURES
from tasks import PAPER, Task


def run(data: Path, only: list[str]) -> None:
    if not set(only) <= set(PAPER):
        sys.exit(f"the tasks of this suite are {', '.join(PAPER)}")
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [Trials(Task.named(name, data, Path(scratch))) for name in only or PAPER]
        # A part of the suite must not replace the figures of the whole.
        figures = data if only else FIGURES
        properties.show(tasks)
        measured = elapsed.show(tasks)
        speedups.show(tasks, measured, figures)
        explanations.show(tasks)
        growth.show([trials.task for trials in tasks], figures)
