"""The paper's Table 1, and the spread of the feature weights."""

from statistics import mean, pstdev

from .trials import Trials
from measure import table

HEADER = ["Task", "Training rows", "Test rows", "Features", "Values per feature", "Classes", "Entropy", "Spread"]
PAPER = {
    "chunk": ("211,727", "43,377", "14", "44 to 2,669", "22", "2.65", "0.91"),
    "ner": ("203,621", "46,435", "14", "45 to 23,623", "8", "0.98", "0.80"),
    "conf": ("80,000", "19,833", "10", "1,220 to 13,883", "2", "0.92", "0.47"),
    "trans": ("20,000", "27,805", "7", "2,746 to 3,305", "2,887", "8.93", "0.26"),
    "predict": ("20,000", "20,000", "14", "3,748", "3,748", "9.52", "0.03"),
}


def spread(trials: Trials) -> float:
    """The standard deviation of the weights, once their mean is 1."""
    weights: list[float] = trials.statistics()["weights"]
    return pstdev(weights) / mean(weights)


def show(tasks: list[Trials]) -> None:
    table("The tasks, with the paper's figure in brackets where it differs", HEADER, map(row, tasks))


def row(trials: Trials) -> list[str]:
    found = trials.statistics()
    ours = (
        f"{found['instances']:,}",
        f"{len(trials.task.test_rows()):,}",
        f"{len(found['values'])}",
        f"{min(found['values']):,} to {max(found['values']):,}",
        f"{found['classes']:,}",
        f"{found['entropy']:.2f}",
        f"{spread(trials):.2f}",
    )
    pairs = zip(ours, PAPER[trials.task.name], strict=True)
    return [trials.label, *(own if own == theirs else f"{own} ({theirs})" for own, theirs in pairs)]
