"""A remedy names a parameter, never a flag of the command."""

import re
from pathlib import Path

import numpy as np
import pytest

import nimbl
from nimbl.timbl import TimblClassifier

FLAG = re.compile(r"(^|[\s(`])--?[A-Za-z]")
X, y = [["a", 1], ["b", 2]], ["x", "y"]


def train_on(text: str, flags: str = "", format: str = "Tabbed") -> None:
    Path("model.train").write_text(text)
    TimblClassifier("model", flags, format=format).train()


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: train_on("a\tb\tx\nc\ty\n"), "or give format="),
        (lambda: train_on("a b x\n"), "or give format="),
        (lambda: train_on("(1,2)x\n", format="Sparse"), 'give timbloptions="-N"'),
        (lambda: train_on("(9,2)x\n", "-N 3", "Sparse"), 'check the line and timbloptions="-N"'),
        (lambda: train_on("a\tb\tx\n", "-T 7"), 'timbloptions="-T" asks for field 7'),
        (lambda: train_on("a\tb\tx\n", "-s"), 'as timbloptions="-s" or'),
        (lambda: nimbl.Classifier(numeric="all").fit(X, y), "correct the value"),
        (lambda: nimbl.Classifier(k=0).fit(X, y), "choose it from 1"),
        (lambda: nimbl.Classifier(3, algorithm="igtree").fit(X, y), "leave them out"),
        (lambda: nimbl.Index.build(np.eye(3), tf_idf=True), "leave it out"),
    ],
)
def test_no_message_names_a_flag(call, remedy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=re.escape(remedy)) as raised:
        call()
    assert not FLAG.search(str(raised.value))
