"""Objects that earlier releases pickled still load, give the answers that they gave then, and go on learning."""

import gzip
import json
import pickle
from pathlib import Path

import pytest
from sklearn.base import clone

from nimbl import TSK, Index

from frozen import answers, rows_of

CASES = sorted((Path(__file__).parents[1] / "fixtures/formats").glob("*/pickles/*.json"))
assert CASES

# The pickles name the scikit-learn that made them.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=CASES, ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def loaded(request):
    """An object, its queries and its frozen answers. One that was pickled unfitted is fitted first."""
    case = json.loads(request.param.read_text())
    thing = pickle.loads(gzip.decompress(request.param.with_suffix(".pickle.gz").read_bytes()))
    if "training" in case:
        thing.fit(*case["training"])
    return thing, rows_of(case), case["answers"]


def assert_frozen(thing, rows, frozen):
    told = answers(thing, rows)
    if "parameters" in frozen:
        # A later release may have more parameters.
        told["parameters"] = {name: told["parameters"][name] for name in frozen["parameters"]}
    assert told == frozen


def test_a_pickle_gives_its_frozen_answers_also_when_pickled_again(loaded):
    thing, rows, frozen = loaded
    assert_frozen(thing, rows, frozen)
    assert_frozen(pickle.loads(pickle.dumps(thing)), rows, frozen)


def test_a_pickle_goes_on_learning(loaded):
    thing, rows, frozen = loaded
    if isinstance(thing, Index):
        added = thing.add(rows)
        nearest = thing.search(rows, 3, exact=True)[0]
        assert all(own in ids for own, ids in zip(added, nearest, strict=True))
        thing.remove(added.tolist())
        assert answers(thing, rows)["exact"] == frozen["exact"]
    elif isinstance(thing, TSK):
        assert thing.fit(rows).labels_.tolist() == clone(thing).fit(rows).labels_.tolist() == frozen["labels"]
    else:
        labels = thing.predict(rows)[::-1]
        if thing.algorithm == "igtree":
            assert thing.fit(rows, labels).predict(rows).tolist() == labels.tolist()
            return
        assert answers(thing.partial_fit(rows, labels), rows)["shares"] != frozen["shares"]
        assert_frozen(thing.remove(rows, labels), rows, frozen)
