"""What `nimbl tune` finds from the training file alone, how long it takes, and how that does on the test file."""

import tempfile
import time
from pathlib import Path

from measure import NIMBL, once, output_of, table
from tasks import DEFAULTS, PAPER, Task

HEADER = ["Task", "Seconds", "Found", "Paper's setting", "Tuned, %", "Paper's, %", "Defaults, %"]


def run(data: Path, only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [Task.named(name, data, Path(scratch)) for name in only or PAPER]
        table("Tuning on all cores, and accuracy on the test file", HEADER, map(row, tasks))


def row(task: Task) -> list[object]:
    start = time.perf_counter()
    printed = output_of([NIMBL, "tune", task.train, "--format", "columns", "-o", task.scratch / "model"])
    seconds, accuracies = time.perf_counter() - start, [accuracy(task)]
    for setting in (task.tuned, DEFAULTS):
        once(task.training(setting))
        accuracies.append(accuracy(task))
    return [f"`{task.name}`", seconds, f"`{printed.partition('TiMBL: ')[2].strip()}`", task.tuned, *accuracies]


def accuracy(task: Task) -> str:
    """Of the model that was saved last."""
    once(task.classifying(task.test, "-o", task.scratch / "out"))
    rows = [line.split() for line in (task.scratch / "out").read_bytes().splitlines()]
    return f"{100 * sum(row[-2] == row[-1] for row in rows) / len(rows):.2f}"
