"""python-timbl's interface. The literal values are those that python3-timbl 2025.5.2 gives."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nimbl.timbl import ClassifyException, LoadException, TimblClassifier

from samples import words, write

ROWS = [
    (("a", "b", "c"), "x"),
    (("a", "b", "d"), "y"),
    (("a", "b", "d"), "x"),
    (("e", "f g", "d"), "z z"),
    (("e", 1, 2.5), "3"),
    (("e", "b", "c"), "y"),
    (("e", "b", "c"), "y"),
]
QUERY, DISTANCE = ("a", "b", "q"), 0.5311552233309446
X, y = words(400, 1)
QUERIES, TRUE = words(200, 2, alphabet=5)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(flags, rows=ROWS, **options):
    classifier = TimblClassifier("model", flags, **options)
    for features, label in rows:
        classifier.append(features, label)
    classifier.train()
    return classifier


@pytest.mark.parametrize(
    ("flags", "options", "answer"),
    [
        ("-k2", {}, ("y", {"x": 0.4, "y": 0.6}, DISTANCE)),
        ("-k2", {"normalize": False}, ("y", {"x": 2, "y": 3}, DISTANCE)),
        ("-k2 -G0", {"normalize": False}, ("y", {"x": 0.4, "y": 0.6}, DISTANCE)),
        ("-k2", {"dist": False}, "y"),
        ("-k2", {"sklearn": True, "flushthreshold": 2}, ("y", {"x": 0.4, "y": 0.6}, DISTANCE)),
        ("-a1 +D", {}, ("x", {"x": 2 / 3, "y": 1 / 3}, DISTANCE)),
    ],
    ids=str,
)
def test_answers_of_python_timbl(flags, options, answer):
    assert trained(flags, **options).classify(QUERY) == answer


@pytest.mark.parametrize("flags", ["-a1", "-a2 -q1", "-a4"])
def test_an_answer_from_the_top_is_withheld_on_request(flags):
    classifier = trained(flags)
    assert classifier.classify(["new"] * 3, allowtopdistribution=False) == ("", {}, 999999)
    assert classifier.classify(ROWS[0][0], allowtopdistribution=False)[0] == "x"


def test_best_neighbours():
    classifier = trained("-k2 +vn")
    classifier.classify(QUERY)
    assert classifier.bestNeighbours() == (
        "# k=1, 3 Neighbor(s) at distance: \t0.53115522333094\n#\ta\tb\tc\t{ x 1.00000 }\n"
        "#\ta\tb\td\t{ x 1.00000, y 1.00000 }\n"
        "# k=2, 2 Neighbor(s) at distance: \t1.1316991551800\n#\te\tb\tc\t{ y 2.00000 }\n"
    )


def agree(classifier, queries, true):
    for features, label in zip(queries, true, strict=True):
        classifier.addinstance("test", features, label)
    accuracy = classifier.test("test")
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(classifier.classify, queries))
    assert (
        accuracy == classifier.getAccuracy() == sum(a[0] == t for a, t in zip(answers, true, strict=True)) / len(true)
    )
    for read, query, label, answer in zip(classifier.readtestoutput(), queries, true, answers, strict=True):
        assert read[:3] == (list(query), label, answer[0])
        assert read[3:] == (pytest.approx(answer[1], rel=1e-5), pytest.approx(answer[2]))


@pytest.mark.parametrize("format", ["Tabbed", "Columns"])
@pytest.mark.parametrize(
    "flags", ["", "-k3 -w0 +vn", "-k5 -mM -dIL +vmd", "-k3 -G0 +vcf", "-a1", "-a2 -q1", "-a4", "-k2 -w0 -R7"]
)
def test_classify_and_test_agree(flags, format):
    agree(trained(flags, zip(X, y, strict=True), format=format, normalize=False), QUERIES, TRUE)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
@pytest.mark.parametrize("format", ["Tabbed", "Columns"])
def test_they_agree_on_awkward_values(encoding, format):
    values = ["#", "{", "}", ",", "\\", "a\\_b", "é", ".", "?"] + (["", " x ", "y z"] if format == "Tabbed" else [])
    rows = [((value, value), value.strip() or "none") for value in values]
    classifier = trained("+vn", rows, format=format, encoding=encoding, normalize=False)
    agree(classifier, *zip(*rows, strict=True))
    assert classifier.getAccuracy() == 1


def test_sparse_rows():
    rows = [(["(1,2)"], "x"), (["(2,2)", "(3,1)"], "y")]
    classifier = trained("-N3", rows, format="Sparse", normalize=False)
    agree(classifier, *zip(*rows, strict=True))
    assert classifier.classify(["(2,2)"]) == ("y", {"y": 1.0}, 1.0)


@pytest.mark.parametrize("flags", ["-k3 -mM", "-a1 +D"])
def test_a_saved_base_answers_alike(flags):
    classifier = trained(flags, zip(X, y, strict=True))
    classifier.save()
    loaded = TimblClassifier("model", flags)
    for query in QUERIES:
        assert loaded.classify(query)[:2] == classifier.classify(query)[:2]


def test_evaluation(tmp_path):
    assert trained("-k1").leaveoneout() == 2 / 7
    write(tmp_path / "one", X[:300], y[:300], "\t")
    write(tmp_path / "two", X[300:], y[300:], "\t")
    (tmp_path / "folds").write_text("one\ntwo\n")
    first = trained("-k3", zip(X[300:], y[300:], strict=True)).test("one")
    second = trained("-k3", zip(X[:300], y[:300], strict=True)).test("two")
    assert TimblClassifier("model", "-k3").crossvalidate("folds") == pytest.approx((3 * first + second) / 4)


def test_the_training_file_is_replaced_or_extended(tmp_path):
    for overwrite, lines in [(True, 7), (False, 14), (True, 7)]:
        trained("", overwrite=overwrite, flushthreshold=3)
        assert len((tmp_path / "model.train").read_text().splitlines()) == lines


def test_errors():
    with pytest.raises(LoadException, match=r"model\.ibase"):
        TimblClassifier("model", "").classify(QUERY)
    with pytest.raises(ClassifyException, match="expected 3 features"):
        trained("").classify(["a"])
    with pytest.raises(ValueError, match="delimiter"):
        trained("").append(["a\tb", "c", "d"], "x")
    with pytest.raises(ValueError, match="-k"):
        trained("-k0")


def test_a_save_that_fails_replaces_no_file():
    classifier = trained("-k1")
    base = Path(classifier.fileprefix + ".ibase")
    base.write_text("old")
    Path(classifier.fileprefix + ".wgt").mkdir()
    with pytest.raises(OSError, match=r"\.wgt"):
        classifier.save()
    assert base.read_text() == "old"
