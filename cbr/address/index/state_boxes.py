"""Whether a point can lie in the state of its address."""

from functools import lru_cache

from cbr.address.parse.cleaning import comparable
from cbr.address.parse.vocabulary import STATES
from cbr.address.parse.zip_states import states_of_zip
from cbr.bundled import settings
from cbr.earth import Point

# A post office may serve addresses this many degrees beyond its state's border.
_SLACK = 0.2
_FULL_CIRCLE = 360


def is_outside_state(point: Point, state: str | None, zip_code: str | None) -> bool:
    """Say whether a point lies far outside a state, or with none named, outside that of a ZIP."""
    boxes = _boxes_of(state or "", (zip_code or "")[:5] if not state else "")
    for west, south, east, north in boxes:
        # Counted eastwards around the globe, as Alaska reaches across the date line.
        width = (east - west) % _FULL_CIRCLE + 2 * _SLACK
        from_west = (point.lon - west + _SLACK) % _FULL_CIRCLE
        if from_west <= width and south - _SLACK <= point.lat <= north + _SLACK:
            return False
    return bool(boxes)


@lru_cache(maxsize=10_000)
def _boxes_of(state: str, zip_code: str) -> list[list[float]]:
    is_whole_zip = len(zip_code) == 5
    codes = states_of_zip(zip_code) if is_whole_zip else [STATES.get(comparable(state), "")]
    boxes = settings("states")
    return [boxes[code] for code in codes if code in boxes]
