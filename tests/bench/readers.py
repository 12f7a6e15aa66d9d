"""The readers: speed and memory for each form of file, and a million queries."""

import gzip
import json
import tempfile
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from measure import NIMBL, STOPWATCH, once, output_of, peak_megabytes, table

Row = list[object]
Cells = list[list[str]]


def separated(rows: Cells, separator: str, quote_all: bool = False) -> str:
    def field(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if quote_all or separator in cell or '"' in cell else cell

    return "".join(separator.join(map(field, row)) + "\n" for row in rows)


def arff(rows: Cells, sparse: bool) -> tuple[bytes, bytes]:
    def value(cell: str) -> str:
        return cell if cell.isalnum() else "'" + cell.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def line(row: list[str]) -> str:
        if sparse:
            return "{" + ",".join(f"{index} {value(cell)}" for index, cell in enumerate(row)) + "}\n"
        return ",".join(map(value, row)) + "\n"

    attributes = "".join(f"@attribute a{index} string\n" for index in range(len(rows[0])))
    return f"@relation data\n{attributes}@data\n".encode(), "".join(map(line, rows)).encode()


# Each form gives the start of a file, and a body that may be repeated.
FORMS: dict[str, Callable[[Cells], tuple[bytes, bytes]]] = {
    "columns": lambda rows: (b"", "".join(" ".join(row) + "\n" for row in rows).encode()),
    "CSV": lambda rows: (b"", separated(rows, ",").encode()),
    "CSV, all quoted": lambda rows: (b"", separated(rows, ",", quote_all=True).encode()),
    "CSV in gzip": lambda rows: (b"", gzip.compress(separated(rows, ",").encode(), 6)),
    "CSV in UTF-16": lambda rows: (b"\xff\xfe", separated(rows, ",").encode("utf-16-le")),
    "ARFF": lambda rows: arff(rows, sparse=False),
    "sparse ARFF": lambda rows: arff(rows, sparse=True),
}


def run(data: Path, only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in only or ["chunk"]:
            header = ["Form", "Size", "MB of text", "Reading, MB/s", "Reading, MB", "Training, CPU s", "Training, MB"]
            table(f"Reading `{name}.train` on one core", header, forms(data / f"{name}.train", Path(scratch)))
            header = ["Queries", "CPU s", "Peak MB"]
            table(f"Classifying with one model of `{name}`", header, queries(data, name, Path(scratch)))


def forms(source: Path, scratch: Path) -> Iterator[Row]:
    rows = [line.split() for line in source.read_text().splitlines() if line.strip()]
    path = scratch / "data"
    reading = [STOPWATCH, "read", path]
    training = [NIMBL, "train", path, "-o", "/dev/null", "--workers", 1]
    for form, write in FORMS.items():
        start, body = write(rows)
        for times in (1, 10):
            path.write_bytes(start + body * times)
            runs = [json.loads(output_of(reading)) for _ in range(3)]
            if runs[0]["rows"] != len(rows) * times:
                raise SystemExit(f"{form}: read {runs[0]['rows']} rows of {len(rows) * times}")
            megabytes = runs[0]["bytes"] / 1e6
            speed = megabytes / median(result["seconds"] for result in runs)
            costs = [peak_megabytes(reading), once(training).cpu, peak_megabytes(training)]
            yield [form, f"{times}x", megabytes, speed, *costs]


def queries(data: Path, name: str, scratch: Path) -> Iterator[Row]:
    model, test = scratch / "model", scratch / "test"
    once([NIMBL, "train", data / f"{name}.train", "-o", model])
    lines = [line for line in (data / f"{name}.test").read_bytes().splitlines(keepends=True) if line.strip()]
    command = [NIMBL, "classify", model, test, "-o", "/dev/null"]
    for count in (100_000, 1_000_000):
        test.write_bytes(b"".join(islice(cycle(lines), count)))
        yield [f"{count:,}", once(command).cpu, peak_megabytes(command)]
