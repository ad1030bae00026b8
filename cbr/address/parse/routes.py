"""Numbered and lettered roads: `US 70 BYPASS`, `COUNTY RD MM`, `HWY FM 1320`."""

import re
from typing import NamedTuple

from rapidfuzz.distance import OSA

from cbr.address import faults
from cbr.address.parse.vocabulary import BRANCHES, DIRECTIONS, STATES, TYPES

ANY_ROUTE = "ROUTE"
_ROAD_WORDS = ("ROUTE", "RTE", "RT", "HIGHWAY", "HWY", "HIWAY", "ROAD", "RD", "TRUNK")
_ROAD = f"(?:{'|'.join(_ROAD_WORDS)})"
_ROAD_ENDINGS = (*_ROAD_WORDS, "CR", "CTH")
_COUNTY = ("COUNTY", "CO", "CNTY", "CTY", "CR", "CTH")
_KINDS = {
    "US": r"US|U S|UNITED STATES",
    "INTERSTATE": r"I|IH|INTERSTATE",
    "COUNTY": "|".join(_COUNTY),
    "FARM": r"FM|FARM TO MARKET|FARM",
    "RANCH": r"RM|RR|RANCH TO MARKET|RANCH",
    "TOWN": r"TOWN|TOWNSHIP|TWP|TH|TSR",
    "FOREST": r"(?:NATIONAL )?FOREST(?: SERVICE)?|FS|FR|NFR",
    "STATE": rf"(?:(?:{'|'.join(STATES)}) )?(?:STATE|ST)|SR|SH|STH|{'|'.join(STATES)}",
}
_KIND = "|".join(f"(?P<{kind}>{spellings})" for kind, spellings in _KINDS.items())
# Compiled at its first use, which most single addresses never reach.
_ROUTE = (
    rf"(?:(?:HWY|HIGHWAY) (?=FM|RM|RR|US))?(?:(?:{_KIND})[ -]?)?(?P<road>(?:{_ROAD} ?)*)(?:NO |# )?"
    r"0*(?P<number>\d+(?:-?[A-Z]| [A-DF-MO-RT-VX-Z]$)?|(?<= )(?:[A-Z]{1,2}|NORTH|SOUTH|EAST|WEST))(?: (?P<rest>.+))?"
)
_MAYBE_ROUTE = (
    rf"(?:(?:^| )(?:{'|'.join(_KINDS.values())}|LP)|{_ROAD})[ -]?(?:NO |# )?\d|[A-Z]{{3}} (?:NO |# )?\d+[A-Z]?(?: |$)"
    rf"|(?:{_ROAD}|CR|CTH) (?:(?:{'|'.join(BRANCHES)}) )?(?:NO |# )?(?:[A-Z]{{1,2}}|NORTH|SOUTH|EAST|WEST)(?: |$)"
)
# A lettered route may begin with one of these.
ROUTE_WORDS = frozenset((*_COUNTY, "ROUTE", "RTE", "RT", "HIGHWAY", "HWY", "HIWAY"))
_FULL_WORDS = ("COUNTY", "STATE", "ROUTE", "HIGHWAY", "ROAD", "INTERSTATE")


class Route(NamedTuple):
    """A route's parts. `rest` holds the words after its number, less its branch."""

    kind: str
    number: str
    branch: str
    rest: tuple[str, ...]
    # Whether the words can be nothing else. `FOREST RD N` may also be the north of a Forest Road.
    is_sure: bool
    faults: int = 0


def may_be_route(words: tuple[str, ...]) -> bool:
    """Say quickly whether words could name a route: true for every route, and for few other phrases."""
    phrase = " ".join(words)
    has_number = not all(map(str.isalpha, words))
    has_road_before_last = any(word.endswith(_ROAD_ENDINGS) for word in words[:-1])
    return (has_number or has_road_before_last) and bool(re.search(_MAYBE_ROUTE, phrase))


def read_route(words: tuple[str, ...], *, typos: bool) -> Route | None:
    """Return the route that these words name, if they do. `typos` allows what only a typist writes."""
    if not may_be_route(words):
        return None
    if (route := _as_written(words)) or not typos:
        return route
    county = next((at for at in (1, 2) if words[at : at + 1] in (("COUNTY",), ("CO",))), 0)
    if county and all(word.isalpha() and word not in (*DIRECTIONS, "OLD", "NEW") for word in words[:county]):
        route, fault = _as_written(words[county:]), faults.ROUTE_COUNTY
    else:
        route, fault = _as_written(tuple(map(_respelled, words))), faults.ROUTE_TYPO
    return route._replace(is_sure=False, faults=fault) if route and not route.number.isalpha() else None


def _as_written(words: tuple[str, ...]) -> Route | None:
    # LOOP RD 2 is a unit on a Loop Road.
    is_name = words[1:2] in (("RD",), ("ROAD",))
    at = next((at for at, word in enumerate(words) if word in BRANCHES and (at or not is_name)), len(words))
    branch = BRANCHES[words[at]] if at < len(words) else ""
    if not (route := re.fullmatch(_ROUTE, " ".join(words[:at] + words[at + 1 :]))):
        return None
    kind = next((kind for kind in _KINDS if route[kind]), ANY_ROUTE)
    number, road, is_sure = re.sub("[ -]", "", route["number"]), route["road"].strip(), False
    if number.isalpha():
        is_highway = road not in ("", "RD", "ROAD") and kind in (ANY_ROUTE, "STATE")
        is_sure = is_highway and number not in TYPES or kind == "COUNTY" and bool(road or route[kind] in ("CR", "CTH"))
        if not is_sure and (not road or number in TYPES or len(number) > 2):
            return None
        number = number[0] if len(number) > 2 else number
    elif not road and kind == ANY_ROUTE and not (branch and at == 0):
        return None
    return Route(kind, number, branch, tuple((route["rest"] or "").split()), is_sure or bool(branch))


def _respelled(word: str) -> str:
    return next((full for full in _FULL_WORDS if len(word) > 3 and OSA.distance(word, full) == 1), word)
