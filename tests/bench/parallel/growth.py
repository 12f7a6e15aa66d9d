"""Figure 2: time against the size of the training set, for one classifier and for DIMBL with seven."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import plots
from .trials import METHODS, PAPER_WORKERS, Trials
from measure import table
from tasks import Task

TEST_ITEMS = 20_000
# For each task, the file to take training rows from, how many, and each method's test rows at the largest size.
SERIES = {
    "chunk": ("chunk.train", (1_000, 5_000, 20_000, 50_000, 200_000), {"scan": 1000, "walk": 42}),
    "predict": ("predict1m.train", (5_000, 20_000, 50_000, 200_000, 1_000_000), {"scan": 256, "walk": 4}),
}
CURVES = {
    f"{method.title()}, {name}": (method, workers)
    for method, (name, workers) in product(METHODS, (("one", 1), ("DIMBL with 7", PAPER_WORKERS)))
}


def show(tasks: list[Task], figures: Path) -> None:
    times = {task.name: series(task) for task in tasks if task.name in SERIES}
    if not times:
        return
    rows = ([f"`{name}`", f"{size:,}", *row] for name, by_size in times.items() for size, row in by_size.items())
    table(f"Projected seconds for {TEST_ITEMS:,} test rows", ["Task", "Training rows", *CURVES], rows)
    axes = plots.panels(1, len(times), height=3.8)
    for axis, (name, by_size) in zip(axes.flat, times.items(), strict=True):
        for place, (label, (method, workers)) in enumerate(CURVES.items()):
            seconds, colour = [row[place] for row in by_size.values()], f"C{list(METHODS).index(method)}"
            axis.loglog(list(by_size), seconds, ".-" if workers == 1 else ".--", color=colour, label=label)
        axis.set(title=name, xlabel="training rows", ylabel=f"projected seconds for {TEST_ITEMS:,} test rows")
        axis.grid(alpha=0.3)
    axes[0, -1].legend(fontsize=8, loc="upper left")
    plots.save(axes, figures / "training-size.svg")


def series(task: Task) -> dict[int, list[float]]:
    file, sizes, rows = SERIES[task.name]
    whole = Trials(replace(task, train=task.train.with_name(file)))

    def seconds(part: Trials, size: int, method: str, workers: int) -> float:
        # Smaller sets can afford more test rows, and need them to outweigh the cost of starting.
        sample = round(rows[method] * (sizes[-1] / size) ** 0.5)
        return part.shared_out(method, "dimbl", workers, sample).path * TEST_ITEMS / len(part.task.sample(sample))

    parts = zip(sizes, map(whole.first, sizes), strict=True)
    return {size: [seconds(part, size, *curve) for curve in CURVES.values()] for size, part in parts}
