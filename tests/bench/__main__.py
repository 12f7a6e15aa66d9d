"""nimbl beside its peers, on the same files in one run. Each suite prints Markdown tables."""

import argparse
import importlib
from pathlib import Path

import measure

SUITES = {
    "symbolic": "IB1 against TiMBL: labels, speed, training, first answer, two workers and memory",
    "algorithms": "IGTree, the TRIBLs, evaluation and loading instance bases against TiMBL",
    "settings": "every algorithm, metric and kind of output against TiMBL, on data of many shapes",
    "numeric": "exact k-NN on 8 to 784 numbers against scikit-learn and faiss",
    "operations": "training, evaluating, tuning, updating, indexing and clustering, through each interface",
    "readers": "the speed and memory of each reader of data files",
    "language": "next-word models against TiMBL, and at 50 million instances in bounded memory",
    "vectors": "vector search against faiss, ScaNN and LoRANN: speed, recall, build time and size",
    "recall": "the recall that vector search delivers on overlapping passages, foreign queries and changed indexes",
    "filters": "filtered vector search against faiss and hnswlib, search by radius, and the time of changes",
    "python_api": "the Python package against the command, python-timbl and scikit-learn, and its cost under Dask",
    "cnns": "the tables and figures of the CNNS paper: TSK, the buckets and CNNSk beside their baselines",
    "parallel": "the tables and figures of the parallel k-NN paper: MUMBL and DIMBL, measured and projected",
    "tuning": "the settings that tuning finds, its time, and their accuracy beside that of the paper and the defaults",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python3 tests/bench",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:12}{purpose}" for name, purpose in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suite", choices=SUITES, metavar="SUITE")
    parser.add_argument("data", type=Path, help="the folder with the data; docs/benchmarks.md says what it holds")
    parser.add_argument("only", nargs="*", help="the data sets to use (default: the suite's usual ones)")
    arguments = parser.parse_args()
    measure.build()
    print(measure.machine(), flush=True)
    # Imported late, since only some suites need packages beyond the standard library.
    importlib.import_module(arguments.suite).run(arguments.data.resolve(), arguments.only)


if __name__ == "__main__":
    main()
