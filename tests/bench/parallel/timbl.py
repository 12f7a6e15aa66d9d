"""Debian's `timbl` and `dimbl` on a sample of the test rows."""

import re
from functools import cache

from .trials import Trials
from measure import output_of

# About a second of work each.
ROWS = {"chunk": 112, "ner": 28, "conf": 14, "trans": 14, "predict": 8}


@cache
def speed(trials: Trials, program: str, *more: object) -> float:
    """Rows per elapsed second, by the program's own clock, which leaves out the training."""
    task, rows = trials.task, ROWS[trials.task.name]
    arguments = task.timbl(trials.setting, "-t", trials.queries(rows), "-o", task.scratch / "timbl.out")[1:]
    return rows / float(re.findall(r"Seconds taken: ([\d.]+)", output_of([program, *more, *arguments]))[-1])
