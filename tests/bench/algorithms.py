"""The tree algorithms, evaluation and instance bases against TiMBL: whole commands with the same flags, on one core."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import NIMBL, in_turns, once, table
from tasks import PAPER, Task

Row = list[object]
TREES = ["-a1", "-a1 +D +vdb+di", "-a2 -q2", "-a4", "-a4 -mM -k5 -dID"]
EVALUATIONS = ["", "-mM -k5 -dID"]
# TiMBL's evaluation grows with the square of the rows, so both get the first rows of the training file.
EVALUATED_ROWS = 10_000
HEADER = ["Task", "Flags", "TiMBL, s", "nimbl, s", "Ratio", "Equal labels"]


def run(data: Path, only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [Task.named(name, data, Path(scratch)) for name in only or PAPER]
        for title, rows in (
            ("Training and testing, in CPU seconds", trees),
            (f"Evaluation on the first {EVALUATED_ROWS:,} training rows, in CPU seconds", evaluations),
            ("Loading an instance base and answering one row, in CPU seconds", loading),
        ):
            table(title, HEADER, (row for task in tasks for row in rows(task)))


def compare(task: Task, shown: str, arguments: list[object], outputs: list[Path], runs: int) -> Row:
    """Runs both programs with the same arguments, and compares the label that follows each row of the outputs."""
    fields = len(task.sample(1)[0].split())
    seconds, labels = [], []
    for program in (["timbl"], [NIMBL, "timbl", "--clones=1"]):
        seconds.append(in_turns([[*program, "-FColumns", *arguments]], runs)[0].cpu)
        labels.append([line.split()[fields] for output in outputs for line in output.read_bytes().splitlines()])
    equal = sum(theirs == ours for theirs, ours in zip(*labels, strict=True))
    return [f"`{task.name}`", f"`{shown}`", *seconds, seconds[0] / seconds[1], f"{equal:,} of {len(labels[0]):,}"]


def trees(task: Task) -> Iterator[Row]:
    out = task.scratch / "out"
    for flags in TREES:
        arguments: list[object] = ["-f", task.train, "-t", task.test, "-o", out, *flags.split()]
        yield compare(task, flags, arguments, [out], runs=3 if "-a1" in flags else 1)


def evaluations(task: Task) -> Iterator[Row]:
    rows = task.train.read_bytes().splitlines(keepends=True)[:EVALUATED_ROWS]
    whole, out = task.write("whole", rows), task.scratch / "out"
    listed, folds = task.folds(rows)
    for flags in EVALUATIONS:
        shown = f"-t leave_one_out {flags}".strip()
        yield compare(task, shown, ["-f", whole, "-o", out, *shown.split()], [out], runs=1)
        shown = f"-t cross_validate {flags}".strip()
        yield compare(task, shown, ["-f", listed, *shown.split()], [fold.with_suffix(".cv") for fold in folds], runs=1)


def loading(task: Task) -> Iterator[Row]:
    one, base, out = task.write("one", task.sample(1)), task.scratch / "base", task.scratch / "out"
    for flags in ("-a0", "-a0 -H", "-a1 +D"):
        # TiMBL exits with 1 when it has only saved an instance base.
        once(["timbl", "-FColumns", "-f", task.train, "-I", base, *flags.split()], statuses=(0, 1))
        yield compare(task, flags, ["-i", base, "-t", one, "-o", out, *flags.split()], [out], runs=3)
