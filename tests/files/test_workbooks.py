"""Reading workbooks: sheets and cells."""

import random
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from support import as_json, cbr, corrected, edit_part, read_rows, refused, write_book

from cbr.files import read_table

LIST = [["id", "address"], ["a", "1 Elm St"], ["b", "3 Elm St"]]
CELLS = [
    (2140, "00000", "02140", "02140"),
    (21401234, "00000\\-0000", "02140-1234", "02140-1234"),
    (6175550100, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(617) 555-0100", "(617) 555-0100"),
    (7, '"P-"000', "P-007", "P-007"),
    (1253.5, "$#,##0.00", "$1,253.50", "1253.5"),
    (-1253.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$(1,253.50)", "-1253.5"),
    (1234, "#,##0", "1,234", "1234"),
    (0.075, "0.0%", "7.5%", "0.075"),
    (time(14, 30), "h:mm AM/PM", "2:30 PM", "2:30 PM"),
    (time(0, 5, 9), "hh:mm", "00:05:09", "00:05:09"),
    (timedelta(hours=36, minutes=30), "[h]:mm:ss", "36:30:00", "36:30:00"),
    (timedelta(seconds=83.4), "mm:ss.0", "01:23.4", "01:23.4"),
    (date(2026, 7, 3), "m/d/yy", "2026-07-03", "2026-07-03"),
    (datetime(2026, 7, 3, 5, 6), "d-mmm h:mm", "2026-07-03 05:06:00", "2026-07-03 05:06:00"),
    (42.37361234567891, "0.00", "42.37361234567891", "42.37361234567891"),
    (1.2345678e-05, "General", "0.000012345678", "0.000012345678"),
    (0.5, "# ?/?", "0.5", "0.5"),
]


def test_cells_are_read_as_they_are_shown(town):
    book = openpyxl.Workbook()
    book.active.append(["address", *(f"c{at}" for at in range(len(CELLS)))])
    book.active.append(["105 Juniper Ave", *(value for value, *_ in CELLS)])
    for cell, (_, code, *_) in zip(book.active[2][1:], CELLS, strict=True):
        cell.number_format = code
    book.save("typed.xlsx")
    assert list(corrected("typed.xlsx")[0].values())[1 : len(CELLS) + 1] == [shown for *_, shown, _ in CELLS]
    assert list(read_table("typed.xlsx").row(0)[1:-1]) == [plain for *_, plain in CELLS]


def test_long_ids_errors_and_formulas():
    write_book(
        "t.xlsx", {"S": [["id", "big", "sum", "gone", "spill", "open"], [111, 222, 333, "#N/A", "#REF!", "=A2"]]}
    )
    stored = {
        "111": "12345678901234567",
        "222": "1.2345678901234568E+16",
        "333": "0.30000000000000004",
        "#REF!": "#SPILL!",
    }
    edit_part("t.xlsx", "xl/worksheets/sheet1.xml", stored)
    assert read_table("t.xlsx").row(0)[:-1] == (
        "12345678901234567",
        "12345678901234568",
        "0.3",
        "#N/A",
        "#SPILL!",
        None,
    )
    assert "Formulas with no stored result" in cbr("import", "t.xlsx", "--schema", "auto").stderr


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}])
def test_cells_equal_those_of_openpyxl(options):
    chance = random.Random(0)
    kinds = [None, 7, -2.5, " a <b> & é ", "two\nlines", "=no", date(2001, 2, 3), 1e-7]
    with xlsxwriter.Workbook(
        "t.xlsx", options | {"strings_to_formulas": False, "default_date_format": "d/m/y"}
    ) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [f"name {letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCD"])
        for row in sorted(chance.sample(range(1, 300), 200)):
            sheet.write_row(row, 0, chance.choices(kinds, k=30))
        sheet.write_rich_string(300, 0, "half ", book.add_format({"bold": True}), "bold")
    texts = {None: None, 1e-7: "0.0000001", datetime(2001, 2, 3): "2001-02-03"}
    rows = list(enumerate(openpyxl.load_workbook("t.xlsx").active.values, 1))[1:]
    assert read_table("t.xlsx").rows() == [(*(texts.get(v, str(v)) for v in row), n) for n, row in rows if any(row)]


@pytest.mark.parametrize(
    "first",
    [
        [["Permit export"], ["Prepared by the permits office"], ["See the next sheet"]],
        [["Prepared by:", "Permits office"], ["Address:", "1 County Plaza"], ["Date:", date(2026, 1, 2)]],
        [["Town", "Count", "Fees"], ["Larkmoor", 2, 30], ["Tansy Creek", 1, 15]],
        [],
    ],
)
def test_a_cover_is_passed_over(town, first):
    write_book("typed.xlsx", {"Cover": first, "Data": [["Address"], ["105 Juniper Ave"]]})
    assert [row["cbr_id"] for row in corrected("typed.xlsx")] == ["A025"]


def test_a_hidden_sheet_is_named_and_not_read(town):
    write_book("typed.xlsx", {"Old": [["Address"], ["2 N Main St"]], "Now": [["Address"], ["105 Juniper Ave"]]}, "Old")
    notes = as_json("correct", "--input", "typed.xlsx", "--output", "out.csv")["notes"]
    assert "Read the sheet 'Now'. Not read: 'Old' (hidden)." in notes[0]
    assert [row["cbr_id"] for row in read_rows("out.csv")] == ["A025"]
    assert [row["cbr_id"] for row in corrected("typed.xlsx", "--sheet", "old")] == ["A001"]


def test_a_list_with_a_sheet_for_each_town():
    other = [["List of 2026"], ["Street Address", "ID"], ["1 Elm St", "c"]]
    write_book("list.xlsx", {"Ashby": LIST, "Totals": [["town", "rows"], ["x", 2], ["y", 1]], "Burke": other})
    assert "'Totals', 'Burke'. --sheet NAME reads another, and --all-sheets" in cbr("import", "list.xlsx").stderr
    assert (
        "Not read: 'Totals'."
        in cbr("import", "list.xlsx", "--db", "all.db", "--all-sheets", "--map", "city=sheet").stderr
    )
    assert as_json("correct", "--db", "all.db", "1 Elm St, Burke")["id"] == "c"


def test_an_error_names_the_other_sheets():
    write_book("list.xlsx", {"Totals": [["town", "rows"], ["x", 2], ["y", 1]], "Ashby": [["a", "b"], ["c", "d"]]})
    assert "Not read: 'Ashby'" in refused("import", "list.xlsx")


def test_a_cell_merged_over_rows_holds_for_each(town):
    book = openpyxl.load_workbook(
        write_book("typed.xlsx", {"S": [["Address", "City"], ["2 N Main St", "Rome"], ["4 N Main St"]]})
    )
    book.active.merge_cells("B2:B3")
    book.save("typed.xlsx")
    assert [(row["City"], row["cbr_status"]) for row in corrected("typed.xlsx")] == [("Rome", "review")] * 2


@pytest.mark.parametrize("name", ["scan.csv", "scan.xlsx", "scan.parquet", "scan.pdf", "scan.dat"])
@pytest.mark.parametrize(("start", "what"), [(b"%PDF-1.7\n", "a PDF"), (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image")])
def test_a_pdf_or_an_image_is_named(name, start, what):
    Path(name).write_bytes(start + b"x" * 500)
    assert f"is {what}" in refused("import", name)


def test_a_header_that_begins_like_an_image():
    Path("t.csv").write_text("BMI,age\n21,40\n")
    assert read_table("t.csv")["BMI"][0] == "21"


def test_a_damaged_sheet():
    edit_part(write_book("list.xlsx", {"S": LIST}), "xl/worksheets/sheet1.xml", {"</sheetData>": ""})
    assert "damaged" in refused("import", "list.xlsx")


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl"])
def test_typed_parquet_columns(town, extension):
    values = {"took": timedelta(hours=36, minutes=30), "id": 12345678901234567, "at": time(14, 30)}
    pl.DataFrame([{"address": "105 Juniper Ave"} | values]).write_parquet("typed.parquet")
    cbr("correct", "--input", "typed.parquet", "--output", f"out.{extension}")
    (row,) = read_table(f"out.{extension}").to_dicts()
    assert (row["took"], str(row["id"]), row["at"][:8]) == ("36:30:00", "12345678901234567", "14:30:00")
    cbr("import", "typed.parquet", "--db", "list.db")
