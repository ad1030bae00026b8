"""How well a case base predicts, retrieves or finds duplicates, beside the baselines."""

from cbr.evaluation.duplicates import Deduplication, evaluate_duplicates
from cbr.evaluation.html_report import write_report
from cbr.evaluation.metrics import Confusion
from cbr.evaluation.prediction import Prediction, evaluate_prediction
from cbr.evaluation.retrieval import Retrieval, evaluate_retrieval
from cbr.evaluation.splits import Split

__all__ = [
    "Confusion",
    "Deduplication",
    "Prediction",
    "Retrieval",
    "Split",
    "evaluate_duplicates",
    "evaluate_prediction",
    "evaluate_retrieval",
    "write_report",
]
