"""scikit-learn estimators: the engine, and the classic learners to compare it with."""

from cbr.estimators.bayes import NaiveBayes
from cbr.estimators.case_based import CaseBasedClassifier, CaseBasedRegressor
from cbr.estimators.eager import eager_learner
from cbr.estimators.joint import JointTable
from cbr.estimators.kernels import LocalRegressor, RBFClassifier, RBFRegressor
from cbr.estimators.neighbours import KNNClassifier, KNNRegressor, RoteLearner
from cbr.estimators.recommender import Recommender

__all__ = [
    "CaseBasedClassifier",
    "CaseBasedRegressor",
    "JointTable",
    "KNNClassifier",
    "KNNRegressor",
    "LocalRegressor",
    "NaiveBayes",
    "RBFClassifier",
    "RBFRegressor",
    "Recommender",
    "RoteLearner",
    "eager_learner",
]
