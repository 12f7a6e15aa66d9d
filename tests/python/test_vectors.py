import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import nimbl
from nimbl._vectors import prepare

from samples import blobs, command

BASE, LABELS = blobs(2000, 1)
QUERIES, _ = blobs(200, 2)
FORMS = [np.asarray, np.asfortranarray, np.float64, np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_exact_search_equals_brute_force(form, distance):
    ids, distances = nimbl.Index.build(form(BASE[:500]), distance).search(form(QUERIES), 5, exact=True)
    true = cdist(QUERIES, BASE[:500], distance)
    assert np.allclose(distances, np.sort(true)[:, :5], atol=1e-5)
    assert np.allclose(distances, np.take_along_axis(true, ids, axis=1), atol=1e-5)


@pytest.mark.parametrize("distance", ["euclidean", "dot-product"])
def test_a_sparse_matrix_keeps_its_empty_last_columns(distance):
    matrix = sparse.csr_matrix(np.eye(3))
    index = nimbl.Index.build(matrix[:2], distance)
    assert index.dimensions == 3 and index.add(matrix[2]) == [2]
    assert index.search(np.eye(3), 1)[0].ravel().tolist() == [0, 1, 2]


def test_recall_and_shapes():
    index = nimbl.Index.build(BASE)
    ids, true = index.search(QUERIES)[0], np.argsort(cdist(QUERIES, BASE))[:, :10]
    assert np.mean([np.isin(own, row) for own, row in zip(ids, true, strict=True)]) > 0.9
    assert np.array_equal(index.search(QUERIES[3])[0], ids[3])
    assert index.search(QUERIES[:0])[0].shape == (0, 10)
    assert index.search(QUERIES, 5000, probes=1)[0].shape == (200, 2000)


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1"])
@pytest.mark.parametrize("embedding", ["linear", "spectral"])
@pytest.mark.parametrize("rows", [5, 500])
def test_an_array_is_read_in_place_and_not_kept(dtype, embedding, rows):
    base = (BASE[:rows] * 4 + 50).astype(dtype)
    assert prepare(base) is base
    index, queries = nimbl.Index.build(base, embedding=embedding), base[:5].copy()
    base[:] = 0
    assert list(index.search(queries, 1, exact=True)[0][:, 0]) == [0, 1, 2, 3, 4]


def test_files_and_pickles_answer_alike(tmp_path):
    index = nimbl.Index.build(BASE)
    index.save(tmp_path / "index")
    np.save(tmp_path / "queries.npy", QUERIES)
    command("search", tmp_path / "index", tmp_path / "queries.npy", "-o", tmp_path / "ids.npy")
    for own in (index, nimbl.Index.load(tmp_path / "index", pattern="dimbl"), pickle.loads(pickle.dumps(index))):
        assert np.array_equal(own.search(QUERIES)[0], np.load(tmp_path / "ids.npy"))


def test_adding_and_removing():
    index = nimbl.Index.build(BASE[:500])
    assert list(index.add(QUERIES[:3])) == [500, 501, 502]
    assert index.search(QUERIES[1], 1)[0] == 501
    index.remove(np.array([501]))
    assert len(index) == 502 and 501 not in index.search(QUERIES[1], 502)[0]
    with pytest.raises(ValueError, match="no vector with id 501"):
        index.remove([501])


def test_bad_vectors_are_named():
    with pytest.raises(ValueError, match="row 2 holds NaN in dimension 1"):
        nimbl.Index.build([[0, 1], [np.nan, 1]])
    with pytest.raises(ValueError, match="3 dimensions, but 16"):
        nimbl.Index.build(BASE[:50]).search([1, 2, 3])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_clusters_are_found(form):
    clusterer = nimbl.TSK().fit(form(BASE))
    assert clusterer.n_clusters_ == 4 and adjusted_rand_score(LABELS, clusterer.labels_) > 0.99
