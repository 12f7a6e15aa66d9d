"""Fast, exact nearest-neighbour classification, and search and clustering of vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import VERSION

if TYPE_CHECKING:
    from ._answers import Neighbour, Slot
    from ._classifier import Classifier, Evaluation, Round
    from ._index import Index
    from ._search import Filter, Recall
    from ._tsk import TSK

__version__ = VERSION
__all__ = ["TSK", "Classifier", "Evaluation", "Filter", "Index", "Neighbour", "Recall", "Round", "Slot"]

# Importing scikit-learn takes longer than most runs of the `nimbl` command, so it waits until it is needed.
_MODULES = {
    "Classifier": "_classifier",
    "Evaluation": "_classifier",
    "Round": "_classifier",
    "Index": "_index",
    "Filter": "_search",
    "Recall": "_search",
    "Neighbour": "_answers",
    "Slot": "_answers",
    "TSK": "_tsk",
}


def __getattr__(name: str) -> Any:
    if name in ("dask", "timbl"):
        return import_module(f"{__name__}.{name}")
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
