"""IB1 against TiMBL."""

import json
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from measure import STOPWATCH, in_turns, once, output_of, peak_megabytes, table, words
from tasks import DEFAULTS, PAPER, Setting, Task

Row = list[object]


def run(data: Path, only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [Task.named(name, data, Path(scratch)) for name in only or PAPER]
        header = ["Task", "Setting", "TiMBL", "nimbl", "Ratio", "Equal labels"]
        table("Rows per CPU second", header, speeds(tasks))
        header = [
            "Task",
            "TiMBL, s",
            "nimbl, s",
            "Ratio",
            "`timbl -i`, ms",
            "nimbl, ms",
            "With the paper's setting, ms",
        ]
        table("Training, and the first answer from a saved model", header, map(start_up, tasks))
        header = ["Task", "Setting", "MUMBL", "DIMBL", "One query, µs: median", "99th percentile"]
        table("Two workers against one, and one query at a time", header, (row for t in tasks for row in scaling(t)))
        header = ["Setting", "TiMBL", "nimbl", "Model file", "Its share with 1 worker", "8 workers", "8 processes"]
        table(f"Megabytes on `{tasks[0].name}`", header, memory(tasks[0]))


def speeds(tasks: list[Task]) -> Iterator[Row]:
    for tuned in (True, False):
        ratios = []
        for task in tasks:
            setting = task.tuned if tuned else DEFAULTS
            once(task.training(setting))
            theirs, agreement = beside_timbl(task, setting)
            [cost] = in_turns([task.classifying(task.test, "--workers", 1, "-o", task.scratch / "out")])
            ours = len(task.test_rows()) / cost.cpu
            ratios.append(ours / theirs)
            yield [f"`{task.name}`", setting, theirs, ours, ratios[-1], agreement]
        yield ["geometric mean", "", "", "", geometric_mean(ratios), ""]


def beside_timbl(task: Task, setting: Setting) -> tuple[float, str]:
    """TiMBL's speed on a random sample, and how many of its labels equal those of the saved model."""
    rows = task.test_rows()
    answers = [json.loads(line) for line in output_of(task.classifying(task.test, "--emit", "jsonl")).splitlines()]
    # After a tie TiMBL drops inverse-linear decay and slows down, so under it a few ties are run apart, one at a time.
    apart = [row for row, answer in enumerate(answers) if answer["tie"] and "-dIL" in setting.flags]
    order = sorted(set(range(len(rows))) - set(apart))
    random.Random(0).shuffle(order)
    speed, labels = task.timbl_speed(setting, [rows[row] for row in order])
    theirs = dict(zip(order, labels, strict=False))
    theirs |= {row: task.run_timbl(setting, [rows[row]])[1][0] for row in apart[:2]}
    return speed, f"{sum(answers[row]['label'] == label for row, label in theirs.items()):,} of {len(theirs):,}"


def start_up(task: Task) -> Row:
    one, base, out = task.write("one", task.sample(1)), task.scratch / "base", task.scratch / "out"
    # TiMBL builds its tree only if it has something to test. nimbl's time includes saving the model.
    theirs, ours = in_turns([task.timbl(DEFAULTS, "-t", one, "-o", out), task.training(DEFAULTS)], runs=3)
    # TiMBL exits with 1 when it has only saved an instance base.
    once(task.timbl(DEFAULTS, "-I", base), statuses=(0, 1))
    loading, opening = in_turns(
        [["timbl", "-FColumns", "-i", base, "-t", one, "-o", out], task.classifying(one)], runs=3
    )
    once(task.training(task.tuned))
    [tuned] = in_turns([task.classifying(one)])
    firsts = [1000 * cost.wall for cost in (loading, opening, tuned)]
    return [f"`{task.name}`", theirs.wall, ours.wall, theirs.wall / ours.wall, *firsts]


def scaling(task: Task) -> Iterator[Row]:
    for setting in (task.tuned, DEFAULTS):
        # Runs of a few hundredths of a second would measure little but the start of the process.
        test = task.write("repeated", task.test_rows() * 10) if setting == DEFAULTS else task.test
        gains = []
        for pattern, segments in (("dimbl", 2), ("mumbl", 1)):
            once(task.training(setting, "--segments", segments))
            commands = [task.classifying(test, "--pattern", pattern, "--workers", count) for count in (1, 2)]
            one, two = in_turns(commands, runs=3)
            gains.append(one.wall / two.wall)
        rows = task.write("rows", task.sample(2000))
        latency = json.loads(output_of([STOPWATCH, "latency", task.scratch / "model", rows]))
        yield [f"`{task.name}`", setting, gains[1], gains[0], latency["median"], latency["p99"]]


def memory(task: Task) -> Iterator[Row]:
    """Peak resident memory from training to testing, and the model file's share of the proportional set size."""
    for setting in (task.tuned, DEFAULTS):
        theirs = peak_megabytes(
            task.timbl(setting, "-t", task.write("rows", task.sample(100)), "-o", task.scratch / "out")
        )
        once(task.training(setting))
        from_data = list(task.classifying(task.test, *setting.options.split()))
        from_data[2] = task.train
        shares = [mapped_megabytes(task, *counts) for counts in ((1, 1), (8, 1), (1, 8))]
        yield [
            setting,
            theirs,
            peak_megabytes(from_data),
            (task.scratch / "model").stat().st_size / 2**20,
            *shares,
        ]


def mapped_megabytes(task: Task, workers: int, processes: int) -> float:
    """The proportional set size of the model's mapping, summed over processes that are in the middle of a pipe."""
    rows, command = task.sample(600), words(task.classifying(Path("-"), "--workers", workers, "--emit", "labels"))
    pipes = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for _ in range(processes)
    ]
    for process in pipes:
        assert process.stdin and process.stdout
        process.stdin.write(b"".join(rows))
        process.stdin.flush()
        for _ in rows:
            process.stdout.readline()
    maps = "".join(Path(f"/proc/{process.pid}/smaps").read_text() for process in pipes)
    for process in pipes:
        process.communicate()
    return sum(map(int, re.findall(r"/model\n(?:.*\n)*?Pss: +(\d+) kB", maps))) / 1024
