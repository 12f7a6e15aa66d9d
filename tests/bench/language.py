"""Next-word models: against TiMBL at a million instances, and alone at 5 and 50 million."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import STOPWATCH, figure, in_turns, once, output_of, peak_megabytes, table, words
from tasks import Setting, Task

Row = list[object]
TRIBL2 = Setting("-a4", "--algorithm tribl2")
IGTREE = Setting("-a1", "--algorithm igtree --node-counts=false")
GENERATED = {"zipf5m": 5_000_000, "zipf50m": 50_000_000}


def run(data: Path, only: list[str]) -> None:
    names = only or ["lm1m", "predict1m", *GENERATED]
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        tasks = [Task.named(name, data, Path(scratch)) for name in names]
        header = [
            "Task",
            "Flags",
            "Training, s",
            "Rows per CPU second",
            "Megabytes predicting",
            "File, MB",
            "Equal labels",
        ]
        rows = (beside_timbl(task, s) for task in tasks if task.name not in GENERATED for s in (TRIBL2, IGTREE))
        table("TiMBL / nimbl, and their ratio", header, rows)
        header = ["Task", "Flags", "Training, s", "Peak MB", "File, MB", "First answer, ms", "Unverified, ms"]
        header += ["Rows per CPU second", "One query, µs: median", "99th percentile"]
        table("Within a budget of 2 GB", header, (row for task in tasks for row in at_scale(task)))


def pair(theirs: float, ours: float, ratio: float) -> str:
    return f"{figure(theirs)} / {figure(ours)}: **{figure(ratio)}**"


def beside_timbl(task: Task, setting: Setting) -> Row:
    base, out, model = task.scratch / "base", task.scratch / "out", task.scratch / "model"
    # TiMBL exits with 1 when it has only saved an instance base.
    theirs = once(task.timbl(setting, "-I", base), statuses=(0, 1)).wall
    ours = in_turns([task.training(setting)], runs=3)[0].wall

    # TiMBL reports the time of its test alone, which loading would drown. It tests on one core.
    sample, log = (
        task.write("sample", task.sample(3000) if setting == TRIBL2 else task.test_rows()),
        task.scratch / "log",
    )
    loading = ["timbl", "-FColumns", "-i", base, "-t", sample, "-o", out, *setting.flags.split()]
    their_memory = peak_megabytes(["sh", "-c", f'exec "$@" > "{log}"', "sh", *loading])
    their_speed = float(log.read_text().rpartition("Seconds taken:")[2].partition("(")[2].split()[0])
    their_labels = [line.split()[-1] for line in out.read_text().splitlines()]
    our_labels = output_of(task.classifying(sample, "--emit", "labels")).splitlines()
    equal = sum(a == b for a, b in zip(their_labels, our_labels, strict=True))

    many = task.write("many", task.test_rows() * 10)
    classifying = task.classifying(many, "--workers", 1, "-o", out)
    our_speed, our_memory = (
        10 * len(task.test_rows()) / in_turns([classifying], runs=3)[0].cpu,
        peak_megabytes(classifying),
    )
    sizes = [file.stat().st_size / 2**20 for file in (base, model)]
    return [
        f"`{task.name}`",
        setting,
        pair(theirs, ours, theirs / ours),
        pair(their_speed, our_speed, our_speed / their_speed),
        pair(their_memory, our_memory, their_memory / our_memory),
        pair(sizes[0], sizes[1], sizes[0] / sizes[1]),
        f"{equal:,} of {len(our_labels):,}",
    ]


def at_scale(task: Task) -> Iterator[Row]:
    for path, rows, seed in ((task.train, GENERATED.get(task.name), 1), (task.test, 20_000, 2)):
        if not path.exists():
            with path.open("wb") as file:
                subprocess.run(words([STOPWATCH, "text", rows, seed]), stdout=file, check=True)
    for setting in (TRIBL2, IGTREE):
        report, model = task.scratch / "peak", task.scratch / "model"
        seconds = once(["/usr/bin/time", "-f", "%M", "-o", report, *task.training(setting, "--memory", "2G")]).wall
        one = task.write("one", task.sample(1))
        firsts = [
            1000 * cost.wall for cost in in_turns([task.classifying(one), task.classifying(one, "--no-verify")], 3)
        ]
        speed = len(task.test_rows()) / once(task.classifying(task.test, "--workers", 1, "--no-verify")).cpu
        latency = json.loads(output_of([STOPWATCH, "latency", model, task.test]))
        sizes = int(report.read_text()) / 1024, model.stat().st_size / 2**20
        yield [f"`{task.name}`", setting, seconds, *sizes, *firsts, speed, latency["median"], latency["p99"]]
