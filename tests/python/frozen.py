"""What is frozen of a pickled object, for the script that makes the pickles and the test that loads them."""

import json

import numpy as np
import pandas as pd
from scipy import sparse

from nimbl import TSK, Index


def rows_of(case):
    if "types" in case:
        return pd.DataFrame(case["rows"], columns=list(case["types"]), dtype=object).astype(case["types"])
    if "columns" in case:
        return pd.DataFrame(case["rows"], columns=case["columns"])
    return sparse.csr_array(np.array(case["rows"])) if case.get("sparse") else case["rows"]


def answers(thing, rows):
    """All that the object can tell, as JSON would give it back."""
    if isinstance(thing, Index):
        told = {
            "shape": [len(thing), thing.dimensions],
            "exact": thing.search(rows, 3, exact=True)[0],
            "probed": thing.search(rows, 3, probes=1)[0],
        }
    elif isinstance(thing, TSK):
        told = {
            "parameters": thing.get_params(),
            "labels": thing.labels_,
            "clusters": thing.n_clusters_,
            "representatives": thing.representative_indices_,
        }
    else:
        predicted = thing.predict(rows)
        told = {
            "parameters": thing.get_params(),
            "labels": predicted,
            "type": str(predicted.dtype),
            "classes": thing.classes_,
            "shares": thing.predict_proba(rows),
            "weights": thing.feature_weights_,
            "names": getattr(thing, "feature_names_in_", None),
            "best": getattr(thing, "best_params_", None),
            "rounds": getattr(thing, "rounds_", None),
        }
    return json.loads(json.dumps(told, default=np.ndarray.tolist))
