"""Addresses in standard form, with no list."""

import pytest
from hypothesis import given, strategies
from support import TYPED, cbr, read_rows

from cbr.address import standardize


@pytest.mark.parametrize(
    ("typed", "standard"),
    [
        ("12 north main street apartment 4, Larkmoor Ohio 459901234", "12 N MAIN ST APT 4, LARKMOOR, OH 45990-1234"),
        ("9 Elm Ct Ashby CT", "9 ELM CT, ASHBY, CT"),
        ("9 Elm Ct", "9 ELM CT"),
        ("41 oak avenue n saint cloud mn 56301", "41 OAK AVE N, SAINT CLOUD, MN 56301"),
        ("300 County Road 12 Tansy Creek OH", "300 COUNTY ROAD 12, TANSY CREEK, OH"),
        ("17 1/2 St Clair Boulevard, 2B, Larkmoor", "17 1/2 ST CLAIR BLVD #2B, LARKMOOR"),
        ("Suite 5, 80 Mill Way, Southwest", "80 MILL WAY SW STE 5"),
        ("66 Fox Run Park, Burke, VT", "66 FOX RUN PARK, BURKE, VT"),
        ("5 E Street", "5 E ST"),
    ],
)
def test_the_standard_form(typed, standard):
    assert standardize(typed).address == standard
    assert standardize(standard).address == standard


def test_what_is_not_sure_says_so():
    sure, guess, box = map(
        standardize, ("9 Elm St, Ashby, CT", "9 Old Farm Green Lake WI", "P.O. Box 4, Ashby CT 06010")
    )
    assert [own.status for own in (sure, guess, box)] == ["unverified", "guessed", "not_street"]
    assert "Nothing was verified" in sure.message and (box.fields["city"], box.fields["zip"]) == ("ASHBY", "06010")


@pytest.mark.parametrize("typed", ["9 Broadway New Haven CT", "9 Oak Hill Green Bay WI", "9 Elm St North Ashby CT"])
def test_a_street_with_no_clear_end_is_a_guess(typed):
    assert standardize(typed).status == "guessed"


@given(strategies.lists(strategies.sampled_from("1 1/2 , # N St Apt Main CT box 06010 Rte é -".split()), max_size=9))
def test_any_text(words):
    found = standardize(" ".join(words))
    assert (found.status == "not_street") == (found.fields["street"] is None)


def test_a_file_needs_no_case_base():
    assert "Nothing was verified" in cbr("standardize", "--input", TYPED, "--output", "out.csv").stderr
    first = read_rows("out.csv")[0]
    assert (first["account"], first["cbr_address"], first["cbr_street_type"]) == (
        "0001",
        "105 JUNIPER AVE, LARKMOOR, OH",
        "AVE",
    )
