"""Whether seven small tries take less work than one large one, and why: pruning, the cache, or local statistics."""

from statistics import correlation

from . import timbl
from .properties import spread
from .trials import METHODS, PAPER_WORKERS, ROWS, Trials
from measure import table

SEVEN = PAPER_WORKERS
PAPER_GAIN = {"chunk": 1.2, "ner": 3.5, "conf": 3.8, "trans": 12.6, "predict": 16.7}
PAPER_CORRELATION = "-0.94"


def show(tasks: list[Trials]) -> None:
    sevenths = {trials: seventh(trials) for trials in tasks}
    header = ["Task", "Search", "Own limits", "Shared limits", "Query by query", "Local statistics"]
    rows = (work(trials, sevenths[trials], method) for method in METHODS for trials in tasks)
    table("The work of searching seven tries, with that of one trie as 1", header, rows)

    gains = {
        "Paper": [PAPER_GAIN[trials.task.name] for trials in tasks],
        **{method.title(): [trials.speedup(method, "dimbl", SEVEN) for trials in tasks] for method in METHODS},
        "Walk, local statistics": [local_gain(trials, sevenths[trials], "walk") for trials in tasks],
        "TiMBL, local statistics": [timbl_gain(trials, sevenths[trials]) for trials in tasks],
    }
    spreads = [spread(trials) for trials in tasks]
    cells = [
        [trials.label, f"{spreads[place]:.2f}", *(f"{column[place]:.1f}" for column in gains.values())]
        for place, trials in enumerate(tasks)
    ]
    if len(tasks) > 2:
        ours = (f"{correlation(spreads, column):.2f}" for name, column in gains.items() if name != "Paper")
        cells.append(["Correlation with the spread", "", PAPER_CORRELATION, *ours])
    table("DIMBL's projected speed-up with seven classifiers", ["Task", "Spread", *gains], cells)


def seventh(trials: Trials) -> Trials:
    """A classifier that learns from the first seventh alone, and gets only the weights from the whole."""
    whole = trials.statistics()
    return trials.first(whole["instances"] // SEVEN, whole["weights"])


def local_gain(whole: Trials, part: Trials, method: str) -> float:
    rows = ROWS[method, "dimbl"]
    return whole.time(method, rows).work / part.time(method, rows).work


def timbl_gain(whole: Trials, part: Trials) -> float:
    return timbl.speed(part, "timbl") / timbl.speed(whole, "timbl")


def work(whole: Trials, part: Trials, method: str) -> list[str]:
    rows = ROWS[method, "dimbl"]
    ways = (
        whole.shared_out(method, "dimbl", SEVEN),
        whole.shared_out(method, "dimbl", SEVEN, board="shared"),
        whole.time(method, rows, tries=SEVEN),
    )
    ratios = *(way.work / whole.time(method, rows).work for way in ways), SEVEN / local_gain(whole, part, method)
    return [whole.label, method, *(f"{ratio:.2f}" for ratio in ratios)]
