import copy
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import nimbl

from samples import command, slots, words, write

X, y = words(400, 1)
QUERIES, _ = words(300, 2, alphabet=5)
SETTINGS = [
    {},
    {"k": 3, "weighting": "none"},
    {"k": 5, "metric": "mvdm", "decay": "linear"},
    {"k": 2, "weighting": "none", "tie_seed": 7},
    {"algorithm": "igtree"},
    {"algorithm": "tribl2"},
    {"k": 3, "pattern": "dimbl", "segments": 3},
]


def test_neighbours_and_votes_equal_brute_force():
    weights = [4, 2, 1, 1, 1]
    classifier = nimbl.Classifier(2, weighting=weights).fit(X, y)
    found, shares = classifier.neighbours(QUERIES), classifier.predict_proba(QUERIES)
    for query, own, row in zip(QUERIES, found, shares, strict=True):
        assert [(slot.distance, slot.counts) for slot in own] == slots(X, y, query, weights)[: len(own)]
        for slot in own:
            assert sum((Counter(vector.counts) for vector in slot.vectors), Counter()) == slot.counts
            assert {slots([vector.values], "x", query, weights)[0][0] for vector in slot.vectors} == {slot.distance}
        if len(own) == 2:
            votes = Counter(own[0].counts) + Counter(own[1].counts)
            assert list(row) == pytest.approx([votes[label] / votes.total() for label in classifier.classes_])
    assert {len(own) for own in found} == {1, 2, 3}
    assert list(classifier.feature_importances_) == [weight / 9 for weight in weights]


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_labels_equal_those_of_the_command(setting, tmp_path):
    flags = [
        word for name, value in setting.items() for word in ("-" * min(2, len(name)) + name.replace("_", "-"), value)
    ]
    train, test = write(tmp_path / "train", X, y), write(tmp_path / "test", QUERIES, y[:300])
    expected = command("classify", train, test, "--format", "columns", "--emit", "labels", *flags).stdout.split()
    assert list(nimbl.Classifier(**setting).fit(X, y).predict(QUERIES)) == expected


@pytest.mark.parametrize("setting", [*SETTINGS, {"algorithm": "igtree", "node_counts": False}], ids=str)
def test_every_way_to_predict_agrees(setting):
    classifier = nimbl.Classifier(**setting).fit(X, y)
    labels, shares = classifier.predict(QUERIES), classifier.predict_proba(QUERIES)
    assert np.array_equal(classifier.classes_[shares.argmax(axis=1)], labels)
    assert np.allclose(shares.sum(axis=1), 1)
    top, top_shares = classifier.predict_top(QUERIES, 3)
    assert np.array_equal(top[:, 0], labels)
    assert all(len(set(row)) == 3 for row in top)
    assert np.array_equal(top_shares, -np.sort(-shares)[:, :3])
    assert np.array_equal(top_shares, np.take_along_axis(shares, np.searchsorted(classifier.classes_, top), axis=1))
    assert [classifier.predict_one(query) for query in QUERIES] == list(labels)
    for query, names, row in zip(QUERIES, top, top_shares, strict=True):
        assert classifier.predict_one(query, top=3) == [pair for pair in zip(names, row, strict=True) if pair[1]]


def test_a_tie_is_won_by_one_ulp():
    classifier = nimbl.Classifier().fit([["p"], ["p"]], ["b", "a"])
    assert list(classifier.predict_proba([["p"]])[0]) == [0.5, np.nextafter(0.5, 1)]


def test_answers_keep_their_order_over_many_chunks():
    classifier = nimbl.Classifier(3).fit(X, y)
    assert list(classifier.predict(QUERIES * 150)) == list(classifier.predict(QUERIES)) * 150


def mixed(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "word": random.choice(["été", "b c", "語", None], rows),
            "kind": pd.Categorical(random.choice([10, 20, 500], rows)),
            "size": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(2)),
            "count": pd.array(random.choice([1, 2, 30, None], rows), dtype="Int64"),
            "flag": random.random(rows) < 0.5,
        }
    )
    return frame, pd.Series(np.where((frame["size"] > 0) ^ frame["flag"], "yes", "no"), name="answer")


def test_a_frame_equals_its_file_and_its_other_forms(tmp_path):
    (frame, labels), (queries, _) = mixed(300, 1), mixed(200, 2)
    frame.join(labels).to_csv(tmp_path / "train", index=False)
    queries.to_csv(tmp_path / "test", index=False)
    flags = "--emit", "labels", "--symbolic", "kind", "-k", 3
    expected = command("classify", tmp_path / "train", tmp_path / "test", *flags).stdout.split()
    classifier = nimbl.Classifier(3).fit(frame, labels)
    assert list(classifier.predict(queries)) == expected
    assert [classifier.predict_one(row[::-1]) for _, row in queries.iterrows()] == expected
    for form in (pd.DataFrame.to_numpy, lambda table: table.to_numpy().tolist()):
        assert list(nimbl.Classifier(3, symbolic=[1]).fit(form(frame), labels).predict(form(queries))) == expected
    classifier.save(tmp_path / "model")
    assert command("classify", tmp_path / "model", tmp_path / "test", "--emit", "labels").stdout.split() == expected
    loaded = nimbl.Classifier.load(tmp_path / "model")
    assert list(loaded.feature_names_in_) == list(frame)
    assert list(clone(loaded).fit(frame, labels).predict(queries)) == expected


@pytest.mark.parametrize("dtype", ["U", ">U9", "S", "O", "i2", "u8", ">i4", "f4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_numbers_are_numbers_in_any_array(dtype, order):
    data = np.array([[1, 5], [10, 5], [100, 5]]).astype(dtype, order=order)
    classifier = nimbl.Classifier().fit(data, ["a", "b", "c"])
    assert list(classifier.predict([[12, 5.0], ["90", 5]])) == ["b", "c"]
    assert list(classifier.predict(data[::-1])) == ["c", "b", "a"]
    assert classifier.neighbours([[12, 5]])[0][0].vectors[0].values == (10.0, 5.0)


def test_symbols_that_look_like_numbers():
    data, labels = [["1"], ["10"], ["100"], ["1"]], ["a", "b", "c", "a"]
    assert nimbl.Classifier().fit(data, labels).predict_one(["99"]) == "c"
    assert nimbl.Classifier(symbolic="all").fit(data, labels).predict_one(["99"]) == "a"
    assert nimbl.Classifier().fit(pd.DataFrame(data), labels).predict_one(["99"]) == "a"
    assert nimbl.Classifier(symbolic="all").fit(data, labels).predict_one([np.float32(100)]) == "c"


@pytest.mark.parametrize(
    "labels",
    [[10, 9, -1], [True, False, True], [3.0, 1.0, 2.0], ["1", "", "x y"], np.array([2**63 + 1, 2, 3], dtype="u8")],
    ids=str,
)
def test_labels_keep_their_type(labels, tmp_path):
    data = [["p"], ["q"], ["r"]]
    classifier = nimbl.Classifier().fit(data, labels)
    classifier.save(tmp_path / "model")
    for own in (classifier, nimbl.Classifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(classifier))):
        assert repr(own.predict(data).tolist()) == repr(np.asarray(labels).tolist())
        assert list(own.classes_) == sorted(set(labels))


def test_the_constructor_and_the_command_have_the_same_options_and_defaults(tmp_path):
    command("train", write(tmp_path / "train", X, y), "-o", tmp_path / "model")
    loaded = nimbl.Classifier.load(tmp_path / "model")
    assert loaded.get_params() == nimbl.Classifier(symbolic="all").get_params()
    unsaved = loaded.get_params().keys() - loaded._fitted.model.parameters().keys()
    assert unsaved == {"numeric", "symbolic", "decimal", "date_order", "pattern", "n_jobs"}


def test_a_decomposed_label_comes_back_as_it_was_given():
    labels = ["e\u0301", "o"]
    assert nimbl.Classifier().fit([["p"], ["q"]], labels).score([["p"], ["q"]], labels) == 1


def test_adding_and_removing_instances():
    options = {"k": 3, "feature_order": "columns"}
    classifier = nimbl.Classifier(**options).partial_fit(X[:200], y[:200])
    before, first = copy.copy(classifier), classifier.predict_proba(QUERIES)
    classifier.partial_fit(X[200:], y[200:])
    assert np.array_equal(
        classifier.predict_proba(QUERIES), nimbl.Classifier(**options).fit(X, y).predict_proba(QUERIES)
    )
    assert np.array_equal(before.predict_proba(QUERIES), first)
    with pytest.raises(ValueError, match="not"):
        classifier.remove([X[0], ["new"] * 5], y[:2])
    assert np.array_equal(classifier.remove(X[200:], y[200:]).predict_proba(QUERIES), first)
    assert classifier.partial_fit([["new"] * 5], ["a"], classes=["z"]).neighbours([["new"] * 5])[0][0].counts == {
        "a": 1
    }
    assert list(classifier.classes_) == ["a", "c0", "c1", "c2", "c3", "z"]
    with pytest.raises(ValueError, match="labels do not fit"):
        classifier.partial_fit(X[:1], [1])


def test_pruning_gives_the_igtree():
    tree = nimbl.Classifier(feature_order="gain-ratio").fit(X, y).pruned()
    assert tree.algorithm == "igtree" and not hasattr(tree, "partial_fit")
    assert list(tree.predict(QUERIES)) == list(nimbl.Classifier(algorithm="igtree").fit(X, y).predict(QUERIES))


def test_leave_one_out_equals_the_command(tmp_path):
    write(tmp_path / "train", X, y)
    command("timbl", "-f", tmp_path / "train", "-t", "leave_one_out", "-k3", "-mM", "-o", tmp_path / "out")
    evaluation = nimbl.Classifier(3, metric="mvdm").leave_one_out(X, y)
    assert list(evaluation.predictions) == [line.split()[-1] for line in (tmp_path / "out").read_text().splitlines()]
    assert evaluation.accuracy == np.mean(evaluation.predictions == y)


def test_tuning_equals_the_command(tmp_path):
    classifier = nimbl.Classifier().tune(X, y, {"k": [1, 3, 7], "decay": "none"})
    flags = "--format", "columns", "--try-k", "1,3,7", "--decay", "none"
    printed = command("tune", write(tmp_path / "train", X, y), *flags).stdout
    assert f"-k {classifier.k} --metric {classifier.metric}" in printed
    assert f"--weighting {classifier.weighting} " in printed
    assert np.array_equal(classifier.predict_proba(QUERIES), clone(classifier).fit(X, y).predict_proba(QUERIES))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"k": 0}, "k is 0; choose it from 1"),
        ({"k": -1}, "k cannot be -1"),
        ({"metric": "hamming"}, "is no metric; use one of overlap"),
        ({"algorithm": "igtree", "k": 3}, "IGTree has no neighbours"),
        ({"weighting": [1]}, "1 weights are given for 5 features"),
        ({"symbolic": ["age"]}, "there is no column 'age'"),
        ({"numeric": [2]}, "row 1: feature 3 is numeric"),
        ({"n_jobs": 0}, "0 workers"),
    ],
    ids=str,
)
def test_a_refused_fit_says_why_and_changes_nothing(setting, message):
    classifier = nimbl.Classifier().fit([["p"], ["q"]], ["a", "b"])
    with pytest.raises(ValueError, match=message):
        classifier.set_params(**setting).fit(X, y)
    assert (classifier.n_features_in_, classifier.predict_one(["q"])) == (1, "b")


def test_bad_input_is_named(tmp_path):
    classifier = nimbl.Classifier().fit([[1, "p"], [2, "q"]], ["a", "b"])
    for rows, message in [
        ([[1, "p"], [1]], "row 2: expected 2 features"),
        ([[1, "p"], ["tall", "p"]], 'row 2: feature 1 is numeric, but holds "tall"'),
        ([[np.inf, "p"]], 'holds "inf"'),
    ]:
        with pytest.raises(ValueError, match=message):
            classifier.predict(rows)
    for row in ("pq", {"size": 1, "word": "p"}):
        with pytest.raises(TypeError, match="as a list"):
            classifier.predict_one(row)
    with pytest.raises(ValueError, match="none missing"):
        classifier.fit([[1], [2]], ["a", np.nan])
    with pytest.raises(FileNotFoundError, match="absent"):
        nimbl.Classifier.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="train"):
        nimbl.Classifier.load(write(tmp_path / "train", X, y))
    with pytest.warns(UserWarning, match="column 1 has another value"):
        classifier.fit([[f"id{row}"] for row in range(20)], y[:20])


def test_a_dash_is_a_file_name(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    nimbl.Classifier().fit([["a"], ["b"]], ["x", "y"]).save("-")
    assert nimbl.Classifier.load("-").predict_one(["b"]) == "y"
    assert capfd.readouterr().out == ""
