"""What holds for every list: each typed word counts, doubts only hold back, and no lesson spoils a right row."""

import random
from dataclasses import replace

import polars as pl
import pytest
from support import CASES, SHARED, as_json, cbr, corrected, listed, write_rows

from cbr import Rule
from cbr.address import Corrector, faults
from cbr.address.fields import DOOR_FIELDS, FIELDS, STREET_FIELDS, UNIT_FIELDS, words_of
from cbr.address.importing.identity import identities
from cbr.address.match.check import Repairs, lost_word
from cbr.address.match.doubts import FileDoubts
from cbr.address.parse.vocabulary import DIRECTIONS, ROAD_TYPES, TYPES
from cbr.cycle.retain import retain_rules
from cbr.cycle.study import Study
from cbr.files import read_table

SUITES = SHARED / "addresses"
LISTS = [CASES / "town.csv", *sorted(SUITES.glob("*/reference.csv*")), *sorted(SUITES.glob("layouts/*/list.csv.gz"))]
MOST_ROWS = 1_500
TRIED = 60


@pytest.fixture(scope="module", params=LISTS, ids=lambda path: f"{path.parent.name}-{path.name[:4]}")
def published(request, tmp_path_factory):
    """A list, or as many of its house numbers as keep the test quick, so that each keeps its siblings."""
    table = read_table(request.param).head(40 * MOST_ROWS)
    folder = tmp_path_factory.mktemp("list")
    if table.height > 2 * MOST_ROWS:
        with_digits = [name for name in table.columns if name.lower() in ("number", "san", "st_num", "address")]
        number = pl.col(with_digits[0] if with_digits else table.columns[1]).str.extract(r"\d+", 0)
        table = table.sort(number.cast(pl.Int64, strict=False), nulls_last=True).head(MOST_ROWS)
    with Corrector.create(folder / "list.db", table) as corrector:
        yield corrector


def distinct_cases(corrector):
    """The cases that no other repeats, and that are neither retired nor without a door."""
    cases = corrector.base.to_frame().drop_nulls(["number", "street"])
    # A row with no place is the same as its twin in any.
    doors = identities(cases.select(*DOOR_FIELDS, *STREET_FIELDS, *UNIT_FIELDS))
    return cases.filter(doors.is_unique()).to_dicts()


def segments(case):
    unit = words_of(case, UNIT_FIELDS)
    if unit and not case["unit_type"] and " " not in unit and not unit.isalpha() or len(unit) == 1:
        unit = f"#{unit}"
    street = " ".join(filter(None, [words_of(case, DOOR_FIELDS), words_of(case, STREET_FIELDS[:3])]))
    return street, case["postdirectional"], unit, case["city"], words_of(case, ("state", "zip"))


def line(case):
    street, direction, *rest = segments(case)
    return ", ".join(filter(None, [" ".join(filter(None, (street, direction))), *rest]))


def retyped(case, rng):
    """The same address with other punctuation, case, spacing, line breaks and long forms."""
    case = dict(case)
    for field, table in (("predirectional", DIRECTIONS), ("postdirectional", DIRECTIONS), ("street_type", TYPES)):
        word = (case[field] or "").upper()
        if word in table and (word in ROAD_TYPES or table is DIRECTIONS):
            case[field] = rng.choice([table[word], f"{word}.", word])
    street, direction, *rest = segments(case)
    text = street
    if direction:
        text += rng.choice([" ", ", ", "., ", ","]) + direction
    for part in filter(None, rest):
        text += rng.choice([", ", "\n", " , ", ",", "\r\n", "; "]) + part
    text = text.replace(" ", rng.choice([" ", "  ", "\u00a0"]))
    return rng.choice([str.upper, str.lower, str.title])(text)


def test_a_listed_address_comes_back_as_itself_however_it_is_typed(published):
    rng = random.Random(1)
    cases = distinct_cases(published)
    cases = rng.sample(cases, min(5 * TRIED, len(cases)))
    plain = published.correct_many(map(line, cases))
    found = [case for case, answer in zip(cases, plain, strict=True) if answer.accepted and answer.id == case["id"]]
    assert [
        line(case) for case, answer in zip(cases, plain, strict=True) if answer.accepted and case not in found
    ] == []
    # A list has some rows that are no address, such as `0 REAR OF ELM ST`.
    assert len(found) >= 0.95 * len(cases)

    texts = [retyped(case, rng) for case in found]
    answers = published.correct_many(texts)
    lost = [
        text for text, case, own in zip(texts, found, answers, strict=True) if not own.accepted or own.id != case["id"]
    ]
    assert lost == []


def test_without_its_own_row_an_address_is_not_accepted_as_a_sibling(published):
    """Its street keeps a neighbouring number, and its building another unit. Else nothing shows what is missing."""
    cases = distinct_cases(published)
    everything = published.base.to_frame().drop_nulls(["number", "street"]).to_dicts()
    name_counts = pl.Series([f"{case['number']} {case['street']}" for case in everything]).value_counts()
    with_siblings = set(name_counts.filter(pl.col("count") > 1)[:, 0])
    rng = random.Random(2)
    rng.shuffle(cases)
    cases.sort(key=lambda case: f"{case['number']} {case['street']}" not in with_siblings)

    def anchor(case):
        street = (words_of(case, STREET_FIELDS), case["city"])
        return (*street, words_of(case, DOOR_FIELDS)) if case["unit"] else (*street, case["number"][:-2])

    taken_out = list({anchor(case): case for case in cases[:TRIED] if case["number"][-1].isdigit()}.values())
    ids = {case["id"] for case in taken_out}
    anchors = {anchor(case) for case in everything if case["id"] not in ids}
    taken_out = [case for case in taken_out if anchor(case) in anchors]
    entry = published.base.remove([case["id"] for case in taken_out])
    try:
        answers = published.correct_many(map(line, taken_out))
    finally:
        published.base.undo(entry.id)
    assert len(taken_out) >= 5
    assert [(answer.text, answer.address) for answer in answers if answer.accepted] == []


def test_one_more_doubt_never_makes_a_row_accepted(published):
    rng = random.Random(3)
    texts = []
    for case in rng.choices(distinct_cases(published), k=2 * TRIED):
        slipped = rng.choice([{"street": case["street"][:-1]}, {"street_type": "Ct"}, {"street_type": None}, {}])
        texts.append(line(case | slipped | rng.choice([{}, {"city": "Zenith"}, {"predirectional": None}])))

    def accepted(doubts):
        domain = published.base.domain.for_file(Study(details=doubts), None)
        return {(answer.search.text, answer.case["id"]) for answer in domain.answer_texts(texts) if answer.accepted}

    doubts = FileDoubts()
    before = accepted(doubts)
    assert before
    for more in (faults.NAME_SLIPS, faults.OTHER_AFFIXES, faults.OMISSIONS):
        doubts = replace(doubts, unsafe=doubts.unsafe | more, outside=frozenset({"ZENITH"}))
        after = accepted(doubts)
        assert after <= before
        before = after


CAPITAL = """
    507 13th St NW, Ashby 06010; 511 13th St NE, Ashby 06010; 45 Florida Ave NE, Ashby 06010; 400 M St SE, Ashby 06010
    410 M St NW, Ashby 06010; 19 Marshall St, Ashby 06010; 70 I St SE, Ashby 06010; 695 Block Line Rd, Ashby 06010
    610 N West St Unit 601, Ashby 06010; 1250 S Washington St Unit 104, Ashby 06010; 437 West 46th, Ashby 06010
    33-15 81st St, Ashby 06010; 33-35 81st St, Ashby 06010; 40-14 73rd St, Ashby 06010; 3083 Crescent St, Ashby 06010
    140 University Ave W Unit 5, Ashby 06010; 140 University Ave W Unit 6, Ashby 06010; 16A Chapman St, Ashby 06010
    16 Chapman St, Ashby 06010; 12 Oak St, Ashby 06010; 14 Oak Ct, Ashby 06010; 89-41 221 St, Ashby 06010
    1105 Cambridge St, Ashby 06010; 1200 Cambridge St, Ashby 06010; 1300 Cambridge St, Ashby 06010
    1200 Massachusetts Ave, Ashby 06010; 21 Commonwealth Ave, Ashby 06010; 23 Commonwealth Ave, Ashby 06010
    25 Commonwealth Ave, Ashby 06010
"""


@pytest.fixture
def capital():
    with Corrector.create("cases.db", listed(CAPITAL)) as corrector:
        yield corrector


ACCEPTED = {
    "410 M Street, NW": "410 M St NW",
    "45 Florida Avenue., NE 06010": "45 Florida Ave NE",
    "410 M Street (the old market) NW": "410 M St NW",
    "410 M Street, NW\nAshby, CT 06010": "410 M St NW",
    "511 13th, Street NE": "511 13th St NE",
    "70 Eye St SE": "70 I St SE",
    "695 Block Line Rd": "695 Block Line Rd",
    "610 N West St 601": "610 N West St Unit 601",
    "1250 S Washington St 104": "1250 S Washington St Unit 104",
    "437 W 46th St": "437 West 46th",
    "33-15 TO 33-35 81st St": "33-15 81st St",
    "40-12 TO 40-16 73rd St": "40-14 73rd St",
    "30-83 Crescent St": "3083 Crescent St",
    "5 - 140 University Ave W": "140 University Ave W Unit 5",
    "16 Chapman St Apt A": "16A Chapman St",
    "1200 Mass Ave": "1200 Massachusetts Ave",
}
HELD_BACK = [
    "507 13th St NE",
    "507 13th St, NE",
    "45 Florida Avenue., NW",
    "45 Florida Ave (NW)",
    "45 Florida Ave NW Ashby",
    "400 M Street, NW 06010",
    "19 Marsh St",
    "21 Comm Ave",
    "12 Oak Ct",
    "12 Oak St, West, CT",
    "7 - 140 University Ave W",
    "89-39 TO 89-43 221st Pl",
]


def test_what_a_clerk_would_accept_and_hold_back(capital):
    answers = capital.correct_many([*ACCEPTED, *HELD_BACK])
    assert {answer.text: answer.id.removesuffix(", Ashby") for answer in answers if answer.accepted} == ACCEPTED


@pytest.mark.parametrize(
    ("text", "repairs", "lost"),
    [
        ("45 N W OAK AVENUE NE", Repairs(), "NORTHWEST"),
        ("45 OAK AVE , NW", Repairs(passed_over="NW"), "NORTHWEST"),
        ("45 OAK CT NE", Repairs(), "COURT"),
        ("47 OAK AVE NE", Repairs(), "47"),
        ("45 OAK AVE NE APT 3", Repairs(), "3"),
        ("45 OAK CT NE APT 3", Repairs(changed="CT, APT 3"), None),
        ("45 OAK AVENUE N E , EAST ASHBY", Repairs(passed_over="EAST ASHBY"), None),
    ],
)
def test_the_check_names_the_word_that_went_nowhere(text, repairs, lost):
    case = dict.fromkeys(FIELDS) | {"number": "45", "street": "Oak", "street_type": "Av", "postdirectional": "NE"}
    assert lost_word(text, case, repairs) == lost


def test_a_files_rows_confirm_a_short_form(capital):
    texts = ["21 Comm Ave", "23 Comm Ave", "25 Comm Ave", "19 Marsh St"]
    rows = corrected(write_rows("typed.csv", [{"address": text} for text in texts]))
    assert [row["cbr_status"] for row in rows] == ["corrected", "corrected", "corrected", "review"]


def test_canadian_provinces_and_postal_codes():
    rows = [
        {"address": "140 King St W", "city": city, "province": "ON", "postal code": code}
        for city, code in (("Waterloo", "N2L 3G1"), ("Kitchener", "N2G 1A7"))
    ]
    with Corrector.create("cases.db", rows) as corrector:
        texts = [
            "140 King St W, Waterloo, Ontario N2L 3G1, Canada",
            "140 King St W n2g1a7",
            "140 King St W, Waterloo BC",
        ]
        first, second, third = corrector.correct_many(texts)
    assert [(first.status, first.id), (second.status, second.id)] == [("exact", "1"), ("exact", "2")]
    assert third.reason == "other_state"


def test_a_decision_on_another_street_teaches_no_rule(capital):
    capital.retain("1105 Mass Ave #3G", "1105 Cambridge St, Ashby")
    capital.retain("400 M Street, NW", "400 M St SE, Ashby")
    assert list(capital.base.domain.rules) == []
    right, unlisted = capital.correct_many(["1200 Mass Ave", "1300 Mass Ave"])
    assert (right.id, right.accepted, unlisted.accepted) == ("1200 Massachusetts Ave, Ashby", True, False)


def test_a_stored_rule_changes_no_accepted_row(capital):
    texts = ["1200 Mass Ave", "1300 Mass Ave", "400 M Street, Northwest"]
    before = [answer.id if answer.accepted else None for answer in capital.correct_many(texts)]
    rules = [Rule("street", "ASHBY, CT", "MASS AVE", "CAMBRIDGE ST"), Rule("city", "CT", "NORTHWEST", "ASHBY")]
    retain_rules(capital.base.domain, rules, "an earlier release")
    assert [answer.id if answer.accepted else None for answer in capital.correct_many(texts)] == before


def test_a_review_shows_the_rows_that_a_decision_settled(town):
    write_rows("typed.csv", [{"address": f"{number} Old Quarry Rd, Larkmoor"} for number in (721, 748)])
    screen = cbr("review", "--input", "typed.csv", keys="1").stdout
    assert "It settled 1 other row." in screen
    assert "748 Old Quarry Rd, Larkmoor -> 748 Heron Point Rd, Larkmoor" in screen


def test_a_row_with_empty_parts_is_read_by_its_whole_address(town):
    parts = [("105", "Juniper Ave"), ("2", "N Main St"), ("208", "W 3rd St")]
    rows = [{"Number": number, "Street": street, "Address": f"{number} {street}"} for number, street in parts]
    rows += [{"Address": "17 Whitaker Ln"}, {"Number": "23", "Street": "Whitaker Ln"}]
    write_rows("typed.csv", rows)
    for options in ([], ["--map", "number=Number", "--map", "street=Street"]):
        assert {row["cbr_status"] for row in corrected("typed.csv", *options)} == {"exact"}


def test_a_postal_town_serves_the_townships_around_it():
    roads = "Alder Birch Cedar Dogwood Elm Fir Ginkgo".split()
    rows = [{"address": f"10 {name} Rd", "city": "Jenner Twp"} for name in roads]
    rows += [{"address": f"20 {name} St", "city": "Boswell Boro"} for name in ("Oak", "Pine")]
    rows += [{"address": "5 Main St", "city": town} for town in ("Jenner Twp", "Paint Twp")]
    rows += [
        {"address": f"30 {name} Pike", "city": town} for name, town in (("Glades", "Paint Twp"), ("Yew", "Elk Twp"))
    ]
    cbr("import", write_rows("list.csv", rows))
    local = [f"{row['address']}, Boswell 15531" for row in rows[:9]] + ["30 Glades Pike, Acosta 15520"]
    foreign = ["30 Yew Pike, Erie 16501"]
    results = corrected(write_rows("typed.csv", [{"address": text} for text in (*local, *foreign)]))
    assert [row["address"] for row in results if row["cbr_id"]] == local
    assert as_json("correct", "30 Glades Pike, Boswell")["status"] not in ("exact", "corrected")
