"""The tasks of the parallel k-NN paper, and TiMBL's speed on them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import NIMBL, Command, once


@dataclass(frozen=True)
class Setting:
    """The same options for TiMBL and for nimbl."""

    flags: str
    options: str

    @property
    def parameters(self) -> dict[str, Any]:
        """The options as Python takes them."""
        words = self.options.split()
        pairs = zip(words[::2], words[1::2], strict=True)
        return {name.lstrip("-"): int(value) if value.isdigit() else value for name, value in pairs}

    def __str__(self) -> str:
        return f"`{self.flags}`" if self.flags else "defaults"


DEFAULTS = Setting("", "")
PAPER = {
    "chunk": Setting("-k15 -mM -dIL", "-k 15 --metric mvdm --decay linear"),
    "ner": Setting("-k3 -mJ -dED1", "-k 3 --metric jeffrey --decay exponential"),
    "conf": Setting("-k15 -mM -dID", "-k 15 --metric mvdm --decay inverse"),
    "trans": Setting("-k35 -w2 -mJ -dED1", "-k 35 --weighting info-gain --metric jeffrey --decay exponential"),
    "predict": Setting("-k25 -mJ -dID", "-k 25 --metric jeffrey --decay inverse"),
}
# Long enough that the noise in TiMBL's training time, which is subtracted, does not matter.
TIMBL_SECONDS = 5.0


def labelled(lines: list[bytes]) -> tuple[list[list[str]], list[str]]:
    """The features and the class of each row."""
    rows = [[cell.decode() for cell in line.split()] for line in lines if line.strip()]
    return [row[:-1] for row in rows], [row[-1] for row in rows]


@dataclass(frozen=True)
class Task:
    name: str
    train: Path
    test: Path
    scratch: Path

    @staticmethod
    def named(name: str, data: Path, scratch: Path) -> "Task":
        return Task(name, data / f"{name}.train", data / f"{name}.test", scratch)

    @property
    def tuned(self) -> Setting:
        """The paper's setting, or a typical one for a task that the paper does not have."""
        return PAPER.get(self.name, PAPER["conf"])

    def test_rows(self) -> list[bytes]:
        return self.test.read_bytes().splitlines(keepends=True)

    def sample(self, size: int) -> list[bytes]:
        """Test rows spread evenly over the file."""
        rows = self.test_rows()
        return [rows[index * len(rows) // size] for index in range(size)] if size < len(rows) else rows

    def write(self, name: str, rows: list[bytes]) -> Path:
        (self.scratch / name).write_bytes(b"".join(rows))
        return self.scratch / name

    def folds(self, rows: list[bytes], count: int = 10) -> tuple[Path, list[Path]]:
        """A list of folds for TiMBL's cross-validation, and the folds."""
        ends = [fold * len(rows) // count for fold in range(count + 1)]
        folds = [self.write(f"fold{fold}", rows[ends[fold] : ends[fold + 1]]) for fold in range(count)]
        return self.write("folds", [bytes(fold) + b"\n" for fold in folds]), folds

    def training(self, setting: Setting, *more: object) -> Command:
        model = self.scratch / "model"
        return [NIMBL, "train", self.train, "-o", model, "--format", "columns", *setting.options.split(), *more]

    def classifying(self, test: Path, *more: object) -> Command:
        """Uses the model that `training` saved last."""
        return [NIMBL, "classify", self.scratch / "model", test, "--format", "columns", *more]

    def timbl(self, setting: Setting, *more: object) -> Command:
        return ["timbl", "-FColumns", "-f", self.train, *setting.flags.split(), *more]

    def run_timbl(self, setting: Setting, rows: list[bytes]) -> tuple[float, list[str]]:
        """TiMBL's CPU seconds, training included, and its labels."""
        output = self.scratch / "timbl.out"
        cost = once(self.timbl(setting, "-t", self.write("rows", rows), "-o", output))
        return cost.cpu, [line.split()[-1].decode() for line in output.read_bytes().splitlines()]

    def timbl_speed(self, setting: Setting, rows: list[bytes]) -> tuple[float, list[str]]:
        """TiMBL's rows per CPU second without its training, and its labels for as many of the rows as it was given."""
        training = min(self.run_timbl(setting, rows[:1])[0] for _ in range(2))
        size = min(100, len(rows))
        while True:
            cpu, labels = self.run_timbl(setting, rows[:size])
            seconds = max(cpu - training, 1e-3)
            if seconds >= TIMBL_SECONDS / 2 or size == len(rows):
                return (size - 1) / seconds, labels
            size = min(len(rows), 20 * size, int(size * TIMBL_SECONDS / seconds))
