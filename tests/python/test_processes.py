"""Threads, `fork`, Ctrl-C and the command."""

import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import nimbl

from samples import blobs, command, words

X, y = words(5000, 1, width=8)
QUERIES, _ = words(1000, 2, width=8)


def test_many_threads_share_a_model():
    classifier = nimbl.Classifier(3).fit(X, y)
    expected = list(classifier.predict(QUERIES))
    with ThreadPoolExecutor(8) as pool:
        assert all(list(labels) == expected for labels in pool.map(classifier.predict, [QUERIES] * 16))
        assert list(pool.map(classifier.predict_one, QUERIES)) == expected


def test_no_update_is_lost_between_threads():
    classifier = nimbl.Classifier().fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: classifier.partial_fit([[f"n{number}"] * 8], [f"n{number}"]), range(20)))
    assert len(classifier.classes_) == 24


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_everything_works_after_fork():
    vectors, _ = blobs(5000, 1, dimensions=128)
    classifier = nimbl.Classifier(3, metric="mvdm").fit(X, y)
    indexes = [nimbl.Index.build(vectors[:1000], "cosine", embedding=name) for name in ("linear", "spectral")]

    def work():
        return [
            classifier.predict(QUERIES).tolist(),
            nimbl.Classifier(segments=2).fit(X, y).partial_fit(X, y).predict(QUERIES).tolist(),
            nimbl.Classifier().leave_one_out(X, y).accuracy,
            [index.search(vectors, exact=exact)[0].tolist() for index in indexes for exact in (False, True)],
            nimbl.TSK().fit_predict(vectors[:500]).tolist(),
        ]

    expected = work()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(work() != expected), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_idle_actors_of_a_parent_never_stall_its_children():
    classifiers = [nimbl.Classifier(n_jobs=8).fit(X[:100], y[:100]) for _ in range(8)]

    def work():
        return [classifier.predict(QUERIES[:200]).tolist() for classifier in classifiers]

    expected = work()
    for _ in range(20):
        child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(work() != expected), daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0


INTERRUPTED = """
import os, signal, sys, threading, numpy as np, nimbl
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).integers(100, size=(200_000, 8))
y = X[:, 0] % 5
classifier = nimbl.Classifier(metric="cosine").fit(X, y)
# Each call would take hours, and this thread runs only if the call lets go of the interpreter.
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    eval(sys.argv[1])
except KeyboardInterrupt:
    print("interrupted", classifier.predict_one(X[0]) == y[0], flush=True)
    os._exit(0)
"""


@pytest.mark.parametrize("call", ["classifier.predict(np.tile(X + 1, (5, 1)))", "classifier.leave_one_out(X, y)"])
def test_ctrl_c_ends_a_long_call(call):
    run = subprocess.run([sys.executable, "-c", INTERRUPTED, call], capture_output=True, text=True, timeout=120)
    assert run.stdout == "interrupted True\n", run.stderr


def test_the_command_gives_its_status_and_heeds_ctrl_c():
    assert command("--version").stdout == f"nimbl {nimbl.__version__}\n"
    failed = command("info", "absent", check=False)
    assert failed.returncode == 1 and "absent" in failed.stderr
    with subprocess.Popen(
        [sys.executable, "-m", "nimbl", "evaluate", "-"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as waiting:
        # More than a pipe holds, so the command has started by the time that this returns.
        waiting.stdin.write(b"a b\n" * 100_000)
        waiting.stdin.flush()
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(60) == -signal.SIGINT
