"""An evaluation as titled tables, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from cbr.evaluation.metrics import ENGINE, Figures
from cbr.evaluation.prediction import Prediction
from cbr.evaluation.retrieval import Retrieval
from cbr.files.pages import Number, Table

_IN_PERCENT = ("accuracy", "error_rate", "top1", "recall_at_k", "resolved", "precision", "recall", "f1")
_HEADINGS = {
    "interval": "95% interval",
    "at_99.5": "resolved at 99.5% precision",
    "negative_precision": "negative precision %",
    "negative_recall": "negative recall %",
    "query_ms": "ms a query",
    "fit_ms": "ms a fit",
    **{name: name.upper() for name in ("mae", "rmse", "mrr", "ece")},
    **{name: f"{name.replace('_', ' ')} %" for name in _IN_PERCENT},
}
_BY_KIND = ("queries", "top1", "resolved", "precision", "wrong", "ece")
_MOST_CLASSES = 30


def tables(result: Prediction | Retrieval) -> Iterator[Table]:
    """Return a result's tables, the comparison first."""
    if isinstance(result, Prediction):
        yield named(f"Predicting {result.target}: {result.cases:,} cases, by {result.method}", "learner", result.scores)
        if result.confusion and len(classes := result.confusion.classes) <= _MOST_CLASSES:
            rows = [[str(label), *row] for label, row in zip(classes, result.confusion.counts, strict=True)]
            yield Table("The engine's confusion matrix", ["true \\ predicted", *map(str, classes)], rows)
        if result.by_class:
            yield named("The engine, by class", "class", result.by_class)
        return
    compared = result.scores[ENGINE]["queries"]
    scores = {name: {key: v for key, v in row.items() if key != "queries"} for name, row in result.scores.items()}
    yield named(f"Retrieving for {compared:,} queries, with k = {result.k}", "learner", scores)
    if result.by_kind or compared < result.overall["queries"]:
        kinds = {"all": result.overall} | result.by_kind
        yield named("The engine, by kind", "kind", {kind: {n: row[n] for n in _BY_KIND} for kind, row in kinds.items()})


def named(title: str, first: str, rows: Mapping[str, Figures]) -> Table:
    """Return a table with a row of figures for each name."""
    columns = list(next(iter(rows.values())))
    body = [[name, *(cell(row[column], column) for column in columns)] for name, row in rows.items()]
    return Table(title, [first, *(_HEADINGS.get(column, column) for column in columns)], body)


def cell(value: Any, column: str) -> Any:
    """Write one figure."""
    if isinstance(value, list):
        return Number(" to ".join(cell(end, column) for end in value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return value
    is_fine = column in ("ece", "mrr", "confidence", "query_ms")
    return Number(f"{value:.3f}" if is_fine else f"{value:,.2f}" if abs(value) >= 0.1 or not value else f"{value:.3g}")
