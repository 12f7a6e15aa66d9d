"""An argument of the wrong shape or type is refused, or read as it was meant."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nimbl
from nimbl.timbl import TimblClassifier

from samples import blobs

FRAME = pd.DataFrame({"vowel": ["a", "o", "o", "a"], "last": ["t", "x", "g", "x"]})
LABELS = ["s", "es", "s", "es"]
VECTORS, _ = blobs(40, 1, dimensions=4)


@pytest.fixture
def classifier():
    return nimbl.Classifier().fit(FRAME, LABELS)


@pytest.mark.parametrize(
    "ids",
    [
        [False, False, True],
        np.array([False, True]),
        pd.Series([False, True]),
        [1.0],
        np.array([1.5]),
        [-1],
        [2**32],
        [10**30],
        [[0, 1]],
        np.array([[0], [1]]),
        pd.DataFrame([[5]]),
        np.ma.array([1, 2], mask=[True, False]),
        ["1"],
        "1",
        b"\x01",
        {1: "one"},
        [None],
        1,
    ],
    ids=repr,
)
def test_only_whole_numbers_are_ids(ids):
    index = nimbl.Index.build(VECTORS)
    with pytest.raises(ValueError, match="; give"):
        index.remove(ids)
    assert len(index) == 40


@pytest.mark.parametrize("form", [list, set, iter, np.uint8, pd.Series])
def test_ids_come_in_any_container(form):
    index = nimbl.Index.build(VECTORS)
    index.remove(form([2, 7]))
    assert set(range(40)) - set(index.search(VECTORS[0], 40)[0]) == {2, 7}


def test_one_row_comes_in_any_container(classifier):
    for place, label in enumerate(LABELS):
        frame, series = FRAME.iloc[[place]], FRAME.iloc[place]
        values = list(series)
        for row in (frame, series[::-1], pd.Series(values), np.array(values), np.array([values]), iter(values)):
            assert classifier.predict_one(row) == label
        assert classifier.predict_one(frame, top=5) == classifier.predict_one(values, top=10**30) == [(label, 1.0)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (FRAME, "one row, but got 4"),
        (FRAME.iloc[:0], "one row, but got 0"),
        (FRAME.iloc[:1, :1], "lacks column"),
        (pd.Series({"vowel": "a", "first": "t"}), "no value for the column 'last'"),
        ({"a", "t"}, "is a set"),
        ({"a": 1, "t": 2}.keys(), "is a dict_keys"),
        (bytearray(b"at"), "is a bytearray"),
        (np.zeros((2, 1, 1)), "not ndarray"),
        ([["a", "t"]], "expected 2 features"),
        (["a", np.complex64(1j)], "Complex"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_row_is_refused(classifier, row, message):
    with pytest.raises((ValueError, TypeError), match=message):
        classifier.predict_one(row)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["at", "ox"], "2D array"),
        ([["a", "t"], "ox"], "row 2 is a str"),
        ([["a", "t"], {"o", "x"}], "row 2 is a set"),
        ([FRAME.iloc[0], FRAME.iloc[1][::-1]], "make a frame"),
        (FRAME.iloc[:2].to_dict("records"), "make a frame"),
        (FRAME["last"][:2], "2-dimensional"),
        (np.zeros((2, 2, 2)), "dim 3"),
        (np.ones((2, 2), complex), "Complex"),
        (sparse.eye(2), "[Ss]parse"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_table_is_refused(classifier, rows, message):
    for call in (classifier.fit, classifier.partial_fit, classifier.remove, classifier.score):
        with pytest.raises((ValueError, TypeError), match=message):
            call(rows, LABELS[:2])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("abcd", "1d array"),
        (set("abcd"), "1d array"),
        (dict.fromkeys("abcd"), "1d array"),
        ([LABELS], "1d array"),
        ([["s", "es"]] * 2, "1d array"),
        (LABELS[:3], "4 rows but 3 classes"),
        (np.ma.array([1, 2, 1, 2], mask=[0, 0, 0, 1]), "masked"),
        ([1j, 2j, 1j, 2j], "Complex"),
        ([1.0, 2**53 + 1, 2**53, 1], "exactly"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_list_of_labels_is_refused(classifier, labels, message):
    with pytest.raises(ValueError, match=message):
        classifier.fit(FRAME, labels)


def test_a_column_of_labels_is_a_list_of_them():
    for column in (np.array(LABELS)[:, None], pd.DataFrame(LABELS), [[label] for label in LABELS]):
        with pytest.warns(UserWarning, match="column-vector"):
            assert list(nimbl.Classifier().fit(FRAME, column).predict(FRAME)) == LABELS


def test_declared_classes_have_the_type_of_the_labels(classifier):
    for own in (classifier, nimbl.Classifier()):
        with pytest.raises(ValueError, match="labels do not fit"):
            own.partial_fit(FRAME, LABELS, classes=[1, 2])
    assert list(classifier.partial_fit(FRAME, LABELS, classes=[]).classes_) == ["es", "s"]


@pytest.mark.parametrize(
    "setting",
    [
        {"k": True},
        {"k": 1.0},
        {"k": 10**30},
        {"segments": np.True_},
        {"tie_seed": False},
        {"n_jobs": True},
        {"exact_match": "no"},
        {"weighting": b"ab"},
        {"weighting": {0: 1.0, 1: 2.0}},
        {"weighting": {1.0, 2.0}},
        {"weighting": np.array([1j, 2])},
        {"numeric": [False, True]},
        {"symbolic": {0: False}},
        {"feature_metrics": ["ab"]},
    ],
    ids=str,
)
def test_a_parameter_of_the_wrong_type_is_named(setting):
    with pytest.raises(ValueError, match=r"cannot be|there is no column"):
        nimbl.Classifier(**setting).fit(FRAME, LABELS)


def test_a_series_of_weights_goes_by_name():
    classifier = nimbl.Classifier(weighting=pd.Series({"last": 3, "vowel": 1})).fit(FRAME, LABELS)
    assert list(classifier.feature_weights_) == [1, 3]


@pytest.mark.parametrize("grid", [{"k": [True]}, {"k": []}, {"k": {1: 3}}, {"k": None}, [1, 3]], ids=str)
def test_a_grid_of_the_wrong_type_is_refused(grid):
    with pytest.raises(ValueError, match=r"cannot be|no value"):
        nimbl.Classifier().tune(FRAME, LABELS, grid)


@pytest.mark.parametrize("count", [True, np.True_, 2.0, -1, "2", [2], np.complex64(2)], ids=repr)
def test_a_count_is_a_whole_number(classifier, count):
    index = nimbl.Index.build(VECTORS)
    for call in (
        lambda: classifier.predict_top(FRAME, count),
        lambda: classifier.predict_one(["a", "t"], count),
        lambda: classifier.neighbours(FRAME, count),
        lambda: index.search(VECTORS, count),
        lambda: index.search(VECTORS, probes=count),
        lambda: nimbl.Index.build(VECTORS, n_clusters=count),
        lambda: nimbl.TSK(count).fit(VECTORS),
    ):
        with pytest.raises(ValueError, match=r"cannot be|whole number"):
            call()


def test_a_masked_value_is_missing():
    classifier = nimbl.Classifier(symbolic="all").fit([[1, 1], [1, None]], ["there", "missing"])
    masked = np.ma.array([[1, 1]], mask=[[False, True]])
    assert classifier.predict(masked) == classifier.predict(list(masked)) == ["missing"]
    assert classifier.predict_one(masked[0]) == "missing"

    vectors = np.ma.array(VECTORS, mask=VECTORS > 20)
    index = nimbl.Index.build(VECTORS)
    for call in (nimbl.Index.build, nimbl.TSK().fit, index.add, index.search):
        for form in (vectors, list(vectors)):
            with pytest.raises(ValueError, match="NaN"):
                call(form)
    with pytest.raises(ValueError, match="NaN"):
        index.search(np.ma.array(VECTORS[0], mask=[1, 0, 0, 0]))


@pytest.mark.parametrize("unit", ["datetime64[ns]", "datetime64[D]", "timedelta64[ns]"])
def test_a_time_is_the_same_alone_as_in_its_array(unit):
    times = np.array([[1], [2], ["NaT"]], dtype=object).astype(unit)
    classifier = nimbl.Classifier().fit(times, ["a", "b", "c"])
    assert [classifier.predict_one(row) for row in [*times, [None]]] == ["a", "b", "c", "c"]


@pytest.mark.parametrize(
    "vectors",
    [
        np.ones((2, 2, 4)),
        np.ones((2, 4), complex),
        np.array([[np.complex64(1j)] * 4], dtype=object),
        sparse.eye(4, dtype=complex),
        [["1"] * 4],
        {(1, 2, 3, 4)},
        None,
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_are_no_vectors_is_refused(vectors):
    index = nimbl.Index.build(VECTORS)
    for call in (nimbl.Index.build, index.add, index.search):
        with pytest.raises(ValueError, match=r"the vectors .*; give"):
            call(vectors)


def test_timbl_takes_no_list_for_its_flags_and_no_number_for_a_file(tmp_path):
    with pytest.raises(TypeError, match="one string"):
        TimblClassifier(tmp_path / "own", ["-k", "3"])
    with open(tmp_path / "open", "w") as file, pytest.raises(TypeError, match="PathLike"):
        TimblClassifier(tmp_path / "own", "").addinstance(file.fileno(), ["a"])
