"""One task's models and timings, each made when it is first needed."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .projection import Projection, project
from measure import once, papers
from tasks import Setting, Task

PAPER_WORKERS = 7
COUNTS = (*range(1, PAPER_WORKERS + 1), 16, 64)
# nimbl's own choice of scan, and the paper's walk.
METHODS = {"scan": "auto", "walk": "walk"}
PATTERNS = ("mumbl", "dimbl")
ALL_ROWS = 1 << 30
# The test rows that are timed. One batch shows all there is to DIMBL, and the walk is too slow for more.
ROWS = {("scan", "mumbl"): ALL_ROWS, ("scan", "dimbl"): 2000, ("walk", "mumbl"): 84, ("walk", "dimbl"): 84}


class Trials:
    def __init__(self, task: Task, weights: Sequence[float] = ()) -> None:
        """Uses the paper's setting. Any weights replace its weighting."""
        self.task, self.setting = replace(task, scratch=Path(tempfile.mkdtemp(dir=task.scratch))), task.tuned
        if weights:
            file = self.task.write("weights", [f"{n} {weight}\n".encode() for n, weight in enumerate(weights, 1)])
            self.setting = Setting(
                re.sub(r"-w\d ", "", self.setting.flags) + f" -w {file}",
                re.sub(r"--weighting \S+", "", self.setting.options) + f" --weights {','.join(map(str, weights))}",
            )
        self.label = f"`{task.name}`"
        self.timings: dict[tuple[object, ...], Projection] = {}

    def first(self, rows: int, weights: Sequence[float] = ()) -> "Trials":
        """The same task with only the first training rows."""
        lines = self.task.train.read_bytes().splitlines(keepends=True)[:rows]
        return Trials(replace(self.task, train=self.task.write(f"first{rows}", lines)), weights)

    def repeated(self, times: int) -> "Trials":
        """The same task with a longer test file."""
        return Trials(replace(self.task, test=self.task.write("repeated", self.task.test_rows() * times)))

    def model(self, tries: int) -> Path:
        path = self.task.scratch / f"model{tries}"
        if not path.exists():
            once(self.task.training(self.setting, "--segments", tries))
            (self.task.scratch / "model").rename(path)
        return path

    def statistics(self) -> Any:
        return papers("statistics", self.model(1))

    def queries(self, rows: int) -> Path:
        path = self.task.scratch / f"queries{rows}"
        return path if path.exists() else self.task.write(path.name, self.task.sample(rows))

    def time(
        self, method: str, rows: int, pattern: str = "mumbl", workers: int = 1, tries: int = 1, board: str = "own"
    ) -> Projection:
        key = method, rows, pattern, workers, tries, board
        if key not in self.timings:
            # A sample is cut into as many batches as the whole file would be, however small they get.
            fewest = ALL_ROWS if rows == ALL_ROWS else 1
            arguments = self.model(tries), self.queries(rows), METHODS[method], pattern, workers, board, fewest
            self.timings[key] = project(papers("shares", *arguments), workers)
        return self.timings[key]

    def shared_out(self, method: str, pattern: str, workers: int, rows: int = 0, board: str = "own") -> Projection:
        """DIMBL gets a trie for each classifier. One classifier is the same under both patterns."""
        rows = rows or ROWS[method, pattern]
        if pattern == "mumbl" or workers == 1:
            return self.time(method, rows, workers=workers)
        return self.time(method, rows, pattern, workers, workers, board)

    def speedup(self, method: str, pattern: str, workers: int, board: str = "own") -> float:
        return self.shared_out(method, pattern, 1).path / self.shared_out(method, pattern, workers, board=board).path
