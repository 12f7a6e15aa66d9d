"""Figure 1: speed-up against the number of classifiers, and how DIMBL's goes with the spread of the weights."""

from itertools import product
from pathlib import Path

import plots
from .elapsed import Speedups
from .trials import COUNTS, METHODS, PAPER_WORKERS, PATTERNS, Trials
from measure import table

SEVEN = PAPER_WORKERS
REPEATS = 5


def counts(method: str, pattern: str, most: int) -> list[int]:
    """The walk's sample has too few queries to share out over more than seven."""
    return [count for count in COUNTS if count <= (SEVEN if (method, pattern) == ("walk", "mumbl") else most)]


def show(tasks: list[Trials], measured: Speedups, figures: Path) -> None:
    header = ["Task", "Scan, 7", "Extra work", "Serial share", "Scan, 16", "Scan, 64", "Walk, 7"]
    table("Projected speed-up of MUMBL", header, map(mumbl, tasks))
    show_longer_run(tasks)
    header = ["Task", "Search", "7", "7, limits shared", "16", "64", "Merging at 7", "Merging at 64"]
    table("Projected speed-up of DIMBL", header, (dimbl(trials, method) for method in METHODS for trials in tasks))
    draw(tasks, measured, SEVEN, figures / "speed-up.svg")
    draw(tasks, measured, COUNTS[-1], figures / "speed-up-64.svg")


def show_longer_run(tasks: list[Trials]) -> None:
    """A test file lasts seven classifiers a quarter of a second at most, much of which is starting and finishing."""
    gains = [f"{trials.repeated(REPEATS).speedup('scan', 'mumbl', SEVEN):.1f}" for trials in tasks]
    title = f"The same for the scan at {SEVEN}, with each test file {REPEATS} times over"
    table(title, [trials.label for trials in tasks], [gains])


def mumbl(trials: Trials) -> list[str]:
    one, seven = (trials.shared_out("scan", "mumbl", count) for count in (1, SEVEN))
    return [
        trials.label,
        f"{trials.speedup('scan', 'mumbl', SEVEN):.1f}",
        f"{seven.work / one.work - 1:+.0%}",
        f"{seven.serial / one.path:.1%}",
        *(f"{trials.speedup('scan', 'mumbl', count):.1f}" for count in (16, 64)),
        f"{trials.speedup('walk', 'mumbl', SEVEN):.1f}",
    ]


def dimbl(trials: Trials, method: str) -> list[str]:
    cases = (SEVEN, "own"), (SEVEN, "shared"), (16, "own"), (64, "own")
    merged = (trials.shared_out(method, "dimbl", count) for count in (SEVEN, 64))
    return [
        trials.label,
        method,
        *(f"{trials.speedup(method, 'dimbl', count, board):.1f}" for count, board in cases),
        *(f"{projection.merging / projection.path:.1%}" for projection in merged),
    ]


def draw(tasks: list[Trials], measured: Speedups, most: int, path: Path) -> None:
    axes = plots.panels(len(METHODS), len(PATTERNS))
    for axis, (method, pattern) in zip(axes.flat, product(METHODS, PATTERNS), strict=True):
        shown = counts(method, pattern, most)
        axis.plot(shown, shown, ":", color="grey", label="linear")
        for trials in tasks:
            projected = [trials.speedup(method, pattern, count) for count in shown]
            [line] = axis.plot(shown, projected, ".-", label=trials.task.name)
            real = {n: gain for n, gain in measured[trials.task.name, method, pattern].items() if n in shown}
            axis.plot(list(real), list(real.values()), "o", color=line.get_color(), fillstyle="none")
        axis.plot([], [], "o", color="grey", fillstyle="none", label="measured")
        axis.set(title=f"{pattern.upper()}, {method}", xlabel="classifiers", ylabel="projected speed-up")
        if most > SEVEN:
            axis.loglog(base=2)
            for scale in (axis.xaxis, axis.yaxis):
                scale.set_major_formatter("{x:g}")
        axis.grid(alpha=0.3)
    axes[0, 0].legend(fontsize=8)
    plots.save(axes, path)
