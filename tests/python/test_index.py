"""Own ids, filters, radii, measured recall and changes of an index."""

import copy
import multiprocessing
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import nimbl

from samples import blobs, command

BASE = blobs(3000, 1)[0]
QUERIES = blobs(1000, 2)[0]
DISTANCES = cdist(QUERIES[:50], BASE)
NAMES = np.array([f"doc {row:04}" for row in range(3000)])
NUMBERS = np.arange(3000) * 3**32 - 2**62


@pytest.mark.parametrize("ids", [NAMES, NUMBERS], ids=["strings", "integers"])
def test_own_ids_come_back_from_every_call(ids, tmp_path):
    built = nimbl.Index.build(BASE[:2900], ids=ids[:2900])
    assert list(built.add(BASE[2900:], ids=ids[2900:])) == list(ids[2900:])
    built.save(tmp_path / "index")
    for index in (built, nimbl.Index.load(tmp_path / "index"), pickle.loads(pickle.dumps(built))):
        assert index.search(QUERIES[:50], 5, exact=True)[0].tolist() == ids[np.argsort(DISTANCES)[:, :5]].tolist()
        assert np.array_equal(index.get(ids[[2950, 3]]), BASE[[2950, 3]].astype("f4"))
        assert index.get(ids[7]).shape == (16,) and ids[7] in index and 1.5 not in index and 2**70 not in index


@pytest.mark.parametrize("form", [list, tuple, pd.Series, pd.Index, pl.Series, pa.array, lambda ids: iter(ids)])
@pytest.mark.parametrize("ids", [["b", "a"], [2**63 - 1, -1]])
def test_ids_come_in_any_container(form, ids):
    assert nimbl.Index.build(BASE[:2], ids=form(ids)).search(BASE[0], 2)[0].tolist() == ids


@pytest.mark.parametrize(
    "ids", [["a", 1], [1.0, 2.0], [1, 2**63], np.array([1, 2**63], "u8"), [1, 1], [1], ["a", None]]
)
def test_other_ids_are_refused(ids):
    with pytest.raises(ValueError, match="; give"):
        nimbl.Index.build(BASE[:2], ids=ids)


def test_an_empty_index_grows_and_an_id_is_replaced():
    index = nimbl.Index.build(np.empty((0, 16)))
    assert index.search(QUERIES[:3])[0].shape == (3, 0) and index.get([]).shape == (0, 16)
    index.add(BASE[:2], ids=["a", "b"])
    index.add(BASE[5:6], ids=["a"])
    assert len(index) == 2 and index.search(BASE[5], 1)[1] == 0


def test_sparse_rows_come_back_sparse():
    rows = sparse.csr_array(np.eye(5)[:4] * 3)
    assert np.array_equal(nimbl.Index.build(rows, "cosine").get([2, 0]).toarray(), rows.toarray()[[2, 0]])


def test_a_copy_does_not_share_changes():
    index = nimbl.Index.build(BASE[:10])
    other = copy.copy(index)
    index.remove([1])
    other.add(BASE[10:12])
    assert (len(index), len(other)) == (9, 12)


def test_filters():
    index, allowed = nimbl.Index.build(BASE), np.arange(5, 3000, 7)
    prepared = index.filter(allowed)
    for allow in (allowed, set(allowed.tolist()), range(5, 3000, 7), prepared, pickle.loads(pickle.dumps(prepared))):
        ids = index.search(QUERIES[:50], 4, allow=allow, exact=True)[0]
        assert np.array_equal(ids, allowed[np.argsort(DISTANCES[:, allowed])[:, :4]])
    assert index.search(QUERIES, allow=[1, 2, 99_999])[0].shape == (1000, 2)
    assert index.search(QUERIES, allow=[])[1].shape == (1000, 0)
    with pytest.raises(ValueError, match="flatnonzero"):
        index.search(QUERIES, allow=np.ones(3000, bool))


def test_a_radius_gives_an_array_for_each_query():
    index, radius = nimbl.Index.build(BASE), np.quantile(DISTANCES, 0.002)
    ids, distances = index.search_radius(QUERIES[:50], radius, exact=True)
    for own, near, true in zip(ids, distances, DISTANCES, strict=True):
        assert own.tolist() == np.argsort(true)[: (true <= radius).sum()].tolist() and np.allclose(near, true[own])
    assert np.array_equal(index.search_radius(QUERIES[1], radius, exact=True)[0], ids[1])
    assert index.search_radius(QUERIES[:0], radius) == ([], [])


def test_a_radius_that_takes_in_too_much_is_refused():
    index = nimbl.Index.build(np.zeros((400, 1), "f4"))
    with pytest.raises(ValueError, match="which is the limit"):
        index.search_radius(np.zeros((126_000, 1), "f4"), 1.0)


def test_the_recall_is_told_and_the_runner_measures_the_same(tmp_path):
    index = nimbl.Index.build(BASE)
    ids, _, (recall, queries) = index.search(QUERIES, return_recall=True)
    index.save(tmp_path / "index")
    np.save(tmp_path / "queries.npy", QUERIES)
    command("search", tmp_path / "index", tmp_path / "queries.npy", "-o", tmp_path / "ids.npy")
    assert recall >= 0.945 and queries >= 100 and np.array_equal(ids, np.load(tmp_path / "ids.npy"))
    assert index.search(QUERIES[0], return_recall=True)[2] == nimbl.Recall(None, 0)
    assert index.search(QUERIES[0], exact=True, return_recall=True)[2].recall == 1


def grow(index):
    for _ in range(3):
        index.add(QUERIES[:100])
    return index.search(QUERIES[:20])[0].tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_of_fork_finishes_a_merge_that_its_parent_began():
    index = nimbl.Index.build(blobs(9000, 3)[0])
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    index.add(BASE[:600])
    child = context.Process(target=lambda: results.put(grow(index)))
    child.start()
    child.join(60)
    assert child.exitcode == 0 and results.get() == grow(index)
