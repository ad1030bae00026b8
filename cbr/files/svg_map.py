"""A small map as SVG, which loads nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import numpy as np

from cbr.earth import METRES_PER_DEGREE

_WIDTH = 800
_HEIGHT = 440
_SIZE = np.array([_WIDTH, _HEIGHT])
_COLOURS = ("#0b6bcb", "#d9730d", "#8a3ffc")
_AREA_COLOUR = "#23633a"
# A pale edge keeps a text legible over dots and lines.
_HALO = 'stroke="#f6f7f9" stroke-width="4" paint-order="stroke"'

_LEAST_METRES_IN_VIEW = 260
_MARGIN_FACTOR = 1.25
# Of many markers, a stray few must not shrink the map to nothing.
_MOST_MARKERS_ALL_IN_VIEW = 500
_QUANTILES_IN_VIEW = (0.002, 0.998)
# In metres a pixel: below these, streets are drawn wide, and are named.
_CLOSE_UP_SCALE = 2
_NAMED_SCALE = 3

_MOST_POINTS = 8_000
_MOST_LARGE_DOTS = 200
_MOST_NAMES = 14
_MOST_AREA_NAMES = 40
# In pixels.
_NAME_MARGIN = 30
_NAME_SPACING = 85
_LEGEND_LINE_HEIGHT = 22
_AREA_NAME_LIFT = 24
_LONGEST_SCALE_BAR = 150


class Bounds(NamedTuple):
    """A rectangle in degrees."""

    west: float
    south: float
    east: float
    north: float

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Say which rows of longitude and latitude lie inside."""
        is_within = (points >= (self.west, self.south)) & (points <= (self.east, self.north))
        return np.asarray(is_within.all(axis=1))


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


class Outlines(NamedTuple):
    """Areas as Shapely geometries, and the name of each."""

    shapes: np.ndarray
    names: Sequence[str | None]


class _Viewport:
    """The part of the earth that a map of some places shows, taken as flat."""

    def __init__(self, places: np.ndarray) -> None:
        quantiles = _QUANTILES_IN_VIEW if len(places) > _MOST_MARKERS_ALL_IN_VIEW else (0, 1)
        south_west, north_east = np.quantile(places, quantiles, axis=0)
        self._middle = (south_west + north_east) / 2
        longitude_shrinkage = math.cos(math.radians(self._middle[1]))
        self._metres_per_degree = np.array([longitude_shrinkage, 1]) * METRES_PER_DEGREE
        metres_to_show = _MARGIN_FACTOR * (north_east - south_west) * self._metres_per_degree
        self.metres_per_pixel: float = max(*(metres_to_show / _SIZE), _LEAST_METRES_IN_VIEW / _HEIGHT)

    @property
    def bounds(self) -> Bounds:
        half_in_degrees = _SIZE / 2 * self.metres_per_pixel / self._metres_per_degree
        return Bounds(*(self._middle - half_in_degrees), *(self._middle + half_in_degrees))

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Return the pixels of rows of longitude and latitude. A pixel's y grows downwards."""
        from_middle = (points - self._middle) * self._metres_per_degree / self.metres_per_pixel
        return np.rint(from_middle * [1, -1] + _SIZE / 2).astype(int)


def map_svg(
    markers: Sequence[Marker], background_in: Callable[[Bounds], Background], layers: Sequence[Outlines] = ()
) -> str:
    """Draw markers over their surroundings and the borders of some areas, with north at the top."""
    places = np.array([(marker.lon, marker.lat) for marker in markers])
    viewport = _Viewport(places)
    pixels = viewport.pixels(places)
    kinds = sorted({marker.kind for marker in markers})
    colours = {kind: _COLOURS[position % len(_COLOURS)] for position, kind in enumerate(kinds)}
    parts = [
        *_background(background_in(viewport.bounds), viewport),
        *(_borders(layer, viewport, dashed=position > 0) for position, layer in enumerate(layers)),
        *_plain_markers(markers, pixels, colours),
        *(_area_names(layers[0], viewport) if layers else ()),
        *_legend(colours),
        *_labelled_markers(markers, pixels, colours),
        _scale_bar(viewport.metres_per_pixel),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Map" '
        'font-family="system-ui, sans-serif" font-size="16" stroke-linecap="round">'
        f'<rect width="100%" height="100%" fill="#f6f7f9"/>{"".join(parts)}</svg>'
    )


def _background(background: Background, viewport: _Viewport) -> list[str]:
    """Draw the streets, the points and, on a close map, the streets' names."""
    is_close_up = viewport.metres_per_pixel < _CLOSE_UP_SCALE
    piece_ends = viewport.pixels(background.pieces.reshape(-1, 2))
    pieces = piece_ends.reshape(-1, 4)
    streets = "".join("M{} {}L{} {}".format(*piece) for piece in np.unique(pieces, axis=0).tolist())
    # Points are thinned to a grid of two pixels, and then evenly.
    dots = np.unique(viewport.pixels(background.points) // 2 * 2, axis=0)
    stride = len(dots) // _MOST_POINTS + 1
    parts = [
        f'<path d="{streets}" stroke="#c3cad2" stroke-width="{5 if is_close_up else 1}"/>',
        _dots(dots[::stride], "#aab3bd", 4 if is_close_up else 2),
    ]
    if viewport.metres_per_pixel < _NAMED_SCALE:
        parts += _street_names(pieces, background.names)
    return parts


def _street_names(pieces: np.ndarray, names: Sequence[str]) -> list[str]:
    """Write each street's name along its longest piece in view that is clear of the other names."""
    starts = pieces[:, :2]
    ends = pieces[:, 2:]
    middles = (starts + ends) / 2
    directions = ends - starts
    is_inside = ((middles > _NAME_MARGIN) & (middles < _SIZE - _NAME_MARGIN)).all(axis=1)
    lengths = np.hypot(*directions[is_inside].T)
    longest_first = np.flatnonzero(is_inside)[np.argsort(-lengths)]

    placed: dict[str, np.ndarray] = {}
    texts = []
    for piece in longest_first:
        if len(placed) == _MOST_NAMES:
            break
        name = names[piece]
        middle = middles[piece]
        is_crowded = any(np.hypot(*(middle - other)) <= _NAME_SPACING for other in placed.values())
        if name not in placed and not is_crowded:
            placed[name] = middle
            texts.append(_street_name(name, middle, directions[piece]))
    return texts


def _street_name(name: str, middle: np.ndarray, direction: np.ndarray) -> str:
    x, y = middle
    angle = math.degrees(math.atan2(direction[1], direction[0]))
    upright_angle = (angle + 90) % 180 - 90
    style = f'transform="rotate({upright_angle:.0f} {x} {y})" text-anchor="middle" fill="#4a5560"'
    return _text(x, y - 5, name, style)


def _borders(layer: Outlines, viewport: _Viewport, *, dashed: bool) -> str:
    import shapely

    in_view = shapely.clip_by_rect(shapely.boundary(layer.shapes), *viewport.bounds)
    half_pixel = viewport.metres_per_pixel / METRES_PER_DEGREE / 2
    paths = []
    for border in shapely.get_parts(shapely.simplify(in_view, half_pixel)):
        pixels = viewport.pixels(shapely.get_coordinates(border)).tolist()
        paths.append("M" + "L".join(f"{x} {y}" for x, y in pixels))
    dashes = 'stroke-dasharray="2 5"' if dashed else ""
    return f'<path d="{"".join(paths)}" fill="none" stroke="{_AREA_COLOUR}" stroke-width="1.5" {dashes}/>'


def _area_names(layer: Outlines, viewport: _Viewport) -> list[str]:
    """Write each area's name in the part of it that is in view, unless there are too many to read."""
    import shapely

    in_view = shapely.intersection(layer.shapes, shapely.box(*viewport.bounds))
    shown = np.flatnonzero(shapely.area(in_view) > 0)
    if len(shown) > _MOST_AREA_NAMES:
        return []
    # A name stands above the middle, where the marker of a single address is.
    middles = viewport.pixels(shapely.get_coordinates(shapely.point_on_surface(in_view[shown]))) - [0, _AREA_NAME_LIFT]
    style = f'text-anchor="middle" font-weight="600" fill="{_AREA_COLOUR}" {_HALO}'
    return [_text(x, y, layer.names[area] or "", style) for area, (x, y) in zip(shown.tolist(), middles, strict=True)]


def _plain_markers(markers: Sequence[Marker], places: np.ndarray, colours: dict[str, str]) -> list[str]:
    """Draw the markers with no label as dots."""
    dot_width = 5 if len(markers) > _MOST_LARGE_DOTS else 11
    parts = []
    for kind, colour in colours.items():
        is_unlabelled = np.array([marker.kind == kind and not marker.label for marker in markers])
        parts.append(_dots(places[is_unlabelled], colour, dot_width))
    return parts


def _legend(colours: dict[str, str]) -> list[str]:
    parts = []
    for position, (kind, colour) in enumerate(colours.items()):
        y = 18 + _LEGEND_LINE_HEIGHT * position
        parts.append(_dots(np.array([[16, y]]), colour, 10))
        parts.append(_text(28, y + 5, kind, _HALO))
    return parts


def _labelled_markers(markers: Sequence[Marker], places: np.ndarray, colours: dict[str, str]) -> list[str]:
    """Draw the first marker on top. Several of a kind on one pixel show the first label and a plus: `1+`."""
    labels_by_place: dict[tuple[int, int, str], list[str]] = {}
    for marker, (x, y) in zip(markers, places.tolist(), strict=True):
        if marker.label:
            labels_by_place.setdefault((x, y, marker.kind), []).append(marker.label)
    parts = []
    for (x, y, kind), labels in reversed(labels_by_place.items()):
        text = f"{labels[0]}+" if len(labels) > 1 else labels[0]
        parts.append(f'<circle cx="{x}" cy="{y}" r="14" fill="{colours[kind]}" stroke="#fff" stroke-width="2"/>')
        parts.append(_text(x, y + 5, text, 'text-anchor="middle" fill="#fff" font-weight="600"'))
    return parts


def _scale_bar(metres_per_pixel: float) -> str:
    """Draw the longest round distance that fits, such as 200 m or 5 km."""
    most_metres = _LONGEST_SCALE_BAR * metres_per_pixel
    power = 10 ** math.floor(math.log10(most_metres))
    metres = max(step * power for step in (1, 2, 5) if step * power <= most_metres)
    label = f"{metres // 1000} km" if metres >= 1000 else f"{metres} m"
    line = f'<path d="M12 {_HEIGHT - 12}h{metres / metres_per_pixel:.0f}" stroke="#1c2329" stroke-width="2"/>'
    return line + _text(12, _HEIGHT - 18, label, _HALO)


def _dots(points: np.ndarray, colour: str, width: int) -> str:
    """Draw each point as a line of no length, which its round ends make a dot."""
    path = "".join(f"M{x} {y}h0" for x, y in np.unique(points, axis=0).tolist())
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}"/>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    printable = "".join(filter(str.isprintable, text))
    return f'<text x="{x}" y="{y}" {attributes}>{escape(printable)}</text>'
