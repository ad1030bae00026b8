"""What is never accepted without a decision, however likely it is."""

import pytest
from support import listed

from cbr import Rule
from cbr.address import Corrector, faults
from cbr.cycle.retain import retain_rules

LIST = """
    101 Alder Ave, Ashby 06010; 14 N Birch St, Ashby 06010; 90 County Road 12, Ashby 06010; 7 Cedar Ln, Ashby 06010
    33 Dogwood Dr, Ashby 06010; 52 Old Elm Rd, Ashby 06010; 61 Fir Tree Way, Ashby 06010; 8 Mill St, Brent 06020
    40 Oak St Apt 1, Ashby 06010; 40 Oak St Apt 2, Ashby 06010; 5 Pine St, Ashby 06010; 5 Pine St, Brent 06020
    12 Hazel St Apt 3, Ashby 06010; 70 Larch St Apt 01, Ashby 06010; 70 Larch St Apt 001, Ashby 06010
    9 Quince St, Ashby 06010; 9 Rowan St, Ashby 06010; 11 Rowan St, Ashby 06010; 300 Quince St, Ashby 06010
    103 Alder Ave, Ashby 06010; 88 US Highway 6, Ashby 06010; 21 Yew St, Ashby 06010; 21 Yew Rd, Brent 06020
    2 Calle Sol, Ashby 06010; 6 Walnut St, Ashby 06010
    3 Spruce Ave, Ashby 06010; 3 Spruce Ct, Ashby 06010; 9 Spruce Ave, Ashby 06010; 19 Marshall St, Ashby 06010
"""
VETOED = {
    "number_in_range": "101-105 Alder Ave",
    "direction_wrong": "14 S Birch St",
    "route_wrong": "90 State Route 12",
    "name_common_word": "7 Cedar Hill Ln",
    "name_other_word": "52 Elm Rd",
    "name_shares_word": "61 Fir Cone Way",
    "city_unknown": "33 Dogwood Dr, Zenith",
    "city_other": "33 Dogwood Dr, Brent",
    "state_wrong": "33 Dogwood Dr, Ashby, TX",
    "zip_foreign": "33 Dogwood Dr 77002",
    "stray_doubt": "across from 33 Dogwood Dr",
    "rule_suggests": "11 Quince St, Ashby",
    "rule_rivalled": "3 Spruce Rd, Ashby",
    "route_branch": "88 US 6 Business",
    "street_rivalled": "21 Yew Rd, Ashby",
    "urbanization_other": "Urb Los Pinos, 2 Calle Sol",
    "retired": "6 Walnut St",
    "name_of_its_own": "19 Marsh St",
    "word_lost": "14 Birch St, South Ashby",
}
# Only a whole file raises these. They are tested in test_study.py.
OF_FILES = {"street_unlisted", "city_outside"}
EXTRA = {"2 Calle Sol": {"urbanization": "Las Palmas"}, "6 Walnut St": {"status": "Retired"}}


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    """Accepts at the lowest threshold, so that only a veto can hold back a likely answer."""
    rows = [row | EXTRA.get(row["address"], {}) for row in listed(LIST)]
    with Corrector.create(tmp_path_factory.mktemp("vetoes") / "list.db", rows) as corrector:
        retain_rules(corrector.base.domain, [Rule("street", "ASHBY, CT", "QUINCE ST", "ROWAN ST")], "aliases")
        corrector.retain("9 Spruce Rd, Ashby", "9 Spruce Ave, Ashby")
        corrector.accept = 0.5
        yield corrector


def test_every_veto_has_a_row():
    assert VETOED.keys() | OF_FILES == {fault.name for fault in faults.FAULTS if fault.bit & faults.VETOES}


@pytest.mark.parametrize(("veto", "text"), VETOED.items())
def test_a_veto_alone_holds_back_a_likely_answer(lenient, veto, text):
    answer = lenient.correct(text)
    notes = " ".join(reason.note for reason in answer.reasons)
    assert [f.name for f in faults.FAULTS if f.name in VETOED and f.says in notes] == [veto]
    assert (answer.status, answer.confidence > 0.5) == ("review", True)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("33 Dogwood Drive", "exact"),
        ("33 Dogwod Dr", "corrected"),
        ("5 Pine St", "ambiguous"),
        ("12 Hazel St", "ambiguous"),
        ("70 Larch St Apt 1", "ambiguous"),
        ("40 Oak St Apt 3", "unknown_unit"),
        ("35 Dogwood Dr", "unknown_number"),
        ("35 Dogwood Dr, Ashby, TX", "no_match"),
        ("61 Fir Cone Way, Zenith", "no_match"),
        ("across from 35 Dogwood Dr", "no_match"),
        ("40 Oat Ave Apt 3, Ashby", "review"),
        ("Dogwood Dr", "not_street"),
    ],
)
def test_each_status_has_its_rule(lenient, text, status):
    assert lenient.correct(text).status == status
