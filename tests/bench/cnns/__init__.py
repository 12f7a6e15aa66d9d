"""The experiments of Ling, Rong and Dong's *Clustering-based Nearest Neighbor Searching*. None is a timing."""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from . import classification, clustering, literal, neighbourhoods, skewed

PARTS = {
    "clustering": clustering.run,
    "skewed": skewed.run,
    "neighbourhoods": neighbourhoods.run,
    "classification": classification.run,
    "literal": literal.run,
}


def run(data: Path, only: list[str]) -> None:
    if not set(only) <= set(PARTS):
        sys.exit(f"the parts of this suite are {', '.join(PARTS)}")
    # The matrices are small, so more threads would only wait for each other.
    with threadpool_limits(1):
        for part in only or PARTS:
            PARTS[part](data)
