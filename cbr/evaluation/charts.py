"""The report's pictures, as SVG."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import cast

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from scipy.spatial import QhullError, Voronoi

from cbr.evaluation.learners import answers_of
from cbr.evaluation.metrics import ENGINE, Figures
from cbr.evaluation.prediction import Prediction
from cbr.evaluation.retrieval import Retrieval
from cbr.records.reasoner import Reasoner
from cbr.records.solve.targets import learn_from_target
from cbr.retrieval import Index
from cbr.schema import KEY, Schema

_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}
_ENGINE_COLOUR = "#1f5fa8"
_GREY = "#7a828a"
_MARKS = "osD^vP*X"
_MOST_WEIGHTS = 25
_MOST_DRAWN = 500
_GRID = 100
# Left, right, bottom and top.
Extent = tuple[float, float, float, float]


def charts(result: Prediction | Retrieval, plane: Index | None) -> list[tuple[str, bytes]]:
    """Return a result's charts, each as a title and an SVG."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return [(title, _svg(axes)) for title, axes in _drawn(result, plane)]


def plane_of(index: Index, fields: Sequence[str]) -> Index:
    """Return a sample of the solved cases that have both fields, with no other field."""
    names = [*fields, str(index.schema.target)]
    cases = pl.DataFrame([index.cases[KEY], *map(index.series, names)]).drop_nulls()
    kinds = {name: {"type": index.schema.fields[name].type} for name in names}
    schema = Schema.load({"fields": kinds, "target": names[-1]})
    return Index.of(schema, cases.sample(min(cases.height, _MOST_DRAWN), seed=0))


def _drawn(result: Prediction | Retrieval, plane: Index | None) -> Iterator[tuple[str, Axes]]:
    if result.scores[ENGINE]["interval"]:
        yield "The comparison, with 95% intervals", _comparison(result.scores)
    yield "The engine's weights", _weights(result.weights)
    if isinstance(result, Retrieval):
        axes = _curves(result.coverage, "coverage", "precision")
        axes.set(xlabel="queries accepted, %", ylabel="precision, %")
        yield "Precision against coverage", axes
        axes = _curves(result.calibration, "confidence", "right")
        axes.axline((0, 0), (1, 1), color=_GREY, linestyle=":", linewidth=1)
        axes.set(xlabel="confidence", ylabel="share that is right")
        yield "Calibration: an honest confidence follows the diagonal", axes
    if plane is not None and plane.cases.height > 2:
        yield "The engine's regions on two fields alone, and the cases' Voronoi cells", _regions(plane)


def _axes(height: float = 3.8) -> Axes:
    return Figure(figsize=(5.6, height), layout="constrained").subplots()


def _svg(axes: Axes) -> bytes:
    drawn = io.BytesIO()
    cast(Figure, axes.figure).savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()


def _comparison(scores: Mapping[str, Figures]) -> Axes:
    """Draw each learner's main figure as a dot on its interval."""
    labels = {"accuracy": "accuracy, %", "mae": "mean absolute error (less is better)", "top1": "top-1, %"}
    main_figure = next(name for name in labels if name in scores[ENGINE])
    axes = _axes()
    for line, (name, figures) in enumerate(scores.items()):
        colour = _ENGINE_COLOUR if name == ENGINE else _GREY
        axes.plot(figures["interval"], [line, line], color=colour)
        axes.plot(figures[main_figure], line, "o", color=colour)
    axes.set(yticks=range(len(scores)), yticklabels=list(scores), xlabel=labels[main_figure])
    axes.set_ylim(len(scores) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)
    return axes


def _weights(weights: Mapping[str, float]) -> Axes:
    heaviest = sorted(weights, key=weights.__getitem__)[-_MOST_WEIGHTS:]
    axes = _axes(max(3.8, 0.2 * len(heaviest)))
    names = [name[:30] for name in heaviest]
    axes.barh(range(len(names)), [weights[name] for name in heaviest], tick_label=names, color=_ENGINE_COLOUR)
    axes.set(xlabel="weight")
    return axes


def _curves(curves: Mapping[str, list[Figures]], x_name: str, y_name: str) -> Axes:
    axes = _axes()
    for (name, points), mark in zip(curves.items(), _MARKS, strict=False):
        x = [point[x_name] for point in points]
        y = [point[y_name] for point in points]
        width = 2 if name == ENGINE else 1
        points_per_mark = max(len(points) // 10, 1)
        axes.plot(x, y, label=name, linewidth=width, marker=mark, markersize=4, markevery=points_per_mark)
    axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    return axes


def _regions(plane: Index) -> Axes:
    """Shade a plane of two fields by what the engine predicts there, and draw the cases on it."""
    x_name, y_name = plane.schema.compared
    points = plane.cases.select(x_name, y_name).to_numpy()
    spread = np.ptp(points, axis=0)
    span = np.where(spread > 0, spread, 1)
    left, bottom = points.min(axis=0) - span / 20
    right, top = points.max(axis=0) + span / 20

    grid_x, grid_y = np.meshgrid(np.linspace(left, right, _GRID), np.linspace(bottom, top, _GRID))
    grid_cases = pl.DataFrame({x_name: grid_x.ravel(), y_name: grid_y.ravel()})
    predict = Reasoner(plane, learn_from_target(plane)).predict_cases
    predicted = predict(plane.subset(grid_cases)).reshape(grid_x.shape)

    axes = _axes(4.6)
    shade = _shade_numbers if plane.schema.predicts_number else _shade_classes
    shade(axes, plane, points, predicted, (left, right, bottom, top))
    edges = LineCollection(_cell_edges(points, span), colors=_GREY, linewidths=0.3)
    axes.add_collection(edges, autolim=False)
    axes.set(xlabel=x_name, ylabel=y_name, xlim=(left, right), ylim=(bottom, top))
    return axes


def _shade_numbers(axes: Axes, plane: Index, points: np.ndarray, predicted: np.ndarray, extent: Extent) -> None:
    shades = axes.imshow(predicted, alpha=0.6, extent=extent, origin="lower", aspect="auto")
    x, y = points.T
    lowest, highest = shades.get_clim()
    axes.scatter(x, y, c=answers_of(plane), vmin=lowest, vmax=highest, s=16, edgecolors="black", linewidths=0.3)
    axes.figure.colorbar(shades, label=plane.schema.target)


def _shade_classes(axes: Axes, plane: Index, points: np.ndarray, predicted: np.ndarray, extent: Extent) -> None:
    true_classes = answers_of(plane)
    classes = np.unique(true_classes)
    colours = [f"C{number % 10}" for number in range(len(classes))]
    axes.imshow(
        np.searchsorted(classes, predicted),
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(classes) - 0.5,
        alpha=0.25,
        extent=extent,
        origin="lower",
        aspect="auto",
    )
    for label, colour, mark in zip(classes, colours, cycle(_MARKS), strict=False):
        x, y = points[true_classes == label].T
        # Matplotlib leaves a label that begins with `_` out of the legend, so each begins with a space.
        axes.scatter(x, y, color=colour, marker=mark, s=14, label=f" {label}"[:24])
    axes.legend(fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _cell_edges(points: np.ndarray, span: np.ndarray) -> list[np.ndarray]:
    """Return the edges of the points' Voronoi cells, found on axes that are scaled alike, as in the similarity."""
    scaled_points = np.unique(points, axis=0) / span
    # Four far corners close the outer cells.
    centre = points.mean(axis=0) / span
    corners = centre + 20 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    try:
        cells = Voronoi(np.vstack([scaled_points, corners]))
    except QhullError:
        return []
    return [cells.vertices[ends] * span for ends in cells.ridge_vertices if -1 not in ends]
