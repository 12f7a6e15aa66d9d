"""Every algorithm, metric and kind of output against TiMBL, on data of many shapes, with the same flags on one core."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import shapes
from measure import NIMBL, Command, in_turns, once, output_of, table
from tasks import DEFAULTS, PAPER, Setting, Task

Row = list[object]
CASES = {
    "words": [
        "",
        "-k100",
        "-w0 -k3",
        "-w3 -mM -k5",
        "-mS -k3 -L2",
        "-mL",
        "-mDC",
        "-k3 +vdb+di",
        "-k3 +vn",
        "-a2 -q2",
        "-a4",
        "-a4 -mM -k5",
        "-a3 -b1000",
        "-a1",
        "-a1 +D +vdb",
    ],
    "letters": ["", "-k7", "-w0 -k3", "-mM -k5", "-k3 +vdb+di", "-a2 -q2", "-a4"],
    "flat": ["", "-k100", "-mJ -k5", "-a4"],
    "sparse": ["", "-k5", "-mM", "-a4"],
    "numbers": ["-mN", "-mN -k100 -dID", "-mE -k5", "-mC -k5", "-mD -k5"],
    "mixed": ["-mO:N1-6", "-mM:N1-6 -k5", "-mO:E1-6 -k5", "-mO:N1-6 -a4"],
    "classes": ["", "-k3 +vdb", "-mM -k5", "-a2 -q1", "-a4", "-a4 +vdb"],
    "four": ["", "-mM -k5", "-a4"],
}
#: One case for each kernel, and for each way to use it.
KERNELS = [
    ("chunk", DEFAULTS),
    ("chunk", PAPER["chunk"]),
    ("predict", PAPER["predict"]),
    ("words", Setting("-mL", "--metric edit")),
    ("numbers", Setting("-mN -k5", "--metric numeric -k 5")),
    ("numbers", Setting("-mC -k5", "--metric cosine -k 5")),
]
#: TiMBL's formats: the flags, and how each writes a row of one-letter features and its class.
FORMATS: dict[str, Callable[[list[str], str], str]] = {
    "-FColumns": lambda cells, label: " ".join([*cells, label]),
    "-FTabbed": lambda cells, label: "\t".join([*cells, label]),
    "-FC4.5": lambda cells, label: ",".join([*cells, label]),
    "-FARFF": lambda cells, label: ",".join([*cells, label]),
    "-FCompact -l1": lambda cells, label: "".join([*cells, label[-1]]),
    "-FSparse": lambda cells, label: "".join(f"({at},1)" for at, on in enumerate(cells, 1) if on == "1") + label,
    "-FBinary": lambda cells, label: "".join(f"{at}," for at, on in enumerate(cells, 1) if on == "1") + label,
}
#: Each program gets more rows until it takes this long over them.
SECONDS = 0.4
SMALL = 100


def run(data: Path, only: list[str]) -> None:
    """A name may be followed by flags, as in `letters:-k3`, to time that case alone."""
    named = [name.partition(":") for name in only or CASES]
    cases = [(name, flags) for name, colon, given in named for flags in ([given] if colon else CASES[name])]
    with tempfile.TemporaryDirectory() as scratch:
        for name, _ in cases:
            shapes.make(data, name)
        header = ["Data", "Flags", "TiMBL", "nimbl", "Ratio", "Equal labels"]
        rows = (compare(Task.named(name, data, Path(scratch)), flags) for name, flags in cases)
        table("Rows per second, without training", header, rows)
        if not only:
            header = ["Flags", "TiMBL", "`nimbl timbl`", "`nimbl classify`"]
            table(f"Milliseconds for the whole command on {SMALL} rows", header, small(data, Path(scratch)))
            header = ["Format", "TiMBL", "nimbl", "Ratio"]
            table("CPU seconds to train on `sparse` and test one row", header, formats(data, Path(scratch)))
            header = ["Data", "Flags", "AVX-512", "AVX2", "Its share", "Portable", "Its share"]
            rows = (kernels(Task.named(name, data, Path(scratch)), setting) for name, setting in KERNELS)
            table("Rows per CPU second with each family of instructions", header, rows)


def compare(task: Task, flags: str) -> Row:
    theirs, their_labels = speed(task, ["timbl"], flags, 3)
    ours, our_labels = speed(task, ["taskset", "-c", 0, NIMBL, "timbl"], flags, 2000)
    pairs = list(zip(their_labels, our_labels, strict=False))
    equal = f"{sum(a == b for a, b in pairs):,} of {len(pairs):,}"
    return [f"`{task.name}`", f"`{flags}`" if flags else "defaults", theirs, ours, ours / theirs, equal]


def speed(task: Task, program: Command, flags: str, size: int) -> tuple[float, list[bytes]]:
    """The rows per second that a program reports, reading and writing included, and its labels for the first rows."""
    rows, out = task.test_rows(), task.scratch / "out"
    while True:
        size = min(size, len(rows))
        test = task.write("rows", rows[:size])
        log = output_of([*program, "-FColumns", "-f", task.train, "-t", test, "-o", out, *flags.split()])
        rate = float(log.rpartition("Seconds taken:")[2].partition("(")[2].split()[0])
        if size >= min(rate * SECONDS / 2, len(rows)):
            lines = (line for line in out.read_bytes().splitlines() if not line.startswith(b"#"))
            return rate, [line.split()[len(rows[0].split())] for line in lines]
        size = int(rate * SECONDS) + 1


def small(data: Path, scratch: Path) -> Iterator[Row]:
    task, out = Task.named("words", data, scratch), scratch / "out"
    train, test = task.write("train", task.test_rows()[:SMALL]), task.write("test", task.test_rows()[-SMALL:])
    for flags, options in (("", ""), ("-mM -k5", "--metric mvdm -k 5"), ("-a1", "--algorithm igtree")):
        arguments = ["-FColumns", "-f", train, "-t", test, "-o", out, *flags.split()]
        commands: list[Command] = [
            ["timbl", *arguments],
            [NIMBL, "timbl", *arguments],
            [NIMBL, "classify", train, test, "--format", "columns", "-o", out, *options.split()],
        ]
        once(commands[0])
        yield [f"`{flags}`" if flags else "defaults", *(1000 * cost.wall for cost in in_turns(commands, runs=21))]


def formats(data: Path, scratch: Path) -> Iterator[Row]:
    task = Task.named("sparse", data, scratch)
    rows = [line.split() for line in task.train.read_text().splitlines()]
    for flags, spell in FORMATS.items():
        start, lines = [b"@data\n"] * ("ARFF" in flags), [f"{spell(row[:-1], row[-1])}\n".encode() for row in rows]
        files = ["-f", task.write("train", start + lines), "-t", task.write("test", start + lines[:1])]
        arguments = [*flags.split(), f"-N{len(rows[0]) - 1}", *files, "-o", scratch / "out"]
        theirs, ours = in_turns([["timbl", *arguments], [NIMBL, "timbl", *arguments]], runs=1)
        yield [f"`{flags}`", theirs.cpu, ours.cpu, theirs.cpu / ours.cpu]


def kernels(task: Task, setting: Setting) -> Row:
    once(task.training(setting))
    rows = task.test_rows()[:10_000] if setting.flags else task.test_rows()
    test, families = task.write("rows", rows), ("avx512", "avx2", "portable")
    commands = [task.classifying(test, "--workers", 1, "--instructions", family) for family in families]
    best, avx2, portable = (len(rows) / cost.cpu for cost in in_turns(commands, runs=3))
    return [f"`{task.name}`", setting, best, avx2, f"{avx2 / best:.0%}", portable, f"{portable / best:.0%}"]
