"""Timing whole processes, and printing tables."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")) / "release"
NIMBL = RELEASE / "nimbl"
STOPWATCH = RELEASE / "nimbl-stopwatch"
FIGURES = REPOSITORY / "docs" / "figures"
Command = Sequence[object]


@dataclass(frozen=True)
class Cost:
    """Seconds elapsed, and seconds of user and system time."""

    wall: float
    cpu: float


def build() -> None:
    programs = ["--bin", "nimbl", "--bin", "nimbl-stopwatch", "--bin", "nimbl-papers"]
    subprocess.run(["cargo", "build", "--release", "--quiet", "--workspace", *programs], cwd=REPOSITORY, check=True)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"{name}, {os.cpu_count()} cores"


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output_of(command: Command) -> str:
    return subprocess.run(
        words(command), check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ).stdout


def papers(*arguments: object) -> Any:
    """What `nimbl-papers` answers."""
    return json.loads(subprocess.check_output(words([RELEASE / "nimbl-papers", *arguments])))


def once(command: Command, statuses: Sequence[int] = (0,)) -> Cost:
    """Runs a command, which must end with one of the statuses."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(words(command), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            log.seek(0)
            sys.exit(f"{' '.join(words(command))} failed:\n{log.read().decode(errors='replace')[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime)


def peak_megabytes(command: Command) -> float:
    """Asks GNU time, since a child of this process would start its count at Python's own size."""
    with tempfile.NamedTemporaryFile("r") as report:
        once(["/usr/bin/time", "--quiet", "-f", "%M", "-o", report.name, *command], statuses=(0, 1))
        return int(report.read()) / 1024


def in_turns(commands: Sequence[Command], runs: int = 5, statuses: Sequence[int] = (0,)) -> list[Cost]:
    """The median cost of each command. Taking turns spreads the machine's moods over all of them."""
    rounds = [[once(command, statuses) for command in commands] for _ in range(runs)]
    return [Cost(median(c.wall for c in costs), median(c.cpu for c in costs)) for costs in zip(*rounds, strict=True)]


def figure(number: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{float(f'{number:.3g}'):,.0f}" if abs(number) >= 99.95 else f"{number:.3g}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(figure(cell) if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
