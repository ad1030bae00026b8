"""An evaluation as titled tables, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping

from cbr.evaluation.metrics import ENGINE, Figures
from cbr.evaluation.prediction import Prediction
from cbr.evaluation.retrieval import Retrieval
from cbr.files.pages import Number, Table

_IN_PERCENT = "accuracy balanced_accuracy accepted error_rate top1 recall_at_k resolved precision recall f1".split()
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
    return _prediction_tables(result) if isinstance(result, Prediction) else _retrieval_tables(result)


def _prediction_tables(result: Prediction) -> Iterator[Table]:
    yield named(f"Predicting {result.target}: {result.cases:,} cases, by {result.method}", "learner", result.scores)
    yield named("What the engine accepts", "learner", {ENGINE: result.accepted})
    if result.confusion and len(result.confusion.classes) <= _MOST_CLASSES:
        labels = [str(label) for label in result.confusion.classes]
        rows = [[label, *counts] for label, counts in zip(labels, result.confusion.counts, strict=True)]
        yield Table("The engine's confusion matrix", ["true \\ predicted", *labels], rows)
    if result.by_class:
        yield named("The engine, by class", "class", result.by_class)


def _retrieval_tables(result: Retrieval) -> Iterator[Table]:
    compared_queries = result.scores[ENGINE]["queries"]
    by_learner = {}
    for learner, figures in result.scores.items():
        by_learner[learner] = {name: figure for name, figure in figures.items() if name != "queries"}
    yield named(f"Retrieving for {compared_queries:,} queries, with k = {result.k}", "learner", by_learner)

    if result.by_kind or compared_queries < result.overall["queries"]:
        by_kind = {}
        for kind, figures in {"all": result.overall, **result.by_kind}.items():
            by_kind[kind] = {name: figures[name] for name in _BY_KIND}
        yield named("The engine, by kind", "kind", by_kind)


def named(title: str, first_heading: str, figures_by_name: Mapping[str, Figures]) -> Table:
    """Return a table with a row of figures for each name."""
    columns = list(next(iter(figures_by_name.values())))
    headings = [_HEADINGS.get(column, column) for column in columns]
    rows = []
    for name, figures in figures_by_name.items():
        cells = [cell(figures[column], column) for column in columns]
        rows.append([name, *cells])
    return Table(title, [first_heading, *headings], rows)


def cell(value: object, column: str) -> object:
    """Write one figure."""
    if isinstance(value, list):
        return Number(" to ".join(str(cell(end, column)) for end in value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return value
    if column in ("ece", "mrr", "confidence", "query_ms"):
        return Number(f"{value:.3f}")
    is_tiny = 0 < abs(value) < 0.1
    return Number(f"{value:.3g}" if is_tiny else f"{value:,.2f}")
