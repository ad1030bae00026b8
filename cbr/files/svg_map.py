"""A small map as SVG, which loads nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import numpy as np

_WIDTH, _HEIGHT = 800, 440
_METRES_PER_DEGREE, _LEAST_METRES = 111_200, 260
_MOST_NAMES, _MOST_POINTS = 14, 8_000
_COLOURS = ("#0b6bcb", "#d9730d", "#8a3ffc")


class Bounds(NamedTuple):
    """A rectangle in degrees."""

    west: float
    south: float
    east: float
    north: float

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Say which rows of longitude and latitude lie inside."""
        return np.asarray(((points >= self[:2]) & (points <= self[2:])).all(axis=1))


class Marker(NamedTuple):
    """A place to show. Markers of one `kind` share a colour, and one with a `label` is drawn large."""

    lon: float
    lat: float
    kind: str
    label: str = ""


@dataclass(frozen=True)
class Background:
    """What lies around the markers: `points`, and `pieces` of street with both their ends, each with its name."""

    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    pieces: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    names: Sequence[str] = ()


def map_svg(markers: Sequence[Marker], background_in: Callable[[Bounds], Background]) -> str:
    """Draw markers over their surroundings, with north at the top."""
    places = np.array([marker[:2] for marker in markers])
    # Of many markers, a stray few must not shrink the map to nothing.
    low, high = np.quantile(places, (0.002, 0.998) if len(places) > 500 else (0, 1), axis=0)
    middle = (low + high) / 2
    metres = np.array([math.cos(math.radians(middle[1])), 1]) * _METRES_PER_DEGREE
    size = np.array([_WIDTH, _HEIGHT])
    per_pixel = max(*(1.25 * (high - low) * metres / size), _LEAST_METRES / _HEIGHT)
    half = size / 2 * per_pixel / metres
    around = background_in(Bounds(*(middle - half), *(middle + half)))

    def pixels(points: np.ndarray) -> np.ndarray:
        return np.rint((points - middle) * metres / per_pixel * [1, -1] + size / 2).astype(int)

    pieces = pixels(around.pieces.reshape(-1, 2)).reshape(-1, 4)
    dots = np.unique(pixels(around.points) // 2 * 2, axis=0)
    streets = "".join("M{} {}L{} {}".format(*piece) for piece in np.unique(pieces, axis=0).tolist())
    parts = [
        f'<path d="{streets}" stroke="#c3cad2" stroke-width="{5 if per_pixel < 2 else 1}"/>',
        _dots(dots[:: len(dots) // _MOST_POINTS + 1], "#aab3bd", 4 if per_pixel < 2 else 2),
        *(_names(pieces, around.names) if per_pixel < 3 else ()),
        *_markers(markers, pixels(places)),
        _scale(per_pixel),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Map" '
        'font-family="system-ui, sans-serif" font-size="13" stroke-linecap="round">'
        f'<rect width="100%" height="100%" fill="#f6f7f9"/>{"".join(parts)}</svg>'
    )


def _dots(points: np.ndarray, colour: str, width: int) -> str:
    path = "".join(f"M{x} {y}h0" for x, y in np.unique(points, axis=0).tolist())
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}"/>'


def _text(x: float, y: float, text: str, more: str = "") -> str:
    shown = escape("".join(filter(str.isprintable, text)))
    return f'<text x="{x}" y="{y}" {more}>{shown}</text>'


def _names(pieces: np.ndarray, names: Sequence[str]) -> list[str]:
    """Write each street's name along its longest piece in view."""
    middles, steps = (pieces[:, :2] + pieces[:, 2:]) / 2, pieces[:, 2:] - pieces[:, :2]
    is_inside = ((middles > 30) & (middles < [_WIDTH - 30, _HEIGHT - 30])).all(axis=1)
    written: dict[str, np.ndarray] = {}
    texts = []
    for at in np.flatnonzero(is_inside)[np.argsort(-np.hypot(*steps[is_inside].T))]:
        is_clear = all(np.hypot(*(middles[at] - other)) > 70 for other in written.values())
        if names[at] not in written and is_clear and len(written) < _MOST_NAMES:
            written[names[at]], (x, y) = middles[at], middles[at]
            angle = (math.degrees(math.atan2(steps[at, 1], steps[at, 0])) + 90) % 180 - 90
            style = f'transform="rotate({angle:.0f} {x} {y})" text-anchor="middle" fill="#4a5560"'
            texts.append(_text(x, y - 5, names[at], style))
    return texts


def _markers(markers: Sequence[Marker], places: np.ndarray) -> list[str]:
    kinds = sorted({marker.kind for marker in markers})
    colours = {kind: _COLOURS[at % len(_COLOURS)] for at, kind in enumerate(kinds)}
    parts, labels = [], dict[tuple[int, int, str], list[str]]()
    for at, kind in enumerate(kinds):
        is_small = np.array([marker.kind == kind and not marker.label for marker in markers])
        parts.append(_dots(places[is_small], colours[kind], 5 if len(markers) > 200 else 11))
        parts += [_dots(np.array([[16, 18 + 20 * at]]), colours[kind], 10), _text(28, 22 + 20 * at, kind)]
    for marker, (x, y) in zip(markers, places.tolist(), strict=True):
        if marker.label:
            labels.setdefault((x, y, marker.kind), []).append(marker.label)
    for (x, y, kind), own in reversed(labels.items()):
        text = own[0] + "+" * (len(own) > 1)
        parts.append(f'<circle cx="{x}" cy="{y}" r="11" fill="{colours[kind]}" stroke="#fff" stroke-width="2"/>')
        parts.append(_text(x, y + 4, text, 'text-anchor="middle" fill="#fff" font-weight="600"'))
    return parts


def _scale(per_pixel: float) -> str:
    power = 10 ** math.floor(math.log10(150 * per_pixel))
    metres = max(step * power for step in (1, 2, 5) if step * power <= 150 * per_pixel)
    line = f'<path d="M12 {_HEIGHT - 12}h{metres / per_pixel:.0f}" stroke="#1c2329" stroke-width="2"/>'
    return line + _text(12, _HEIGHT - 18, f"{metres // 1000} km" if metres >= 1000 else f"{metres} m")
