"""Finding the header, in a CSV file and in a workbook alike."""

from pathlib import Path

import pytest
from support import as_json, cbr, corrected, read_rows, refused, write_grid

from cbr.files import Source, read_table

JUNIPER, MAIN = "105 Juniper Ave", "2 N Main St"
DATA = [[1, JUNIPER, "Larkmoor"], [2, MAIN, "Larkmoor"]]
HEADER = ["Account", "Address", "City"]
TABLES = {
    "no header": ([[JUNIPER], [MAIN]], ["address"]),
    "no header, more columns": (DATA, ["column_1", "address", "column_3"]),
    "census": ([[n, line, "Larkmoor", "OH", 45990] for n, line, _ in DATA], ["id", "street", "city", "state", "zip"]),
    "title of two cells": ([["Permit report", "Printed 12/26/2026"], [], HEADER, *DATA], HEADER),
    "two titles": ([["Permits"], ["Printed today"], HEADER, *DATA], HEADER),
    "title right above": ([["Permit report", "Clerk's office"], HEADER, *DATA], HEADER),
    "labels above": ([["Rows", 2], ["Made", "2026-01-02"], ["Account", "Address"], *(r[:2] for r in DATA)], HEADER[:2]),
    "title over one column": ([["To check"], ["Address"], [JUNIPER], [MAIN]], ["Address"]),
    "title over an unknown column": ([["Places to check soon"], ["Location"], [JUNIPER], [MAIN]], ["Location"]),
    "groups": ([["Account", "Site", None], [None, "Street", "City"], *DATA], ["Account", "Street", "City"]),
    "split names": ([["Account", "Street", "Postal"], ["No", "Address", "City"], *DATA], None),
    "one name twice": (
        [["Address", "City", "Address", "City"], *([line, city, "PO Box 4", "Rome"] for _, line, city in DATA)],
        ["Address", "City", "Address (2nd)", "City (2nd)"],
    ),
    "the second of one name": (
        [["Address", "City", "Address", "City"], *(["9 Via Roma", "Rome", line, city] for _, line, city in DATA)],
        None,
    ),
    "one name in two groups": (
        [["Mailing", None, "Site", None], ["Address", "City"] * 2, *(["9 Elm St", "Rome", *r[1:]] for r in DATA)],
        ["Mailing Address", "Mailing City", "Site Address", "Site City"],
    ),
}


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
@pytest.mark.parametrize("kind", TABLES)
def test_every_row_is_answered_under_its_names(town, kind, extension):
    rows, names = TABLES[kind]
    found = corrected(typed := write_grid(f"typed.{extension}", rows))
    assert [(row["cbr_status"], row["cbr_id"]) for row in found] == [("exact", "A025"), ("exact", "A001")]
    assert names in (None, [name for name in found[0] if not name.startswith("cbr_")])
    cbr("correct", "--input", typed, "--output", f"kept.{extension}", "--keep-layout")
    again = corrected(f"kept.{extension}")
    assert [{name: value for name, value in row.items() if name != "cbr_decision"} for row in again] == found


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_note_far_down_beside_the_table(town, extension):
    rows = [["Account", "Address", None, None], *([n, JUNIPER, None, "call" if n == 80 else None] for n in range(90))]
    found = corrected(write_grid(f"typed.{extension}", rows))
    assert ({row["cbr_id"] for row in found}, len(found), found[80]["column_4"]) == ({"A025"}, 90, "call")


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_the_user_names_the_header(extension):
    path = Path(write_grid(f"t.{extension}", [["a", "b"], [], ["c", "d"], ["e", "f"]]))
    assert read_table(Source(path, header_row=3)).to_dicts() == [{"c": "e", "d": "f", "cbr_row": 4}]
    assert read_table(Source(path, header_row=0))["column_2"].to_list() == ["b", "d", "f"]
    assert "row 2 is empty" in refused("import", path, "--schema", "auto", "--header-row", 2)


@pytest.mark.parametrize(
    ("rows", "names", "count"),
    [
        ([["name", 2020, 2021], ["a", 1, 2], ["b", 3, 4]], ["name", "2020", "2021"], 2),
        ([["", "x", "y"], ["a", "NA", "NA"], ["b", 1, 2], ["c", 3, 4]], ["column_1", "x", "y"], 3),
        ([["name", "city"], [], ["Bo", "Paris"], ["Al", "Rome"]], ["name", "city"], 2),
        ([["where"], ["unknown place"], [JUNIPER], [MAIN]], ["where"], 3),
        ([[5.1, "setosa"], [4.9, "setosa"], [7.0, "other"]], ["column_1", "column_2"], 3),
        (
            [["Sales", "by shop"], [], ["shop", "units", "price"], ["a", 1, 2], ["b", 3, 4]],
            ["shop", "units", "price"],
            2,
        ),
    ],
)
def test_any_table(rows, names, count):
    table = read_table(write_grid("t.csv", rows)).drop("cbr_row")
    assert (table.columns, table.height) == (names, count)


def test_lines_of_addresses_with_no_header_and_no_quotes(town):
    Path("typed.txt").write_text(f"{JUNIPER}, Larkmoor, OH 45990\n{MAIN}\n")
    assert [row["cbr_id"] for row in corrected("typed.txt")] == ["A025", "A001"]


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_header_with_no_rows_says_so(town, extension):
    typed = write_grid(f"typed.{extension}", [HEADER])
    assert "has a header but no rows" in as_json("correct", "--input", typed, "--output", "out.csv")["notes"][0]
    assert read_rows("out.csv") == []
    assert "has a header but no rows" in refused("import", typed, "--db", "other.db")


def test_a_column_of_other_numbers_is_not_the_house_number(town):
    rows = [[2, 105, "Juniper Ave"], [4, 9998, "N Main St"], [6, 9999, "N Main St"], [10, 9997, "N Main St"]]
    found = corrected(write_grid("typed.csv", [["Permit", "House No", "Street Name"], *rows]))
    assert [row["cbr_status"] for row in found] == ["exact", *["unknown_number"] * 3]
    found = corrected(write_grid("typed.csv", [["Permit", "Street Name"], *([n, "N Main St"] for n in (2, 4, 6, 10))]))
    assert "exact" not in {row["cbr_status"] for row in found}


@pytest.mark.parametrize("name", ["Unit", "Unit #", "Address", ""])
def test_a_column_of_units(town, name):
    rows = [["Address", name, "City"], *(["12 N Main St", f"Apt {unit}", "Larkmoor"] for unit in (4, 9))]
    found = corrected(write_grid("typed.csv", rows))
    assert [(row["cbr_status"], row["cbr_unit"]) for row in found] == [("exact", "4"), ("unknown_unit", "9")]
