"""Which cases are learned from, and which are held out."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, StratifiedKFold

from cbr.errors import InputError, unknown

KINDS = ("kfold", "holdout", "subsampling", "loo")
Fold = tuple[np.ndarray, np.ndarray]
_FEWEST_CASES = 3


@dataclass(frozen=True)
class Split:
    """How to hold cases out.

    `folds` is the k of kfold, and the repeats of subsampling. `test_share` is for holdout and subsampling.
    """

    kind: str = "kfold"
    folds: int = 10
    test_share: float = 0.3
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(unknown("split", self.kind, KINDS))
        if self.folds < 2 or not 0 < self.test_share < 1:
            raise InputError(
                f"A split needs 2 or more folds and a test share between 0 and 1, "
                f"not {self.folds} and {self.test_share}."
            )

    def __str__(self) -> str:
        return {
            "kfold": f"{self.folds}-fold cross-validation",
            "holdout": f"a holdout of {self.test_share:.0%}",
            "subsampling": f"{self.folds} random holdouts of {self.test_share:.0%}",
            "loo": "leaving one out",
        }[self.kind]


def folds_of(split: Split, target: str, answers: np.ndarray, *, stratify: bool) -> list[Fold]:
    """Return the positions of the seen and the held-out cases of each fold."""
    count = len(answers)
    needed = max(_FEWEST_CASES, split.folds if split.kind == "kfold" else 0)
    if count < needed:
        remedy = "Use fewer --folds, or --split loo." if count >= _FEWEST_CASES else "Add more cases."
        raise InputError(
            f"Too few cases for {split}: it needs {needed}, and the column {target!r} has only {count} values. {remedy}"
        )
    if split.kind == "kfold":
        _, class_sizes = np.unique(answers, return_counts=True)
        # StratifiedKFold refuses where every class has fewer cases than there are folds.
        splitter_type = StratifiedKFold if stratify and class_sizes.max() >= split.folds else KFold
        splitter = splitter_type(split.folds, shuffle=True, random_state=split.seed)
    elif split.kind == "loo":
        splitter = LeaveOneOut()
    else:
        wanted_size = round(split.test_share * count)
        # At least one case is tested, and at least two are learned from.
        test_size = min(max(wanted_size, 1), count - 2)
        repeats = 1 if split.kind == "holdout" else split.folds
        splitter = ShuffleSplit(repeats, test_size=test_size, random_state=split.seed)
    # scikit-learn warns of a class with fewer cases than there are folds, which does no harm.
    with warnings.catch_warnings(action="ignore"):
        return [(np.sort(seen), np.sort(held_out)) for seen, held_out in splitter.split(answers, answers)]
