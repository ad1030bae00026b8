"""Addresses as real files have them: what a clerk would accept, and the doors that she would not."""

import pytest
from support import listed

from cbr.address import Corrector

LIST = """
    410 County Road K, Ashby 06010; 412 State Highway BB, Ashby 06010; 77 US Highway 20, Ashby 06010
    77 Business US Highway 20, Ashby 06010; 90 State Route 8, Ashby 06010; 15 State Route 9 Spur, Ashby 06010
    640 County Road 52, Ashby 06010; 2200 Ranch Road 12, Ashby 06010; 3100 FM 973, Ashby 06010
    0125 SW Heron St, Ashby 06010; 125 SW Heron St, Ashby 06010; 140 SW Heron St, Ashby 06010; 58 Wren St, Ashby 06010
    900 Tanner St, Ashby 06010; 12 US Highway 44, Ashby 06010; 4 Oak St, Ashby 06010; 31 Four Oaks Dr, Ashby 06010
    9 Pond St, Ashby 06010; 26 Cobden Ave, Ashby 06010; 26 Cobden Ave Unit W, Ashby 06010; 30 Cobden Ave, Ashby 06010
    17 Harwick St, Ashby 06010; 17 Harwicke Pl, Ashby 06010; 50 Mill St, Brent 06020; 50 Mill Rd, Colby 06020
    8 Main St E, Brent 06020; 3 Elm St, East Brent 06030; 44-06 30th Ave, Ashby 06010; N4410 Sedge Rd, Ashby 06010
    70 Franklin Delano Roosevelt Dr, Ashby 06010; 71 JFK Blvd, Ashby 06010; 72 Cemetery Rd, Ashby 06010
    73 Amos Reed Ave, Ashby 06010; 74 Harriet St, Ashby 06010; 75 Ida Wells St, Ashby 06010
    80 Dr Ida Wells St, Ashby 06010; 76 Ruth B Hale Way, Ashby 06010; 205 Loom St Ste 310, Ashby 06010
    205 Loom St Ste 3, Ashby 06010; 620 St Ives Rd, Ashby 06010; 1400 Keel St, Ashby 06010; 1500 Keel St, Ashby 06010
    1504 Keel St, Ashby 06010; 1403 Keel St, Ashby 06010; 33 W St, Ashby 06010; 33 West St, Ashby 06010
    5 Post Tpke, Ashby 06010; 5 Post St, Ashby 06010; 6 Saguaro Stra, Ashby 06010; 7 Caminito Rojo, Ashby 06010
    18 Calle Luna W, Ashby 06010; 18 Calle Luna E, Ashby 06010; 62A Birch Ln, Ashby 06010; 62B Birch Ln, Ashby 06010
    300 N Canal St, Ashby 06010; 300 S Canal St, Ashby 06010; 21 Old Forge Ct, Ashby 06010
    48 Oak St, Colby 06020; 11 Pier St, New Haven 06510
"""


@pytest.fixture(scope="module")
def ashby(tmp_path_factory):
    with Corrector.create(tmp_path_factory.mktemp("forms") / "list.db", listed(LIST)) as corrector:
        yield corrector


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("410 Co Rd K", "410 County Road K"),
        ("410 CTH K", "410 County Road K"),
        ("77 US 20 Bus", "77 Business US Highway 20"),
        ("77 Business 20", "77 Business US Highway 20"),
        ("77 US 20", "77 US Highway 20"),
        ("15 Spur SR 9", "15 State Route 9 Spur"),
        ("640 Tolland County Rd 52", "640 County Road 52"),
        ("640 Conty Road 52", "640 County Road 52"),
        ("90 State Ruote 8", "90 State Route 8"),
        ("2200 RR 12", "2200 Ranch Road 12"),
        ("3100 Hwy FM 973", "3100 FM 973"),
        ("0125 SW Heron St", "0125 SW Heron St"),
        ("125 SW Heron St", "125 SW Heron St"),
        ("0058 Wren St", "58 Wren St"),
        ("26 Cobden Ave W", "26 Cobden Ave Unit W"),
        ("26 Cobden Ave W, Ashby", "26 Cobden Ave Unit W"),
        ("44 06 30th Ave", "44-06 30th Ave"),
        ("N 4410 Sedge Rd", "N4410 Sedge Rd"),
        ("S 300 Canal St", "300 S Canal St"),
        ("70 FDR Dr", "70 Franklin Delano Roosevelt Dr"),
        ("70 Franklin D Roosevelt Dr", "70 Franklin Delano Roosevelt Dr"),
        ("71 John F Kennedy Blvd", "71 JFK Blvd"),
        ("72 Cmtry Rd", "72 Cemetery Rd"),
        ("73 Rev Amos Reed Jr Ave", "73 Amos Reed Ave"),
        ("76 Ruth Hale Way", "76 Ruth B Hale Way"),
        ("205 Loom St, 3rd Floor, #310", "205 Loom St Ste 310"),
        ("205 Loom St Suit 310", "205 Loom St Ste 310"),
        ("205 Loom St Untt 310", "205 Loom St Ste 310"),
        ("Ste 310-205 Loom St", "205 Loom St Ste 310"),
        ("205/310 Loom St", "205 Loom St Ste 310"),
        ("58 Wren St 58 Wren Street Ashby", "58 Wren St"),
        ("205 Loom St Ste 3, 205 Loom St, Ashby", "205 Loom St Ste 3"),
        ("620ST IVES RD", "620 St Ives Rd"),
        ("1400-06 Keel St", "1400 Keel St"),
        ("1396-1400 Keel St", "1400 Keel St"),
        ("33 W St", "33 W St"),
        ("33 West Street", "33 West St"),
        ("5 Post Trnpke", "5 Post Tpke"),
        ("6 Saguaro Strvnue", "6 Saguaro Stra"),
        ("7 Cmt Rojo", "7 Caminito Rojo"),
        ("18 Calle Luna O, Ashby", "18 Calle Luna W"),
        ("Calle Luna Este #18", "18 Calle Luna E"),
        ("Urb Los Pinos 18 Calle Luna Oeste", "18 Calle Luna W"),
        ("58 Wren St (ring twice)", "58 Wren St"),
        ("26 Cobden Ave (W)", "26 Cobden Ave Unit W"),
        ("77 US 20 (Business)", "77 Business US Highway 20"),
        ("1400 to 1406 Keel St", "1400 Keel St"),
        ("Mrs Jones 58 Wren St", "58 Wren St"),
        ("Pat Jones, 58 Wren St", "58 Wren St"),
    ],
)
def test_accepted(ashby, text, meant):
    answer = ashby.correct(text)
    assert (answer.accepted, answer.id, answer.reason) == (True, f"{meant}, Ashby", None)


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        ("410 County Rd KK", "no_match", "unknown_street"),
        ("412 State Hwy B", "no_match", "unknown_street"),
        ("90 State Route 8 Bypass", "review", "other_route"),
        ("15 State Route 9", "review", "other_route"),
        ("0140 SW Heron St", "unknown_number", "unknown_number"),
        ("Block 900 Tanner St", "not_street", "block"),
        ("900 Blk of Tanner St", "not_street", "block"),
        ("MP 12 US Highway 44", "not_street", "mile_marker"),
        ("Four Oaks Rd and Pond St", "not_street", "corner"),
        ("Pond St / Wren St", "not_street", "corner"),
        ("Four Oaks Dr", "review", "ignored_words"),
        ("IFO 58 Wren St", "review", "near_address"),
        ("Lot adjacent 58 Wren St", "review", "near_address"),
        ("58 Wren St opposite, Ashby", "review", "near_address"),
        ("58 Wren St (across the street)", "review", "near_address"),
        ("58 Wren St, next door, Ashby", "review", "near_address"),
        ("Vacant lot, 58 Wren St", "review", "near_address"),
        ("Acros frm, 58 Wren St", "review", "ignored_words"),
        ("Elm Dr & 58 Wren St", "not_street", "corner"),
        ("900 (block) Tanner St", "not_street", "block"),
        ("9XX Tanner St", "not_street", "block"),
        ("90 State Route 8 A", "no_match", "unknown_street"),
        ("11 Pier St, Lebanon, NH 03766", "no_match", "out_of_area"),
        ("Hydrant fronting 58 Wren St", "review", "ignored_words"),
        ("21 Old Forge Grth, Ashby", "review", "similar_street"),
        ("17 Harwicke St", "review", "similar_street"),
        ("50 Mill Rd, Brent", "review", "similar_street"),
        ("8 Main St East Brent 06030", "review", "other_city"),
        ("74 Hart St", "no_match", "unknown_street"),
        ("75 Dr Ida Wells St", "unknown_number", "unknown_number"),
        ("1500-04 Keel St", "review", "number_range"),
        ("205 Loom St Ste 9", "unknown_unit", "unknown_unit"),
        ("205 Loom St", "ambiguous", "missing_unit"),
        ("300 Canal St", "ambiguous", "several_matches"),
        ("Caller 4410, Ashby", "not_street", "po_box"),
        ("Lockbox 12", "not_street", "po_box"),
        ("Bin 88, Ashby CT", "not_street", "po_box"),
        ("Drawer A, Ashby CT", "not_street", "po_box"),
        ("RR 2 Box 15", "not_street", "rural_route"),
        ("PSC 4 Box 9, APO AE 09012", "not_street", "military"),
        ("General Delivery, Ashby", "not_street", "general_delivery"),
        ("Wren St, Ashby", "not_street", "no_number"),
        ("Wren", "not_street", "no_number"),
        ("see attached", "not_street", "not_address"),
        ("", "not_street", "empty"),
        ("58 Wren St, Houston, TX", "no_match", "out_of_area"),
        ("58 Wren St, Dover 03820", "no_match", "out_of_area"),
    ],
)
def test_held_back(ashby, text, status, reason):
    answer = ashby.correct(text)
    assert (answer.status, answer.reason) == (status, reason)
    assert answer.message.endswith(".")


def test_another_type_and_a_directional_more_make_another_street(ashby):
    assert not Corrector(ashby.base, accept=0.5).correct("9 W Pond Ln").accepted


def test_an_unlisted_number_shows_its_neighbours(ashby):
    answer = ashby.correct("62 Birch Ln")
    assert answer.message == "The street has no number 62. The nearest listed: 62A, 62B."
    assert [other.id for other in answer.alternatives] == ["62A Birch Ln, Ashby", "62B Birch Ln, Ashby"]
    assert ashby.correct("51 Oak St").message.endswith("listed: 48.")


def test_the_building_level_forgives_only_the_unit(ashby):
    lenient = Corrector(ashby.base, level="building")
    answers = lenient.correct_many(
        ["205 Loom St Ste 9", "205 Loom St", "207 Loom St", "300 Canal St", "205 Loom St #3"]
    )
    assert [answer.status for answer in answers] == ["corrected", "corrected", "unknown_number", "ambiguous", "exact"]
    assert ["accepted as the building" in answer.changes for answer in answers] == [True, True, False, False, False]
    assert answers[1].address == "205 LOOM ST, Ashby, CT 06010"


def test_two_urbanizations_may_have_the_same_door():
    rows = [{"id": name, "address": "5 Calle A", "city": "Ponce", "urb": name} for name in ("La Rambla", "El Monte")]
    with Corrector.create("list.db", rows) as corrector:
        texts = ["Urb. El Monte, 5 Calle A, Ponce", "URB RAMBLA 5 CALLE A PONCE", "5 Calle A, Ponce"]
        answers = corrector.correct_many(texts)
    assert [answer.id if answer.accepted else answer.status for answer in answers] == [
        "El Monte",
        "La Rambla",
        "ambiguous",
    ]


@pytest.mark.parametrize(
    ("column", "values", "columns", "reason"),
    [
        ("STATUS", ["Inactive", "Retired", "Active"], None, "retired"),
        ("Active", ["N", "N", "Y"], None, "retired"),
        ("State of use", ["Demolished", "Historic", "Current"], {"status": "State of use"}, "retired"),
        ("Status", ["Inactive", "Active", "Active"], {"status": ""}, None),
    ],
)
def test_a_retired_address_is_not_accepted_as_current(column, values, columns, reason):
    lines = ["1 Elm St", "3 Elm St", "3 Elm St"]
    rows = [
        {"id": at, "address": line, column: value} for at, (line, value) in enumerate(zip(lines, values, strict=True))
    ]
    with Corrector.create("list.db", rows, columns=columns) as corrector:
        gone, renewed = corrector.correct_many(["1 Elm St", "3 Elm St"])
    assert (gone.reason, renewed.accepted, renewed.id) == (reason, True, "2" if reason else "1")
