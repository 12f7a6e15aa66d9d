"""Changes from several threads, and what a removal leaves behind."""

import copy
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nimbl
from nimbl.timbl import TimblClassifier

from samples import blobs, words

X, y = words(400, 1)


def beside_small_changes(large, small):
    """Makes the large change while another thread makes small ones without a pause. Returns their number."""
    started, done = threading.Event(), threading.Event()

    def keep_changing():
        count = 0
        # The bound makes a starved change fail the test rather than hang it.
        while not done.is_set() and count < 20_000:
            small()
            count += 1
            started.set()
        return count

    with ThreadPoolExecutor(1) as pool:
        changing = pool.submit(keep_changing)
        assert started.wait(60)
        try:
            large()
            assert not changing.done()
        finally:
            done.set()
        return changing.result()


def test_small_updates_do_not_starve_a_large_one():
    classifier = nimbl.Classifier().fit(X, y)
    rows = words(100_000, 2, alphabet=20)[0]
    rows[0] = ["large"] * 5
    count = beside_small_changes(
        lambda: classifier.partial_fit(rows, ["large"] * len(rows)),
        lambda: classifier.partial_fit([["small"] * 5], ["small"]),
    )
    found = classifier.neighbours([["large"] * 5, ["small"] * 5])
    assert [slots[0].counts for slots in found] == [{"large": 1}, {"small": count}]


def test_small_additions_do_not_starve_a_large_one():
    vectors, _ = blobs(5000, 1)
    index, ids = nimbl.Index.build(vectors[:100]), []
    count = beside_small_changes(lambda: ids.extend(index.add(vectors)), lambda: ids.extend(index.add(vectors[:1])))
    assert len(index) == 5100 + count and sorted(ids) == list(range(100, len(index)))


def test_no_first_partial_fit_is_lost():
    classifier = nimbl.Classifier()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda label: classifier.partial_fit(X, [label] * len(X)), range(8)))
    assert list(classifier.classes_) == list(range(8))


def test_timbl_writes_each_appended_line_once(tmp_path):
    classifier = TimblClassifier(tmp_path / "own", "", flushthreshold=3)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: classifier.append([number], "c"), range(3000)))
    classifier.flush()
    assert sorted(int(line.split()[0]) for line in (tmp_path / "own.train").read_text().splitlines()) == [*range(3000)]


def test_while_an_update_is_held_up_queries_and_copies_go_on_and_ctrl_c_is_heard():
    classifier = nimbl.Classifier().fit(X, y)
    entered, release = threading.Event(), threading.Event()

    class Slow:
        def __str__(self):
            entered.set()
            assert release.wait(60)
            return "slow"

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(classifier.partial_fit, [[Slow()] * 5], ["slow"])
        try:
            assert entered.wait(60)
            assert classifier.predict_one(X[0]) in y
            copied = copy.copy(classifier).partial_fit(X[:1], ["copied"])
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                classifier.partial_fit(X[:1], ["interrupted"])
        finally:
            release.set()
            signal.signal(signal.SIGINT, previous)
        held.result()
    assert set(classifier.partial_fit(X[:1], ["later"]).classes_) - set(y) == {"slow", "later"}
    assert set(copied.classes_) - set(y) == {"copied"}


def test_an_update_keeps_the_spelling_of_a_class():
    classifier = nimbl.Classifier().fit([["p"], ["q"]], ["\u00e9", "o"])
    assert classifier.partial_fit([["r"]], ["e\u0301"]).predict_one(["p"]) == "\u00e9"


@pytest.mark.parametrize("learn", ["fit", "tune", "partial_fit"])
def test_a_removal_leaves_no_trace(learn, tmp_path):
    # The label is decomposed, so that Python keeps its spelling; and first, so that the others are renumbered.
    row, label = ["secret-value"] * 5, "secret-classe\u0301"
    extras = {"fit": {}, "tune": {"grid": {"k": 1}}, "partial_fit": {"classes": [label, *set(y)]}}[learn]
    classifier = getattr(nimbl.Classifier(), learn)([row, *X], [label, *y], **extras)
    assert label in classifier.classes_ and b"secret-class" in pickle.dumps(classifier)

    classifier.remove([row], [label])
    classifier.save(tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes()
    assert b"secret" not in pickle.dumps(classifier)
    labels = classifier.predict(X)
    for own in (classifier, nimbl.Classifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(classifier))):
        assert list(own.classes_) == sorted(set(y))
        assert np.array_equal(own.classes_[own.predict_proba(X).argmax(axis=1)], labels)
