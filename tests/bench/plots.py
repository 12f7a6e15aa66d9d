"""Figures that are saved as SVG, the same from run to run."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as pyplot


def panels(rows: int, columns: int, height: float = 3.3, **shared: Any) -> Any:
    """A grid of axes, as wide as a page."""
    return pyplot.subplots(rows, columns, figsize=(10, height * rows), squeeze=False, layout="constrained", **shared)[1]


def save(axes: Any, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nimbl"}):
        axes[0, 0].figure.savefig(path, metadata={"Date": None})
