import pickle

import pandas as pd
import polars as pl
import pytest
from sklearn.utils.estimator_checks import check_estimator

from cbr import estimators

NAMES = [name for name in estimators.__all__ if name not in ("JointTable", "Recommender", "eager_learner")]


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_checks(name):
    results = check_estimator(getattr(estimators, name)(), on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_mixed_frames_with_gaps_are_explained_by_their_cases(frame):
    cases = frame({"colour": ["red", "red", None, "blue", "blue", "blue"], "size": [1.0, None, 2.0, 8.0, 9.0, 7.0]})
    model = estimators.CaseBasedClassifier().fit(cases, ["small"] * 3 + ["large"] * 3)
    (solution,) = pickle.loads(pickle.dumps(model)).explain(frame({"colour": ["green"], "size": [9.0]}))
    assert solution.value == "large"
    assert solution.cases[0].case == {"solution": "large", "colour": "blue", "size": 9}


def test_a_model_of_text_can_be_saved_after_use():
    names = pd.DataFrame({"name": [f"{fruit} crate {n}" for n in range(30) for fruit in ("apple", "melon")]})
    model = estimators.CaseBasedClassifier().fit(names, ["a", "m"] * 30)
    assert pickle.loads(pickle.dumps(model)).predict(pd.DataFrame({"name": ["melons"]})) == ["m"]
