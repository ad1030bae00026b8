"""Reading typed addresses, and what is accepted."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CASES, as_json, cbr, read_rows

from cbr.address import Corrector

STATUSES = {"exact", "corrected", "review", "ambiguous", "unknown_unit", "unknown_number", "no_match", "not_street"}
AWKWARD = [
    "7 Avenue N",
    "7 Avenue M",
    "7 Ashby St",
    "940 N West Ave",
    "940 Northwest Ave",
    "63 Park Ln",
    "63 Park Lane Dr",
    "15 Old Third Mill Rd",
    "15 St Paul Ave",
    "15 W North Ave",
    "15 N 1st St",
    "21 E 21st St",
    "34-17 Steinway St",
    "90 County Road 12",
    "90 County Road 13",
    "5 Dock St Unit 1ST",
    "5 Dock St Unit 1",
    "8 Fond Du Lac Ave",
]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    rows = [{"id": line, "address": line, "city": "Ashby", "state": "CT", "zip": "06010"} for line in AWKWARD]
    return Corrector.create(tmp_path_factory.mktemp("awkward") / "list.db", rows)


@pytest.mark.parametrize(
    ("text", "status", "key"),
    [
        ("105 JUNIPER AVENUE, LARKMOOR, OHIO 45990-1234", "exact", "A025"),
        ("208 West Third Street", "exact", "A037"),
        ("109½ Juniper Ave", "exact", "A027"),
        ("62-b st. clair blvd", "exact", "A048"),
        ("Apt. 2, 12 North Main St.", "exact", "A007"),
        ("12 N Main St #2", "exact", "A007"),
        ("12 N Main St", "exact", "A005"),
        ("4480 OH-86, Tansy Creek", "exact", "A068"),
        ("16 North St", "exact", "A059"),
        ("105Juniper Ave", "exact", "A025"),
        ("12N Main St", "exact", "A005"),
        ("Deliver to 105 Juniper Ave", "corrected", "A025"),
        ("12 n mian st apt 4 larkmor", "corrected", "A009"),
        ("17 Whitaker, Tansy Creek", "corrected", "A062"),
        ("17 Witaker La, Tansy Creek", "corrected", "A062"),
        ("Acme LLC, 105 Juniper Ave", "corrected", "A025"),
        ("105 Juniper Ave, Larkmoor OH 45991", "corrected", "A025"),
        ("105 Juniper Ave Apt 9", "corrected", "A025"),
        ("23 Whitaker Ln, Dunmere", "review", "A064"),
        ("70 St Clair Blvd #305", "unknown_unit", "A049"),
        ("721 Old Quarry Rd, Larkmoor", "no_match", None),
        ("PO Box 44, Larkmoor OH", "not_street", None),
        ("RR 2 Box 7", "not_street", None),
        ("Main St & Juniper Ave", "not_street", None),
        ("", "not_street", None),
        ("12 N Main St " * 2000, "not_street", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_status_and_case(corrector, text, status, key):
    answer = corrector.correct(text)
    assert (answer.status, answer.id) == (status, key)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("7 Ave N", "7 Avenue N"),
        ("940 North West Avenue", "940 N West Ave"),
        ("940 Northwest Avenue", "940 Northwest Ave"),
        ("63 Park Lane", "63 Park Ln"),
        ("63 Park Lane Drive", "63 Park Lane Dr"),
        ("15 Old Thrid Mill Rd", "15 Old Third Mill Rd"),
        ("15 StPaul Ave", "15 St Paul Ave"),
        ("15 North First St Ashby CT 6010", "15 N 1st St"),
        ("21 East Twenty First Street", "21 E 21st St"),
        ("3417 Steinway St", "34-17 Steinway St"),
        ("90 CR 12", "90 County Road 12"),
        ("5 Dock St #1st", "5 Dock St Unit 1ST"),
        ("63 Park Ln 7, Ashby", "63 Park Ln"),
        ("8 Fond U Lac Ave", "8 Fond Du Lac Ave"),
    ],
)
def test_the_list_chooses_the_reading(awkward, text, meant):
    answer = awkward.correct(text)
    assert (answer.accepted, answer.id) == (True, meant)


@pytest.mark.parametrize(
    "text", ["7 Avenue P", "90 County Road 14", "15 N 2nd St", "21 E 22nd St", "15 North Kumquat St, Ashby CT"]
)
def test_another_street_is_not_accepted(awkward, text):
    assert not awkward.correct(text).accepted


@pytest.mark.parametrize(
    "text",
    [
        "106 Juniper Ave",
        "105 1/2 Juniper Ave",
        "105A Juniper Ave",
        "62 Saint Clair Blvd",
        "62C Saint Clair Blvd",
        "12 N Main St Apt 5",
        "208 W 4th St",
        "200 W 5th St",
        "4480 State Route 68",
        "101-105 Juniper Ave",
        "105E Juniper Ave",
        "208 E 3rd St",
        "4480 County Road 86",
        "105 Juniper Ridge Rd, Larkmoor",
        "721 Heron Meadow Rd",
        "across from 105 Juniper Ave",
        "next to 105 Juniper Ave",
        "lot north of 105 Juniper Ave",
        "105 Juniper Ave, Larkmoor, Texas",
    ],
)
def test_never_the_wrong_door(corrector, text):
    assert not corrector.correct(text).accepted


@pytest.mark.parametrize(
    ("text", "keys"), [("20 Main St", {"A011", "A019"}), ("70 St Clair Blvd", {"A049", "A050", "A051", "A052"})]
)
def test_an_ambiguous_answer_lists_all_that_fit(corrector, text, keys):
    answer = corrector.correct(text)
    assert answer.status == "ambiguous"
    assert {other.id for other in answer.alternatives} == keys
    assert answer.confidence == pytest.approx(1 / len(keys), abs=0.02)


def test_an_unknown_number_takes_its_neighbours_fields(corrector):
    answer = corrector.correct("107 junipr ave")
    assert (answer.status, answer.address) == ("unknown_number", "107 Juniper Ave, Larkmoor, OH 45990")


def test_changes_name_their_fields(corrector):
    assert corrector.correct("12 n mian st apt 4 larkmor").changes == [
        "street: MIAN -> Main",
        "city: LARKMOR -> Larkmoor",
    ]
    assert corrector.correct("105 Juniper Ave Apt 9").changes == ["unit: APT 9 is unverified"]


def test_one_answer_says_why(town):
    assert "one letter off" in cbr("correct", "12 n mian st").stdout
    assert as_json("correct", "12 n mian st")["fields"]["street"] == "Main"


def test_every_row_finds_itself(corrector):
    rows = read_rows(CASES / "town.csv")
    texts = [" ".join(value for name, value in row.items() if name not in ("id", "parcel")) for row in rows]
    assert [(a.status, a.id) for a in corrector.correct_many(texts)] == [("exact", row["id"]) for row in rows]


PIECES = """
12 105 1/2 N North Main St 3rd Apt # 4 , Larkmoor OH 45990 - & Route 86 PO Box Twenty First FL * @ % é
""".split()
TEXTS = st.text(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join)


@given(st.lists(TEXTS, min_size=1, max_size=8))
def test_any_text_gets_a_status_whatever_its_batch(corrector, texts):
    together = corrector.correct_many(texts)
    assert {answer.status for answer in together} <= STATUSES
    assert together == [corrector.correct(text) for text in texts]


ORDER = "number number_suffix predirectional street street_type unit_type unit city state zip".split()
ROWS = st.fixed_dictionaries(
    {
        "number": st.integers(1, 30).map(str),
        "number_suffix": st.sampled_from(["", "", "A", "1/2"]),
        "predirectional": st.sampled_from(["", "N", "SW"]),
        "street": st.sampled_from(["Oak", "North", "St John", "Park", "2nd", "Court", "Twenty Mile", "O'Neil", "K"]),
        "street_type": st.sampled_from(["St", "Ct", "Way", "Park"]),
        "unit_type": st.just("Apt"),
        "unit": st.sampled_from(["1", "B", "2-C"]),
        "city": st.sampled_from(["West Park", "Park", "St Anne"]),
        "state": st.sampled_from(["CT", "NE"]),
        "zip": st.sampled_from(["06010", "68001"]),
    }
)


@settings(max_examples=15)
@given(st.lists(ROWS, min_size=10, max_size=30))
def test_every_row_of_any_list_finds_itself_or_a_twin(tmp_path_factory, rows):
    texts = [" ".join(filter(None, map(row.get, ORDER))) for row in rows]
    with Corrector.create(tmp_path_factory.mktemp("list") / "list.db", rows) as made:
        answers = made.correct_many(texts)
    assert [texts[int(answer.id) - 1] for answer in answers] == texts
