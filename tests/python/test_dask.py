"""Both patterns on a cluster of separate processes."""

import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster, WorkerPlugin
from scipy import sparse

import nimbl
import nimbl.dask
from nimbl._answers import Wanted
from nimbl._table import table_of

from samples import blobs, words

X, y = words(3000, 1, width=6)
QUERIES, _ = words(1000, 2, width=6, alphabet=5)
PATTERNS = pytest.mark.parametrize("pattern", ["mumbl", "dimbl"])


@pytest.fixture(scope="module")
def client():
    # Without an address for it, the scheduler's status server would listen on every interface.
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=3, threads_per_worker=1, processes=True, **loopback) as cluster:
        # Without a default client, no call can use any other than the one that it was given.
        own = Client(cluster, set_as_default=False)
        yield own
        own.close()


def saved(path, **setting):
    classifier = nimbl.Classifier(**setting).fit(X, y)
    classifier.save(path)
    return classifier


@PATTERNS
@pytest.mark.parametrize(
    "setting",
    [
        {"segments": 3},
        {"k": 5, "metric": "mvdm", "decay": "linear", "segments": 7},
        {"k": 3, "weighting": "none"},
        {"algorithm": "tribl2", "segments": 4},
        {"algorithm": "igtree"},
    ],
    ids=str,
)
def test_a_cluster_equals_one_process(client, pattern, setting, tmp_path):
    here = saved(tmp_path / "model", **setting)
    there = nimbl.dask.Classifier(client, tmp_path / "model", pattern, batch_size=300)
    assert np.array_equal(there.predict(QUERIES), here.predict(QUERIES))
    assert np.array_equal(there.predict_proba(np.array(QUERIES)), here.predict_proba(QUERIES))
    assert np.array_equal(there.predict_top(QUERIES, 2)[0], here.predict_top(QUERIES, 2)[0])
    if here.algorithm != "igtree":
        assert there.neighbours(QUERIES[:50]) == here.neighbours(QUERIES[:50])


@PATTERNS
@pytest.mark.parametrize("exact", [False, True])
def test_an_index_on_a_cluster_equals_one_process(client, pattern, exact, tmp_path):
    here, queries = nimbl.Index.build(blobs(3000, 1)[0]), blobs(500, 2)[0]
    here.save(tmp_path / "index")
    there = nimbl.dask.Index(client, tmp_path / "index", pattern, batch_size=200)
    assert np.array_equal(there.search(queries, exact=exact), here.search(queries, exact=exact))


@PATTERNS
def test_a_call_is_measured_once_and_takes_ids_filters_and_a_radius(client, pattern, tmp_path):
    names = [f"v{row}" for row in range(3000)]
    here, queries = nimbl.Index.build(blobs(3000, 1)[0], ids=names), blobs(1100, 2)[0]
    here.save(tmp_path / "index")
    there = nimbl.dask.Index(client, tmp_path / "index", pattern, batch_size=400)
    for allow in (None, names[::2]):
        ours, theirs = (index.search(queries, allow=allow, return_recall=True) for index in (here, there))
        assert np.array_equal(ours[0], theirs[0]) and ours[2] == theirs[2]
    ours, theirs = (index.search_radius(queries, float(np.median(ours[1])))[0] for index in (here, there))
    assert list(map(list, ours)) == list(map(list, theirs)) and any(map(len, ours))


def replace(path, contents):
    """Puts another file in its place, as a worker with a disk of its own would find there."""
    # After one large write, Linux may map megabytes of the file for each page that is read.
    with path.with_suffix(".new").open("wb") as file:
        file.writelines(contents[start : start + 65536] for start in range(0, len(contents), 65536))
    path.with_suffix(".new").replace(path)


@PATTERNS
def test_a_copy_of_the_file_is_accepted_unless_it_is_damaged(client, pattern, tmp_path):
    path = tmp_path / "model"
    here, there = saved(path), nimbl.dask.Classifier(client, path, pattern)
    contents = path.read_bytes()
    replace(path, contents.replace(b"v0", b"w0", 1))
    with pytest.raises(ValueError, match="checksum does not match"):
        there.predict(QUERIES)
    replace(path, contents)
    assert np.array_equal(there.predict(QUERIES), here.predict(QUERIES))


def packed(model, rows):
    return model.pack(table_of(rows), {"decimal": None, "date_order": None, "is_frame": False}, 0, len(rows))


def test_a_batch_reports_its_size():
    numbers, text = np.ones((1000, 100)), [[f"{row:0100}"] * 8 for row in range(1000)]
    model = nimbl.Classifier(symbolic="all").fit(text[:2], ["a", "b"])._fitted.model
    for is_index, queries in [(False, packed(model, text)), (True, numbers), (True, sparse.csr_array(numbers))]:
        batch = nimbl.dask._Batch(nimbl.dask._File("", is_index, 0, (0, 0, 0)), queries, None)
        assert 800_000 <= sizeof(batch) < 1_600_000


@PATTERNS
@pytest.mark.filterwarnings("error:Sending large graph")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_default_batch_of_long_vectors_is_no_large_graph(client, pattern, dtype, tmp_path):
    queries = blobs(4100, 1, dimensions=768)[0].astype(dtype)
    here = nimbl.Index.build(queries[:10])
    here.save(tmp_path / "index")
    there = nimbl.dask.Index(client, tmp_path / "index", pattern)
    assert np.array_equal(there.search(queries, 1), here.search(queries, 1))


def resident_bytes(path):
    mappings = re.findall(
        rf"{re.escape(str(path))}\n.*?^Rss: +(\d+) kB", Path("/proc/self/smaps").read_text(), re.S | re.M
    )
    return 1024 * sum(map(int, mappings))


@pytest.mark.skipif(sys.platform != "linux", reason="it asks /proc")
@pytest.mark.parametrize("copied", [False, True])
def test_a_part_holds_only_its_own_segments(copied, tmp_path):
    codes, path = np.random.default_rng(0).integers(300, size=(400_000, 24)), tmp_path / "model"
    nimbl.Classifier(symbolic="all", segments=8).fit(codes, codes[:, 0] % 5).save(path)
    file, model = nimbl.dask._verified(path, is_index=False)
    rows = packed(model, codes[:100] + 1)
    del model
    if copied:
        replace(path, path.read_bytes())
    nimbl.dask._search(nimbl.dask._Batch(file, rows, Wanted()), 3, 8)
    assert 0 < resident_bytes(path) < path.stat().st_size / 2


@PATTERNS
def test_errors_reach_the_client(client, pattern, tmp_path):
    saved(tmp_path / "model")
    there = nimbl.dask.Classifier(client, tmp_path / "model", pattern, batch_size=300)
    with pytest.raises(ValueError, match="row 1001: expected 6 features"):
        there.predict([*QUERIES, ["short"]])
    there = nimbl.dask.Classifier(client, (tmp_path / "model").rename(tmp_path / "moved"), pattern)
    saved(tmp_path / "moved", k=3, segments=2)
    with pytest.raises(ValueError, match="not the file that the client opened"):
        there.predict(QUERIES)


@PATTERNS
def test_a_worker_is_killed_in_mid_run(client, pattern, tmp_path):
    here, mark = saved(tmp_path / "model", k=3, segments=3), tmp_path / "killed"
    client.wait_for_workers(3)
    victim = min(client.nthreads())

    class Killer(WorkerPlugin):
        """Kills one worker as it starts its fourth task."""

        started = 0

        def setup(self, worker):
            self.doomed = worker.address == victim

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.doomed and self.started == 4:
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(Killer(), name="killer")
    shares = nimbl.dask.Classifier(client, tmp_path / "model", pattern, batch_size=20).predict_proba(QUERIES)
    assert mark.exists() and victim not in client.nthreads()
    assert np.array_equal(shares, here.predict_proba(QUERIES))
    client.wait_for_workers(3)
    client.unregister_worker_plugin("killer")
