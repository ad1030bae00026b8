"""The report's pictures, as SVG."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from scipy.spatial import QhullError, Voronoi

from cbr.evaluation.learners import answers_of, engine
from cbr.evaluation.metrics import ENGINE, Figures
from cbr.evaluation.prediction import Prediction
from cbr.evaluation.retrieval import Retrieval
from cbr.retrieval import Index
from cbr.schema import KEY, Schema

_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}
_OURS, _OTHERS = "#1f5fa8", "#7a828a"
_MARKS = "osD^vP*X"
_MOST_WEIGHTS = 25
_MOST_DRAWN = 500
_GRID = 100


def charts(result: Prediction | Retrieval, plane: Index | None) -> list[tuple[str, bytes]]:
    """Return a result's charts, each as a title and an SVG."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return [(title, _svg(axes)) for title, axes in _drawn(result, plane)]


def plane_of(index: Index, fields: Sequence[str]) -> Index:
    """The solved cases that have both fields, with no other field."""
    names = [*fields, str(index.schema.target)]
    cases = pl.DataFrame([index.cases[KEY], *map(index.series, names)]).drop_nulls()
    kinds = {name: {"type": index.schema.fields[name].type} for name in names}
    schema = Schema.load({"fields": kinds, "target": names[-1]})
    return Index.of(schema, cases.sample(min(cases.height, _MOST_DRAWN), seed=0))


def _drawn(result: Prediction | Retrieval, plane: Index | None) -> Iterator[tuple[str, Any]]:
    if result.scores[ENGINE]["interval"]:
        yield "The comparison, with 95% intervals", _comparison(result.scores)
    yield "The engine's weights", _weights(result.weights)
    if isinstance(result, Retrieval):
        axes = _curves(result.coverage, "coverage", "precision")
        axes.set(xlabel="queries accepted, %", ylabel="precision, %")
        yield "Precision against coverage", axes
        axes = _curves(result.calibration, "confidence", "right")
        axes.axline((0, 0), (1, 1), color=_OTHERS, linestyle=":", linewidth=1)
        axes.set(xlabel="confidence", ylabel="share that is right")
        yield "Calibration: an honest confidence follows the diagonal", axes
    if plane is not None and plane.cases.height > 2:
        yield "The engine's regions on two fields alone, and the cases' Voronoi cells", _regions(plane)


def _axes(height: float = 3.8) -> Any:
    return Figure(figsize=(5.6, height), layout="constrained").subplots()


def _svg(axes: Any) -> bytes:
    drawn = io.BytesIO()
    axes.figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()


def _comparison(scores: Mapping[str, Figures]) -> Any:
    labels = {"accuracy": "accuracy, %", "mae": "mean absolute error (less is better)", "top1": "top-1, %"}
    figure, axes = next(name for name in labels if name in scores[ENGINE]), _axes()
    for at, (name, row) in enumerate(scores.items()):
        colour = _OURS if name == ENGINE else _OTHERS
        axes.plot(row["interval"], [at, at], color=colour)
        axes.plot(row[figure], at, "o", color=colour)
    axes.set(yticks=range(len(scores)), yticklabels=list(scores), xlabel=labels[figure], ylim=(len(scores) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    return axes


def _weights(weights: Mapping[str, float]) -> Any:
    heaviest = sorted(weights, key=weights.__getitem__)[-_MOST_WEIGHTS:]
    axes = _axes(max(3.8, 0.2 * len(heaviest)))
    names = [name[:30] for name in heaviest]
    axes.barh(range(len(names)), [weights[name] for name in heaviest], tick_label=names, color=_OURS)
    axes.set(xlabel="weight")
    return axes


def _curves(curves: Mapping[str, list[Figures]], x: str, y: str) -> Any:
    axes = _axes()
    for (name, points), mark in zip(curves.items(), _MARKS, strict=False):
        style = {"marker": mark, "markersize": 4, "markevery": max(len(points) // 10, 1)}
        axes.plot([p[x] for p in points], [p[y] for p in points], label=name, linewidth=1 + (name == ENGINE), **style)
    axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    return axes


def _regions(plane: Index) -> Any:
    names, axes, answers = list(plane.schema.compared), _axes(4.6), answers_of(plane)
    points = plane.cases.select(names).to_numpy()
    span = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    low, high = points.min(axis=0) - span / 20, points.max(axis=0) + span / 20
    x, y = np.meshgrid(*np.linspace(low, high, _GRID).T)
    said = engine(plane)(plane.subset(pl.DataFrame(dict(zip(names, (x.ravel(), y.ravel()), strict=True)))))
    shading = {"extent": (low[0], high[0], low[1], high[1]), "origin": "lower", "aspect": "auto"}
    if plane.schema.predicts_number:
        shades = axes.imshow(said.reshape(x.shape), alpha=0.6, **shading)
        axes.scatter(*points.T, c=answers, norm=shades.norm, s=16, edgecolors="black", linewidths=0.3)
        axes.figure.colorbar(shades, label=plane.schema.target)
    else:
        classes = np.unique(answers)
        colours = [f"C{at % 10}" for at in range(len(classes))]
        regions = np.searchsorted(classes, said).reshape(x.shape)
        axes.imshow(regions, cmap=ListedColormap(colours), vmin=-0.5, vmax=len(classes) - 0.5, alpha=0.25, **shading)
        for at, label in enumerate(classes):
            own = points[answers == label].T
            axes.scatter(*own, color=colours[at], marker=_MARKS[at % len(_MARKS)], s=14, label=f" {label}"[:24])
        axes.legend(fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes.add_collection(LineCollection(_cell_edges(points, span), colors=_OTHERS, linewidths=0.3), autolim=False)
    axes.set(xlabel=names[0], ylabel=names[1], xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return axes


def _cell_edges(points: np.ndarray, span: np.ndarray) -> list[np.ndarray]:
    """On axes scaled alike, as the similarity has them. Four far corners close the outer cells."""
    corners = points.mean(axis=0) / span + 20 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    with suppress(QhullError):
        cells = Voronoi(np.vstack([np.unique(points, axis=0) / span, corners]))
        return [cells.vertices[ends] * span for ends in cells.ridge_vertices if -1 not in ends]
    return []
