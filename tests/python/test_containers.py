"""One table gives one answer, whatever holds it."""

import datetime as dt
import itertools
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nimbl

from samples import command

EPOCH = dt.datetime(2024, 1, 1)


def random_table(rows, seed):
    """Every type, each with missing values, and a class that depends on all of them."""
    random = np.random.default_rng(seed)
    makers = {
        "float": (pa.float64(), lambda n: n / 7 - 3),
        "integer": (pa.int32(), lambda n: n * n),
        "long": (pa.int64(), lambda n: 2**60 + n),
        "decimal": (pa.decimal128(9, 2), lambda n: Decimal(n) / 4),
        "flag": (pa.bool_(), lambda n: n > 20),
        "word": (pa.string(), lambda n: ["été", "b, c", "NA", "None", "?", 'say "so"', "x"][n % 7]),
        "kind": (pa.dictionary(pa.int32(), pa.string()), lambda n: f"k{n % 3}"),
        "zip": (pa.string(), lambda n: f"{n % 12:03}"),
        "price": (pa.string(), lambda n: f"${n * 95:,}"),
        "written": (pa.string(), lambda n: f"{EPOCH + dt.timedelta(days=n * 5):%d/%m/%Y}"),
        "day": (pa.date32(), lambda n: EPOCH.date() + dt.timedelta(days=n * 9)),
        "moment": (pa.timestamp("ms"), lambda n: EPOCH + dt.timedelta(milliseconds=n * 123_457)),
        "zoned": (pa.timestamp("us", "Europe/Amsterdam"), lambda n: EPOCH + dt.timedelta(days=n * 7, hours=n)),
        "clock": (pa.time64("us"), lambda n: dt.time(n % 24, n, 0, n * 1000)),
        "nothing": (pa.float64(), lambda n: None),
    }
    numbers = random.integers(40, size=(len(makers), rows))
    columns = {
        name: pa.array([None if random.random() < 0.1 else make(int(n)) for n in column], kind)
        for (name, (kind, make)), column in zip(makers.items(), numbers, strict=True)
    }
    return pa.table(columns), [f"c{total % 3}" for total in (numbers // 20).sum(axis=0) // 2]


def to_pandas(table):
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


FRAMES = {
    "pyarrow": lambda table: pa.concat_tables([table[:7], table[7:]]),
    "polars": pl.from_arrow,
    "pandas": to_pandas,
    "pandas on Arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}
FILES = {
    "parquet": pq.write_table,
    "pandas' parquet": lambda table, path: to_pandas(table).set_index(np.arange(len(table)) ** 2).to_parquet(path),
    "pandas' csv": lambda table, path: to_pandas(table).to_csv(path, index=False),
    "polars' csv": lambda table, path: pl.from_arrow(table).write_csv(path),
}


@pytest.mark.parametrize("seed", range(3))
def test_a_random_table_gives_the_same_model_and_labels_from_every_container(seed, tmp_path):
    (table, labels), (queries, _) = random_table(150, seed), random_table(60, seed + 100)
    options = {"k": 3, "metric": ["overlap", "mvdm", "overlap"][seed], "decay": "inverse"}
    flags = "-k", 3, "--metric", options["metric"], "--decay", "inverse"
    models = {}
    for name, convert in FRAMES.items():
        models[name] = tmp_path / f"{name}.model"
        nimbl.Classifier(**options).fit(convert(table), labels).save(models[name])
    for name, write in FILES.items():
        models[name] = tmp_path / f"{name}.model"
        write(table.append_column("class", pa.array(labels)), tmp_path / "train")
        command("train", tmp_path / "train", "-o", models[name], *flags)
    first = models["pyarrow"]
    assert [name for name, path in models.items() if path.read_bytes() != first.read_bytes()] == []

    classifier = nimbl.Classifier.load(first)
    symbolic = {"long", "flag", "word", "kind", "zip", "nothing"}
    assert classifier.numeric == [place for place, name in enumerate(table.column_names) if name not in symbolic]
    shuffled = queries.select(np.random.default_rng(seed).permutation(queries.column_names).tolist())
    expected = classifier.predict_proba(queries)
    for name, convert in FRAMES.items():
        assert np.array_equal(classifier.predict_proba(convert(shuffled)), expected), name
    for rows in (to_pandas(queries).to_numpy(), pl.from_arrow(queries).rows()):
        assert np.array_equal(classifier.predict_proba(rows), expected)
    for name, write in FILES.items():
        write(shuffled, tmp_path / "test")
        found = command("classify", first, tmp_path / "test", "--emit", "labels").stdout.split()
        assert found == list(classifier.predict(queries)), name


def test_pandas_needs_no_pyarrow(monkeypatch):
    table, labels = random_table(150, 0)
    frame = to_pandas(table).assign(code=pd.Categorical([1, 20, None] * 50), bin=pd.cut(np.arange(150), 3))
    expected = nimbl.Classifier(3).fit(frame, labels)
    monkeypatch.setattr(sys.modules["nimbl._table"], "_arrow_of", lambda column: None)
    found = nimbl.Classifier(3).fit(frame, labels)
    assert np.array_equal(found.feature_weights_, expected.feature_weights_)
    assert np.array_equal(found.predict_proba(frame), expected.predict_proba(frame))


def test_booleans_and_nulls_of_polars_stay_apart():
    frame = pl.DataFrame({"m": [True, False, None], "x": [1, 1, 1]})
    classifier = nimbl.Classifier().fit(frame, ["a", "b", "c"])
    assert list(classifier.predict(frame[:2])) == ["a", "b"]
    assert list(classifier.predict(frame.to_numpy())) == ["a", "b", "c"]
    assert list(classifier.predict([[0, 1], [1, 1], [None, 1]])) == ["b", "a", "c"]


def test_times_are_equal_in_any_unit():
    days = np.array(["2024-01-01", "2024-03-01", "NaT"], dtype="M8[D]")
    for values, units in ((days, ["M", "D", "s", "ns"]), (days - days[0], ["D", "h", "us"])):
        forms = [values.astype(f"{values.dtype.kind}8[{unit}]")[:, None] for unit in units]
        for train, test in itertools.product([*forms, pd.DataFrame(forms[-1])], repeat=2):
            assert list(nimbl.Classifier().fit(train, ["a", "b", "c"]).predict(test)) == ["a", "b", "c"]
    with pytest.raises(ValueError, match="row 1: column 1 holds dates, but has"):
        nimbl.Classifier().fit(days[:, None], ["a", "b", "c"]).predict([[45397]])


def test_a_date_that_could_be_either_names_the_parameter():
    frame = pd.DataFrame({"day": ["01/02/2024", "02/01/2024"]})
    with pytest.raises(ValueError, match=r'row 1: .* give date_order="day-first" or'):
        nimbl.Classifier().fit(frame, ["a", "b"])
    classifier = nimbl.Classifier(date_order="month-first").fit(frame, ["a", "b"])
    assert classifier.predict_one([dt.date(2024, 2, 2)]) == "b"


def test_a_typed_value_finds_the_symbol_that_means_the_same():
    written = pd.DataFrame({"day": ["31 Jan 2024", "1 Feb 2024", "later"], "zip": ["007", "010", "x"]})
    typed = pd.DataFrame({"day": pd.to_datetime(["2024-02-01"]), "zip": [10]})
    assert nimbl.Classifier(symbolic="all").fit(written, ["a", "b", "c"]).neighbours(typed)[0][0].distance == 0


def test_a_column_without_values_gets_its_type_from_partial_fit():
    classifier = nimbl.Classifier().fit(pd.DataFrame({"n": [None, None]}), ["a", "b"])
    classifier.partial_fit(pl.DataFrame({"n": [1, 100]}), ["c", "d"])
    assert list(classifier.predict([[90], [3]])) == ["d", "c"]


def test_token_ids_are_symbols_in_an_array():
    tokens = np.random.default_rng(0).integers(3000, size=6000)
    X, y = np.column_stack([tokens[:-2], tokens[1:-1]]), tokens[2:]
    expected = nimbl.Classifier(symbolic="all").fit(X, y).predict(X[:200] + 1)
    assert np.array_equal(nimbl.Classifier().fit(X, y).predict(X[:200] + 1), expected)


@pytest.mark.parametrize("labels", [[3, 5], [True, False]])
def test_nullable_labels_keep_their_type(labels):
    for y in (pd.array(labels), pd.Series(labels, dtype=object), pl.Series(labels), pa.array(labels)):
        found = nimbl.Classifier().fit([[1], [2]], y).predict([[1], [2]]).tolist()
        assert (found, type(found[0])) == (labels, type(labels[0]))
    with pytest.raises(ValueError, match=r"missing|NaN"):
        nimbl.Classifier().fit([[1], [2]], pd.array([labels[0], None]))


def test_columns_are_matched_by_name_in_a_classifier_and_an_index(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 10.0], "y": [10.0, 0.0]})
    swapped = frame[["y", "x"]]
    classifier = nimbl.Classifier().fit(frame, pd.Series(["a", "b"], name="kind"))
    assert list(classifier.predict(swapped.assign(kind="?"))) == ["a", "b"]
    index = nimbl.Index.build(frame)
    for queries in (swapped, pl.from_pandas(swapped), pa.table(swapped)):
        assert index.search(queries, 1)[0].tolist() == [[0], [1]]
    assert index.search(swapped.iloc[1], 1)[0].tolist() == [1]
    assert index.search([[10.0, 1.0]], 3)[0][0, 0] == 1
    for estimator in (classifier.predict, index.search, index.add):
        with pytest.raises(ValueError, match='lacks column "y" of the training data, and has the extra column "z"'):
            estimator(frame.rename(columns={"y": "z"}))
    index.save(tmp_path / "index")
    swapped.to_parquet(tmp_path / "queries")
    assert command("search", tmp_path / "index", tmp_path / "queries", "-k", 1).stdout.split() == ["0", "1"]


def test_a_nested_column_is_refused_by_name():
    with pytest.raises(ValueError, match='column "tags" has the type'):
        nimbl.Classifier().fit(pl.DataFrame({"tags": [[1], [2]]}), ["a", "b"])


def test_polars_nulls_objects_and_arrays():
    frame = pl.DataFrame({"x": pl.Series(["u", "v", None], dtype=pl.Object), "k": [1, 1, 1]})
    classifier = nimbl.Classifier().fit(frame, ["a", "b", "c"])
    assert classifier.predict_one(["v", 1]) == "b"
    assert classifier.predict_one(pl.DataFrame([{"x": None, "k": 1}])) == "c"
    for days in ([dt.date(2024, 1, 1), dt.date(2024, 6, 1)], [EPOCH, EPOCH + dt.timedelta(hours=5)]):
        frame = pl.DataFrame({"day": days, "k": [1, 1]})
        assert list(nimbl.Classifier().fit(frame, ["a", "b"]).predict(frame.to_numpy())) == ["a", "b"]


def test_a_frame_finds_the_words_that_its_reader_changed():
    classifier = nimbl.Classifier().fit(pd.DataFrame({"plan": ["no", "yes"], "work": ["a", "b"]}), ["x", "y"])
    assert classifier.neighbours(pd.DataFrame({"plan": [True], " work": [" b"]}))[0][0].distance == 0
    with pytest.raises(ValueError, match="holds periods"):
        classifier.fit(pa.table(pd.DataFrame({"q": pd.period_range("2024", periods=2, freq="Q")})), ["x", "y"])
