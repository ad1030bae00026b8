"""An answer's own texts, from its typed and listed parts. Each function takes one row's parts, or whole columns."""

from cbr.address import faults
from cbr.address.output import changes, formatting, reasons
from cbr.address.output.changes import Has
from cbr.address.output.formatting import Parts
from cbr.address.text_ops import (
    Texts,
    Truths,
    concatenated,
    contains,
    extracted,
    is_given,
    is_same,
    joined,
    looked_up,
    not_,
    or_else,
    replaced,
    stripped,
    when,
)
from cbr.schema import KEY

_STREET_DOUBT = faults.of_field("street", "street_type", "directional") & ~faults.OMISSIONS
_CITY_DOUBT = faults.CITY_UNKNOWN | faults.CITY_RELATED | faults.CITY_TYPO


def doubt(part: Parts, has: Has, *, has_cases: bool) -> Texts:
    """Name a doubt. A rule can settle a street's or a city's spelling for many doors; others are of one text."""
    by_rule = contains(part("status"), "^(?:review|no_match)$") & not_(
        is_same(part("reason"), "outranked") | is_same(part("reason"), "lapsed") | has(faults.RULE_DOUBTS)
    )
    name = concatenated("text ", part("key"))
    for applies, other in (
        (not_(part("is_explained")), concatenated("street ", replaced(part("masked"), r" [,%]|@ ", ""))),
        (has(_CITY_DOUBT), concatenated("city ", part("typed_city"), " for ", part("city"))),
        (has(_STREET_DOUBT), concatenated("street ", joined(part("phrase"), part("typed_city"), separator=", "))),
    ):
        name = when(by_rule & applies, other, name)
    return when(is_same(part("reason"), reasons.OUT_OF_AREA) | is_given(part("located")) & (not has_cases), None, name)


def _is_building(part: Parts, has: Has) -> Truths:
    return (is_same(part("status"), "exact") | is_same(part("status"), "corrected")) & has(faults.UNIT_OPEN)


def _message(part: Parts, has: Has) -> Texts:
    placed = or_else(concatenated(" It is placed ", part("between"), "."), "")
    absent = "The street has no number ", part("typed_number"), ". The nearest listed: ", part("neighbours"), "."
    building = "Accepted as the building. The unit is not confirmed."
    usual = when(_is_building(part, has), building, looked_up(part("reason"), reasons.MESSAGES))
    return when(is_same(part("reason"), "unknown_number"), concatenated(*absent, placed), usual)


def _adapted(part: Parts, has: Has) -> dict[str, Texts]:
    """What the list cannot vouch for comes from the typed text: a number that it lacks, and an unlisted unit."""
    is_absent = has(faults.NUMBER_ABSENT)
    is_carried = is_absent | has(faults.UNIT_UNVERIFIED | faults.UNIT_UNKNOWN | faults.UNIT_MISSING)
    unit = replaced(part("typed_unit"), r"^# ", "")
    return {
        "number": when(is_absent, part("typed_number"), part("number")),
        "number_suffix": when(is_absent, None, part("number_suffix")),
        "unit_type": when(is_carried, extracted(unit, r"^([A-Z]{2,}) \S+$"), part("unit_type")),
        "unit": when(is_carried, or_else(extracted(unit, r"^[A-Z]{2,} (\S+)$"), unit), part("unit")),
        "unit_suffix": when(is_carried, None, part("unit_suffix")),
        "zip": when(is_absent, extracted(part("zip"), "^.{0,5}", 0), part("zip")),
    }


def _compared(part: Parts, has: Has) -> dict[str, Texts]:
    return {"changes": changes.described(part, has), "message": _message(part, has), **_adapted(part, has)}


def _written(part: Parts, _: Has) -> dict[str, Texts]:
    return {"address": formatting.address(part)}


def _finished(part: Parts, has: Has) -> dict[str, Texts]:
    told = part("changes")
    told = when(_is_building(part, has), concatenated(told, f"{changes.SEPARATOR}accepted as the building"), told)
    whole = concatenated("address: ", stripped(part("text")), " -> ", part("address"))
    told = when(not_(part("is_explained")) & is_given(part(KEY)), whole, told)
    return {"changes": when(part("overlong"), "the text is too long to be an address", told)}


# Each step adds or replaces parts, which the later ones may use.
STEPS = (changes.listed_parts, _compared, _written, _finished)
