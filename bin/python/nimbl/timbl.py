"""python-timbl's interface: `import nimbl.timbl as timbl`."""

import codecs
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._timbl_output import Outcome, outcomes

__all__ = ["ClassifyException", "LoadException", "TimblClassifier"]

_DELIMITERS = {"Tabbed": "\t", "Columns": " ", "Sparse": ""}
#: The distance of an answer that `allowtopdistribution=False` withholds.
_FAR = 999999


class LoadException(Exception):
    """A file or a model that the call needs is not there."""


class ClassifyException(Exception):
    """The features cannot be classified."""


class TimblClassifier:
    """A classifier that takes TiMBL's flags, and keeps its files at `fileprefix` + .train, .ibase, .wgt and .out.

    `format` is "Tabbed", "Columns" or "Sparse". With `dist`, `classify` also gives the distribution, which `normalize`
    scales to a sum of 1, and the distance. Appended instances are written out whenever there are `flushthreshold` of
    them: over an old file if `overwrite`, and to a temporary one in `flushdir` if `sklearn`. `debug` prints the log.
    `threading` changes nothing, since any number of threads may classify at once.
    """

    def __init__(
        self,
        fileprefix: str | os.PathLike[str],
        timbloptions: str,
        format: str = "Tabbed",
        dist: bool = True,
        encoding: str = "utf-8",
        overwrite: bool = True,
        flushthreshold: int = 10000,
        threading: bool = False,
        normalize: bool = True,
        debug: bool = False,
        sklearn: bool = False,
        flushdir: str | None = None,
    ) -> None:
        if not isinstance(timbloptions, str):
            raise TypeError(f"the options are {timbloptions!r}; give TiMBL's flags as one string")
        self.format = format.capitalize()
        if self.format not in _DELIMITERS:
            raise ValueError(f"{format!r} is no format; use one of {', '.join(_DELIMITERS)}")
        self.fileprefix, self.timbloptions = os.fspath(fileprefix), timbloptions
        self.delimiter, self.encoding = _DELIMITERS[self.format], encoding
        self.dist, self.normalize, self.debug, self.threading = dist, normalize, debug, threading
        self.flushthreshold, self.sklearn = flushthreshold, sklearn
        self.instances: list[str] = []
        self.flushed = not overwrite
        self.api: _native.Session | None = None
        # The engine reads a file in UTF-16 as UTF-8, and any other as bytes.
        self._engine_encoding = "utf-8" if codecs.lookup(encoding).name.startswith("utf") else encoding
        self._accuracy: float | None = None
        self._last = _Last()
        #: Held while the training file is written or read.
        self._lock = _native.Lock()
        self._training_file = self.fileprefix + ".train"
        if sklearn:
            descriptor, self._training_file = tempfile.mkstemp(".train", dir=flushdir)
            os.close(descriptor)
            weakref.finalize(self, _discard, self._training_file, os.getpid())

    def validatefeatures(self, features: Sequence[object]) -> list[str]:
        """The features as strings, if a line of the file can hold them."""
        if not isinstance(features, list | tuple):
            raise ValueError("the features must be a list or a tuple")
        values = [str(value) for value in features]
        for value in values:
            self._check("feature", value)
        return values

    def append(self, features: Sequence[object], classlabel: object) -> None:
        """Adds a training instance."""
        self.instances.append(self._line(features, classlabel))
        if len(self.instances) >= self.flushthreshold:
            self.flush()

    def flush(self) -> bool:
        """Writes out the appended instances, and tells whether there were any."""
        return self._lock.run(self._flush)

    def addinstance(
        self, testfile: str | os.PathLike[str], features: Sequence[object], classlabel: object = "?"
    ) -> None:
        """Adds a line to a test file."""
        self._write(os.fspath(testfile), "a", [self._line(features, classlabel)])

    def train(self, save: bool = False) -> None:
        """Learns from all that was appended, or else from the training file that is there."""
        self._lock.run(lambda: self._start("-f", self._training_data()))
        if save:
            self.save()

    def save(self) -> None:
        """Writes the instance base and the weights, in TiMBL's formats."""
        if self.api is None:
            raise LoadException("there is nothing to save; call train() first")
        self.api.save(self.fileprefix + ".ibase", self.fileprefix + ".wgt")

    def load(self) -> None:
        """Loads the instance base, which TiMBL may have written."""
        self._load()

    def classify(self, features: Sequence[object], allowtopdistribution: bool = True) -> Any:
        """The label; with `dist`, a tuple of the label, the distribution and the distance.

        Without `allowtopdistribution`, a tree algorithm that matches not even one feature gives an empty answer.
        """
        session = self.api or self._load()
        self._last.line = line = self._line(features, "?")
        try:
            encoded = line.encode(self._engine_encoding, "surrogateescape")
            if not self.dist:
                return session.label(encoded)
            label, distribution, distance, from_root = session.classify(encoded, bool(self.normalize))
        except ValueError as error:
            raise ClassifyException(f"cannot classify {features!r}: {error}") from None
        return ("", {}, _FAR) if from_root and not allowtopdistribution else (label, distribution, distance)

    def bestNeighbours(self) -> str:
        """The neighbours behind this thread's last `classify`, as `+v n` or `+v k` among the flags prints them."""
        if self.api is None or self._last.line is None:
            return ""
        output = self.api.output(self._last.line.encode(self._engine_encoding, "surrogateescape"))
        return output.partition(b"\n")[2].decode(self._engine_encoding, "surrogateescape")

    bestNeighbors = bestNeighbours

    def test(self, testfile: str | os.PathLike[str]) -> float:
        """Classifies a file into the .out file, and returns the accuracy."""
        return self._note(*(self.api or self._load()).test(testfile, self.fileprefix + ".out"))

    def leaveoneout(self) -> float:
        """Classifies each training instance by all the others into the .out file, and returns the accuracy."""
        test = "-t", "leave_one_out", "-o", self.fileprefix + ".out"
        return self._note(*self._lock.run(lambda: _native.evaluate(self._flags("-f", self._training_data(), *test))))

    def crossvalidate(self, foldsfile: str | os.PathLike[str]) -> float:
        """Tests each of the files listed in `foldsfile` on the others, and returns the accuracy over all their rows."""
        return self._note(*_native.evaluate(self._flags("-f", os.fspath(foldsfile), "-t", "cross_validate")))

    def getAccuracy(self) -> float:
        """The accuracy that `test`, `leaveoneout` or `crossvalidate` last returned."""
        if self._accuracy is None:
            raise LoadException("nothing has been tested; call test() first")
        return self._accuracy

    def readtestoutput(self) -> Iterator[Outcome]:
        """For each line of the .out file: the features, the true and the predicted class, the votes, the distance."""
        path = _existing(self.fileprefix + ".out", "call test() first")
        with open(path, encoding=self._engine_encoding, errors="surrogateescape", newline="\n") as lines:
            yield from outcomes(lines, self.delimiter)

    def settings(self) -> str:
        """The options in force, one on each line."""
        return "".join(f"{name} : {value}\n" for name, value in (self.api or self._load()).parameters().items())

    options = settings

    def _check(self, what: str, value: str) -> None:
        if "\n" in value or "\r" in value or (self.delimiter and self.delimiter in value):
            raise ValueError(f"the {what} {value!r} holds a line end or the delimiter of the {self.format} format")
        if self.delimiter == " " and value.encode(errors="replace").split() != [value.encode(errors="replace")]:
            raise ValueError(f"the {what} {value!r} is empty or holds white space; use the Tabbed format")

    def _line(self, features: Sequence[Any], classlabel: object) -> str:
        # Most lines show in a few scans that no value needs a closer look.
        if type(features) in (list, tuple):
            try:
                line = self.delimiter.join([*features, classlabel])  # type: ignore[list-item]
            except TypeError:
                line = self.delimiter.join(map(str, [*features, classlabel]))
            plain = line.count(self.delimiter) == len(features) and "\n" not in line and "\r" not in line
            if plain and self.delimiter == "\t" and line[-1:].strip():
                return line
        label = str(classlabel)
        self._check("class", label)
        if not label[-1:].strip():
            raise ValueError(f"the class {label!r} is empty or ends in white space, which a line cannot keep")
        return self.delimiter.join([*self.validatefeatures(features), label])

    def _write(self, path: str | os.PathLike[str], mode: str, lines: list[str]) -> None:
        with open(path, mode, encoding=self.encoding, errors="surrogateescape", newline="\n") as file:
            file.write("\n".join(lines) + "\n")

    def _flush(self) -> bool:
        # Other threads may append meanwhile, so only the lines that were written are dropped.
        lines = self.instances.copy()
        if not lines:
            return False
        self._write(self._training_file, "a" if self.flushed else "w", lines)
        del self.instances[: len(lines)]
        self.flushed = True
        return True

    def _training_data(self) -> str:
        self._flush()
        return _existing(self._training_file, "add instances with append()")

    def _flags(self, *files: str) -> list[str]:
        # An IGTree has a distribution only if it keeps its counts.
        shown = ["+vdb", "+vdi", "+D"] if self.dist else []
        return [*files, "-F", self.format, *self.timbloptions.split(), *shown]

    def _start(self, *files: str) -> _native.Session:
        if self.debug:
            print("nimbl timbl", *self._flags(*files), file=sys.stderr)
        self.api = _native.Session(self._flags(*files), self._engine_encoding)
        return self.api

    def _load(self) -> _native.Session:
        return self._start("-i", _existing(self.fileprefix + ".ibase", "train and save the classifier first"))

    def _note(self, accuracy: float, log: str) -> float:
        if self.debug:
            print(log, end="", file=sys.stderr)
        self._accuracy = accuracy
        return accuracy


class _Last(threading.local):
    line: str | None = None


def _existing(path: str, remedy: str) -> str:
    if not os.path.exists(path):
        raise LoadException(f"{path}: there is no such file; {remedy}")
    return path


def _discard(path: str, owner: int) -> None:
    # A child of `fork` must leave its parent's file.
    if os.getpid() == owner:
        Path(path).unlink(missing_ok=True)
