"""Accuracy and error on the tabular sets by 10-fold cross-validation: python benchmarks/tabular.py [SET]..."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from common import SHARED, print_table
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

from cbr.estimators import CaseBasedClassifier, CaseBasedRegressor, KNNClassifier, KNNRegressor, NaiveBayes

FOLDER = SHARED / "tabular"
LEARNERS = {
    "classification": {
        "case-based": CaseBasedClassifier(),
        "1-NN": KNNClassifier(k=1),
        "5-NN": KNNClassifier(k=5),
        "naive Bayes": NaiveBayes(),
    },
    "regression": {"case-based": CaseBasedRegressor(), "5-NN, 1/d²": KNNRegressor(votes="distance")},
}


def measure(name: str, about: dict) -> dict[str, float]:
    table = pd.read_csv(
        FOLDER / f"{name}.csv", dtype=dict.fromkeys(about["nominal"], str), keep_default_na=False, na_values=[""]
    )
    table = table.dropna(subset=about["target"])
    X, y = table.drop(columns=about["target"]), table[about["target"]]
    is_class = about["task"] == "classification"
    folds = (StratifiedKFold if is_class else KFold)(10, shuffle=True, random_state=0)
    scoring, unit = ("accuracy", 100) if is_class else ("neg_mean_absolute_error", -1)
    figures = {}
    for learner_name, learner in LEARNERS[about["task"]].items():
        start = time.perf_counter()
        figures[learner_name] = (
            unit * cross_val_score(learner, X, y, cv=folds, scoring=scoring, error_score="raise").mean()
        )
        figures.setdefault("its seconds", time.perf_counter() - start)
    return figures


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    sets = json.loads((FOLDER / "columns.json").read_text())
    for task in LEARNERS:
        names = [name for name in sys.argv[1:] or sets if sets[name]["task"] == task]
        rows = {name: measure(name, sets[name]) for name in names}
        if task == "classification" and rows:
            rows["mean"] = {column: np.mean([row[column] for row in rows.values()]) for column in rows[names[0]]}
        print_table("set", rows)
