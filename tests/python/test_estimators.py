"""scikit-learn's own checks, and its tools."""

import inspect
import os
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

import nimbl
from nimbl import _native

from samples import words

CHECKS = """
import sys, nimbl
from sklearn.utils.estimator_checks import check_estimator
results = check_estimator(getattr(nimbl, sys.argv[1])(), on_fail=None)
print(len(results), "checks")
sys.exit("\\n".join(f"{r['check_name']}: {r['exception']!r}" for r in results if r["status"] != "passed") or 0)
"""


@pytest.mark.parametrize("name", ["Classifier", "TSK"])
def test_every_check_passes_and_none_is_skipped(name):
    # The check of the array API runs only if this is set before SciPy is imported.
    environment = os.environ | {"SCIPY_ARRAY_API": "1"}
    run = subprocess.run([sys.executable, "-Wignore", "-c", CHECKS, name], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    assert int(run.stdout.split()[0]) > 40


@pytest.mark.filterwarnings("ignore")
def test_column_names_are_checked():
    check_dataframe_column_names_consistency("TSK", nimbl.TSK())


def test_grid_search_over_a_pipeline_is_the_same_in_other_processes():
    X, y = words(300, 1)
    frame = pd.DataFrame(X, columns=list("abcde")).mask(np.random.default_rng(0).random((300, 5)) < 0.05)
    pipeline = make_pipeline(SimpleImputer(strategy="most_frequent"), nimbl.Classifier())
    search = GridSearchCV(pipeline, {"classifier__k": np.array([1, 3]), "classifier__metric": ["overlap", "mvdm"]})
    here, there = clone(search).fit(frame, y), search.set_params(n_jobs=2).fit(frame, y)
    assert list(here.cv_results_["mean_test_score"]) == list(there.cv_results_["mean_test_score"])
    assert len(set(here.cv_results_["mean_test_score"])) > 1


def test_joblib_keeps_a_model(tmp_path):
    (X, y), (queries, _) = words(300, 1), words(100, 2)
    classifier = nimbl.Classifier(3).fit(X, y)
    joblib.dump(classifier, tmp_path / "model")
    copy = joblib.load(tmp_path / "model", mmap_mode="r")
    assert np.array_equal(copy.predict_proba(queries), classifier.predict_proba(queries))


def test_every_declared_option_is_a_parameter_with_its_default():
    assert nimbl.Classifier().get_params().items() >= _native.LEARNING_DEFAULTS.items()
    assert all(name in nimbl.Classifier.__doc__ for name in _native.LEARNING_DEFAULTS)
    defaults = {name: parameter.default for name, parameter in inspect.signature(nimbl.Index.build).parameters.items()}
    assert defaults.items() >= _native.INDEX_DEFAULTS.items()
