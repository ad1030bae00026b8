"""What a whole file teaches: its columns, its places, and how complete the list is."""

import random
import shutil
from pathlib import Path

import pytest
from support import as_json, cbr, corrected, read_rows, refused, write_rows

NAMES = """
    Alder Bramble Cypress Dunlin Egret Falcon Garnet Hemlock Indigo Jasper Kestrel Lupine Magnolia Nutmeg Osprey Plover
    Quarry Raven Sorrel Thistle Umber Violet Walnut Yarrow
""".split()
STREETS = {"Ashby": NAMES[:12], "Brent": NAMES[12:]}
UNLISTED = (
    "Foundry Gristmill Railroad Schoolhouse Tannery Windmill Orchard Chapel Market Harbor Prospect Liberty".split()
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    rows = [
        {"id": f"{n} {name}{unit}", "number": n, "predir": "N", "street": name, "street_type": "St", "unit": unit}
        | {"city": town, "state": "CT", "zip": "06010" if town == "Ashby" else "06020"}
        for town, names in STREETS.items()
        for name in names
        for n in (10, 20, 30)
        for unit in (["", "1A", "2B"] if n == 30 else [""])
    ]
    cbr("import", write_rows(folder / "list.csv", rows), "--db", folder / "list.db")
    return folder / "list.db"


@pytest.fixture(autouse=True)
def base(original, in_own_folder):
    shutil.copy(original, "cases.db")


def typed(names, place, number=10):
    return [f"{number} N {name} St, {place}" for name in names]


def answered(texts, *flags):
    rows = corrected(write_rows("typed.csv", [{"address": text} for text in texts]), *flags)
    return {row["address"]: row for row in rows}


def outcomes(texts, *flags):
    return [row["cbr_reason"] or row["cbr_status"] for row in answered(texts, *flags).values()]


CODED = typed(STREETS["Ashby"][:6], "ABY")


def test_a_city_code_is_learned_named_and_can_be_switched_off():
    assert {(row["cbr_status"], row["cbr_decided_by"]) for row in answered(CODED).values()} == {
        ("corrected", "learned from this file: place ABY means ASHBY")
    }
    assert "ABY    ASHBY" in cbr("correct", "--input", "typed.csv").stderr
    assert set(outcomes(CODED, "--no-learn")) == {"unknown_city"}


def test_learned_places_can_be_kept_and_taken_back():
    single = "20 N Jasper St ABY"
    answered(CODED)
    assert as_json("correct", single)["status"] == "review"
    answered(CODED, "--keep-learned")
    assert as_json("correct", single)["decided_by"] == "rule of action 1: place ABY means ASHBY"
    answered(CODED, "--keep-learned")
    assert [(action["decisions"], action["rules"]) for action in as_json("history")["actions"]] == [(0, 1)]
    cbr("undo")
    assert as_json("correct", single)["status"] == "review"


def test_one_street_teaches_nothing():
    assert set(outcomes([f"{n} N Alder St, ABY" for n in (10, 20, 30)])) == {"unknown_city"}


def test_streets_that_every_town_has_teach_nothing():
    rows = [
        {"address": f"{10 + at % 4} {name} St", "city": town}
        for at, town in enumerate(NAMES)
        for name in ("Main", "Elm", "High")
    ]
    cbr(
        "import",
        write_rows(
            "state.csv", [*rows, *({"address": f"99 {n} St", "city": "Alder"} for n in ("Main", "Elm", "High"))]
        ),
        "--db",
        "state.db",
    )
    assert set(outcomes([f"99 {name} St, Dover" for name in ("Main", "Elm", "High")], "--db", "state.db")) == {
        "unknown_city"
    }


def test_a_file_shows_that_a_city_lies_where_the_list_gives_none():
    rows = [{"address": f"10 {name} St", "city": "Ashby" * (at > 5)} for at, name in enumerate(NAMES)]
    cbr("import", write_rows("part.csv", rows), "--db", "part.db")
    assert set(outcomes([f"10 {name} St, Kerby" for name in NAMES[:5]], "--db", "part.db")) == {"corrected"}


@pytest.mark.parametrize(
    ("columns", "outcome"),
    [
        ({"Block": "10", "Street": "N Alder St"}, "no_number"),
        ({"Address": "30 N Alder St", "Flat No": "99", "*": "x"}, "unknown_unit"),
        ({"Address": "10 N Alder St", "Township": "Brent"}, "other_city"),
        ({"Address": "10 N Alder St", "CSZ": "Tulsa, OK 74103"}, "out_of_area"),
    ],
)
def test_no_column_makes_a_wrong_door(columns, outcome):
    assert corrected(write_rows("typed.csv", [columns]))[0]["cbr_reason"] == outcome


def test_the_site_is_kept_although_the_mailing_address_fits_better():
    rows = [{"Site Address": f"{n} N Alder St", "Mailing Address": "10 N Raven St"} for n in (10, 13)]
    assert [row["cbr_street"] for row in corrected(write_rows("typed.csv", rows))] == ["Alder"] * 2


def test_a_postal_town_may_cover_a_second_town():
    texts = [*typed(STREETS["Ashby"], "Ashby"), *typed(STREETS["Brent"][:4], "Ashby"), "12 N Raven St, Ashby"]
    assert outcomes(texts) == ["exact"] * 12 + ["corrected"] * 4 + ["unknown_number"]


def test_a_zip_that_the_list_lacks_is_learned():
    rows = answered([f"10 N {name} St 06099" for name in STREETS["Brent"][:6]]).values()
    assert {(row["cbr_status"], row["cbr_changes"], row["cbr_decided_by"]) for row in rows} == {
        ("corrected", "zip: 06099 -> 06020", "learned from this file: zip 06099 means BRENT")
    }


def test_a_neighbouring_city_is_outside_and_fills_no_review():
    rows = answered([*typed(NAMES[:3], "Colby"), *typed(UNLISTED, "Colby"), *typed(NAMES[:2], "Ashby", 20)])
    assert [(row["cbr_status"], row["cbr_reason"], row["cbr_id"]) for row in rows.values()][:15] == [
        ("no_match", "out_of_area", "")
    ] * 15
    assert "0 doubtful rows left" in cbr("review", "--input", "results.csv", keys="q").output


def test_a_row_that_the_file_accepted_is_not_reviewed():
    answered(CODED)
    assert "0 doubtful rows left" in cbr("review", "--input", "results.csv", keys="q").output


def test_a_repair_is_doubted_where_the_list_lacks_many_streets():
    similar = ["10 N Haven St, Brent", "10 N Raven Ave, Brent", "10 Raven St, Brent"]
    assert outcomes([*similar, *typed(NAMES[:12], "Ashby")])[:3] == ["corrected"] * 3
    gaps = [*similar, *typed(NAMES[:12], "Ashby"), *typed(UNLISTED, "Ashby")]
    assert outcomes(gaps)[:4] == ["similar_street"] * 3 + ["exact"]
    assert outcomes(gaps, "--no-learn")[:3] == ["corrected"] * 3


def test_a_city_like_a_listed_one_may_be_outside():
    texts = [*typed(NAMES[12:13], "Brant"), *typed(UNLISTED, "Brant"), *typed(NAMES[:12], "Ashby")]
    assert (outcomes(texts)[0], outcomes(texts, "--no-learn")[0]) == ("out_of_area", "corrected")


def test_answers_depend_on_neither_chunks_nor_workers_nor_order():
    texts = [*CODED, *typed(NAMES[:3], "Colby"), *typed(UNLISTED, "Colby"), *typed(STREETS["Brent"], "Brent")]
    expected = answered(texts)
    random.Random(0).shuffle(texts)
    assert answered(texts, "--chunk-rows", 2) == expected
    assert answered(texts, "--chunk-rows", 7, "--workers", 2) == expected


def parts(at, name):
    number, unit = (30, "2B") if at % 2 else (20, "")
    return {"n": number, "name": name, "unit": unit, "line": f"{number} N {name} St", "row": at + 1}


@pytest.mark.parametrize(
    "columns",
    [
        {
            "ADDRESSLINE1": "{n}",
            "ADDRESSLINE2": "{name}",
            "PREDIRECTION": "N",
            "STREETTYPE": "ST",
            "UNITORSUITE": "{unit}",
        },
        {"Acct": "{row}", "No.": "{n}", "D": "N", "Street": "{name}", "Sfx": "St", "Apt #": "{unit}", "Burg": "Ashby"},
        {"Acct": "{row}", "House No": "{n}", "Address": "N {name} St", "Apt No": "{unit}", "Municipality": "Ashby"},
        {"Mailing Address": "10 N Raven St", "Mailing City": "Brent", "Location": "{line} {unit}"},
        {"Number": "{row}", "Street": "{line}", "Door": "{unit}", "City/Town": "Ashby", "ST": "CT"},
        {"a": "{name}", "b": "{row}", "c": "St", "d": "{n}", "e": "N", "f": "{unit}", "g": "06010"},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_the_list_chooses_the_columns(columns):
    rows = [parts(at, name) for at, name in enumerate(STREETS["Ashby"])]
    write_rows("typed.csv", [{header: cell.format(**row) for header, cell in columns.items()} for row in rows])
    found = [(row["cbr_status"], row["cbr_id"]) for row in corrected("typed.csv")]
    assert found == [("exact", "{n} {name}{unit}".format(**row)) for row in rows]


def test_a_place_in_an_unusual_column_counts():
    write_rows(
        "typed.csv", [{"Address": "10 N Alder St", "City/Town": "Tulsa", "ST": "OK", "Zip/Postal Code": "74103"}]
    )
    assert corrected("typed.csv")[0]["cbr_reason"] == "out_of_area"


def test_unused_columns_are_named_and_a_given_mapping_stands():
    write_rows("typed.csv", [{"Address": "30 N Alder St", "Apt No": "2B", "Floor": "2", "Amount": "7"}])
    said = cbr("correct", "--input", "typed.csv", "--map", "unit=", "--output", "results.csv").stderr
    assert "like part of an address: 'Apt No' (unit), 'Floor' (floor)." in said
    assert read_rows("results.csv")[0]["cbr_id"] == "30 Alder"


def test_a_decision_in_a_results_file_is_read_with_the_same_columns():
    rows = corrected(write_rows("typed.csv", [{"No.": n, "Address": "N Alder St"} for n in (10, 20, 31)]))
    write_rows("reviewed.csv", [*rows[:2], rows[2] | {"cbr_decision": "30 Alder"}])
    cbr("retain", "--input", "reviewed.csv")
    assert [row["cbr_id"] for row in corrected("typed.csv")] == ["10 Alder", "20 Alder", "30 Alder"]


def test_few_accepted_rows_are_reported_first_with_the_cause():
    write_rows("typed.csv", [{"address": f"N {name} St"} for name in NAMES[:4]])
    first = cbr("correct", "--input", "typed.csv").stderr.splitlines()[1]
    assert first.startswith("Few rows are accepted: 0 of 4.") and "--map number=COLUMN" in first


def test_aliases_become_rules():
    write_rows(
        "aliases.csv", [{"Old Name": "Depot Rd", "New Name": "N Alder St"}, {"Old Name": "A St", "New Name": "Z St"}]
    )
    assert "row 3 (Z ST)" in cbr("import", "aliases.csv", "--aliases").stderr
    assert as_json("correct", "20 Depot Road, Ashby")["id"] == "20 Alder"
    assert "no new rule" in cbr("import", "aliases.csv", "--aliases").stdout
    cbr("undo")
    assert as_json("correct", "20 Depot Road, Ashby")["status"] == "no_match"
    assert "--map alias=COLUMN" in refused("import", write_rows("odd.csv", [{"x": "A", "y": "B"}]), "--aliases")


def test_the_report_shows_the_results_and_keeps_text_as_text():
    answered([*CODED, "<script>alert(1)</script>", "PO Box 9", "PO Box 10"], "--report", "report.html")
    page = Path("report.html").read_text()
    assert all(text in page for text in ("po_box", "PO Box 9 | PO Box 10", "<td>ABY</td><td>ASHBY</td>", "&lt;script"))
    assert "<script" not in page and "http" not in page
    assert "must end in .html" in refused("correct", "--input", "typed.csv", "--report", "results.xlsx")
    assert "Cannot write" in refused("correct", "--input", "typed.csv", "-o", "new.csv", "--report", "no/report.html")


def test_the_second_line_and_town_of_an_owner_are_not_the_sites():
    rows = [
        {"location": f"{number} N {name} St", "owner": "A Trust", "address1": f"{number + 7} {other} Rd"}
        | {"address2": "Ste 200" if number == 10 else "", "city": town, "state": "TX", "zip": "75001"}
        for name, other, town in zip(NAMES, UNLISTED * 2, ["Dallas", "Waco", "Ashby"] * 8, strict=True)
        for number in (10, 20)
    ]
    assert {row["cbr_status"] for row in corrected(write_rows("typed.csv", rows))} == {"exact"}


def test_of_two_columns_for_the_unit_the_list_chooses():
    rows = [
        {"UNIT_ID": f"30-{unit}", "ADDRESS": f"30 N {name} St", "MASTER_UNIT_ID": unit}
        for name in NAMES
        for unit in ("1A", "2B")
    ]
    ids = [row["cbr_id"] for row in corrected(write_rows("typed.csv", rows))]
    assert ids == [f"30 {name}{unit}" for name in NAMES for unit in ("1A", "2B")]
