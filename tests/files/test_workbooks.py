"""Reading workbooks: sheets and cells."""

import random
import re
import zipfile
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
    assert "Not read: 'Ashby'" in refused("import", "list.xlsx", "--schema", "address")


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


SHEET = "xl/worksheets/sheet1.xml"
SPELLINGS = {
    "spaces around =": lambda xml: xml.replace('="', ' =\n"').encode(),
    "single quotes": lambda xml: xml.replace('"', "'").encode(),
    "a prefix": lambda xml: (
        re.sub(r"<(/?)(?=\w+[ />])", r"<\1my-x.1:", xml).replace("xmlns=", "xmlns:my-x.1=").encode()
    ),
    "UTF-16": lambda xml: xml.replace("UTF-8", "UTF-16").encode("utf-16"),
    "UTF-16, big end first": lambda xml: ("\ufeff" + xml.replace("UTF-8", "UTF-16")).encode("utf-16-be"),
    "indented": lambda xml: xml.replace("><", ">\r\n  <").encode(),
    "comments": lambda xml: xml.replace("<c ", '<!-- <c r="Z1"><v>1</v></c></row> --><c ').encode(),
    "CDATA": lambda xml: xml.replace("Zoë &amp; Co", "<![CDATA[Zoë &]]> C&#111;").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("has_inline_strings", [False, True])
def test_any_spelling_of_the_xml_is_read_and_kept(town, spelling, has_inline_strings):
    with xlsxwriter.Workbook("clean.xlsx", {"constant_memory": has_inline_strings}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Address", "Name", "Day", "Sum"])
        sheet.write_row("A2", ["105 Juniper Ave", "Zoë & Co"])
        sheet.write("C2", date(2026, 7, 3), book.add_format({"num_format": 14}))
        sheet.write_formula("D2", "=IF(1<2,3)", None, 3)
    with zipfile.ZipFile("clean.xlsx") as clean, zipfile.ZipFile("odd.xlsx", "w") as odd:
        for name in clean.namelist():
            odd.writestr(name, SPELLINGS[spelling](clean.read(name).decode()))
    cells = ("105 Juniper Ave", "Zoë & Co", "2026-07-03", "3")
    assert read_table("odd.xlsx").rows() == [(*cells, 2)]
    cbr("correct", "--input", "odd.xlsx", "--output", "out.xlsx", "--keep-layout")
    assert read_table("out.xlsx").row(0)[:5] == (*cells, "exact")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in sheet[2][1:5]] == ["Zoë & Co", datetime(2026, 7, 3), "=IF(1<2,3)", "exact"]


def test_a_cell_with_no_name_follows_the_one_before():
    write_book("t.xlsx", {"S": [["a", "b", "c", "d"], [1, None, 3, 4], [5, 6]]})
    edit_part("t.xlsx", SHEET, {f' r="{name}"': "" for name in ("A2", "D2", "A3", "B3", "3")})
    assert read_table("t.xlsx").rows() == [("1", None, "3", "4", 2), ("5", "6", None, None, 3)]


@pytest.mark.parametrize(
    ("format_ids", "number", "text"),
    [
        ([*range(27, 32), 34, 35, 36, *range(50, 59), *range(71, 75), 77, 81], 46206, "2026-07-03"),
        ([32, 75], 14.5 / 24, "14:30"),
        ([33, 34, 35, 52, 53, 55, 56, 76, 79], 14.5 / 24, "14:30:00"),
        ([78], 83 / 86400, "01:23"),
        ([80], 83.4 / 86400, "01:23.4"),
    ],
)
def test_built_in_dates_and_times_of_east_asia_and_thailand(format_ids, number, text):
    write_book("t.xlsx", {"S": [["when"], *([100 + position] for position in range(len(format_ids)))]})
    styles = "".join(f'<xf numFmtId="{format_id}"/>' for format_id in [0, *format_ids])
    edit_part("t.xlsx", "xl/styles.xml", f"<styleSheet><cellXfs>{styles}</cellXfs></styleSheet>")
    cells = {f"><v>{100 + position}<": f' s="{position + 1}"><v>{number}<' for position in range(len(format_ids))}
    edit_part("t.xlsx", SHEET, cells)
    assert read_table("t.xlsx")["when"].to_list() == [text] * len(format_ids)


def merged_to_the_last_row(row_count):
    """Write a workbook with 200 columns beside the addresses, each merged from row 2 to the sheet's end."""
    names = [f"note {number}" for number in range(200)]
    rows = [["Address", *names], ["2 N Main St", *["x" * 1000] * 200], *[["4 N Main St"]] * (row_count - 1)]
    columns = map(openpyxl.utils.get_column_letter, range(2, 202))
    areas = "".join(f'<mergeCell ref="{column}2:{column}1048576"/>' for column in columns)
    merges = {"</sheetData>": f"</sheetData><mergeCells>{areas}</mergeCells>"}
    return edit_part(write_book("typed.xlsx", {"S": rows}), SHEET, merges)


def test_ranges_merged_to_the_last_row_fill_only_the_rows_in_use(town):
    cbr("correct", "--input", merged_to_the_last_row(2), "--output", "out.xlsx", "--keep-layout")
    assert read_table("out.xlsx").select("note 199", "cbr_row").rows() == [("x" * 1000, 2), ("x" * 1000, 3)]


def test_text_that_merged_cells_repeat_is_limited():
    assert "limit of 256 MB" in refused("import", merged_to_the_last_row(1500))


def test_text_that_a_shared_string_repeats_is_limited():
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet().write_column("A1", ["note", *["x" * 32_000] * 9_000])
    assert "limit of 256 MB" in refused("import", "t.xlsx")


@pytest.mark.parametrize("part", [SHEET, "xl/sharedStrings.xml"])
@pytest.mark.parametrize("length", [2_000_001, 5_000_000])
def test_the_length_of_a_cell_is_limited(part, length):
    with xlsxwriter.Workbook("t.xlsx", {"constant_memory": part == SHEET}) as book:
        book.add_worksheet().write_column("A1", ["note", "LONG"])
    edit_part("t.xlsx", part, {"LONG": "x" * length})
    assert "limit of 2,000,000 characters" in refused("import", "t.xlsx")


def test_blank_cells_count_towards_the_size_of_a_table():
    write_book("t.xlsx", {"S": [[f"note {number}" for number in range(1000)]]})
    edit_part("t.xlsx", SHEET, {"</sheetData>": "<row><c><v>1</v></c></row>" * 50_001 + "</sheetData>"})
    assert "limit of 50,000,000 cells" in refused("import", "t.xlsx", "--header-row", 1)


def test_the_length_of_a_tag_is_limited():
    edit_part(write_book("t.xlsx", {"S": LIST}), SHEET, {"<sheetData": f'<sheetData a="{"x" * 18_000_000}"'})
    assert "limit of 16 MB" in refused("import", "t.xlsx")


def test_entities_are_not_expanded():
    edit_part(write_book("t.xlsx", {"S": LIST}), SHEET, {"<worksheet": '<!DOCTYPE a [<!ENTITY b "c">]><worksheet'})
    assert "damaged" in refused("import", "t.xlsx")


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
