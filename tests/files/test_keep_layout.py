"""The user's own file comes back, with the results added."""

import shutil
import subprocess
import zipfile
from datetime import time
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from support import CASES, as_json, cbr, corrected, edit_part, read_rows, refused, write_book, write_grid

from cbr.files import read_table

TYPED = [["n", "Address"], [1, "105 Juniper Ave"], [2, "20 Main St"]]


def kept(source, output="out.xlsx", *flags):
    return as_json("correct", "--input", source, "--output", output, "--keep-layout", *flags)["notes"]


def under(sheet, row, name):
    return next(cell for cell in sheet[row] if cell.value == name).column


def permits(as_table=False):
    with xlsxwriter.Workbook("typed.xlsx") as book:
        sheet, notes = book.add_worksheet("Q3's permits"), book.add_worksheet("Notes")
        sheet.merge_range("A1:H1", "Permits", book.add_format({"bold": True}))
        names = ["No", "Road", "Address", "ZIP", "Fee", "At"]
        sheet.write_row("A3", names, book.add_format({"bold": True}))
        if as_table:
            sheet.add_table("A3:F6", {"columns": [{"header": name} for name in names]})
        for row, number, road in ((4, 105, "Juniper Ave"), (6, 107, "Juniper Ave")):
            sheet.write_row(f"A{row}", [number, road])
            sheet.write_formula(f"C{row}", f'=A{row}&" "&B{row}', None, f"{number} {road}")
            for column, value, code in (
                ("D", 45990, "00000"),
                ("E", 1253.5, "$#,##0.00"),
                ("F", time(14, 30), "h:mm"),
            ):
                sheet.write(f"{column}{row}", value, book.add_format({"num_format": code}))
        sheet.set_column("B:B", 30)
        sheet.set_column("G:XFD", None, None, {"hidden": True})
        sheet.data_validation("A4:A6", {"validate": "integer", "criteria": ">", "value": 0})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Notes!$A$1:$A$2"})
        notes.write_column("A1", [1, 2])
        notes.insert_chart("C1", chart)
    return "typed.xlsx"


def cells(sheet):
    return {c.coordinate: (c.value, c.number_format, c.font.b) for row in sheet for c in row if c.value is not None}


def test_the_same_workbook_comes_back(town):
    kept(permits())
    old, new = (openpyxl.load_workbook(name) for name in ("typed.xlsx", "out.xlsx"))
    assert new.sheetnames == old.sheetnames
    assert all(cells(sheet).items() <= cells(new[sheet.title]).items() for sheet in old)
    with zipfile.ZipFile("typed.xlsx") as before, zipfile.ZipFile("out.xlsx") as after:
        assert before.read("xl/charts/chart1.xml") == after.read("xl/charts/chart1.xml")
    sheet = new.active
    assert [sheet[f"G{row}"].value for row in range(3, 7)] == ["cbr_status", "exact", None, "unknown_number"]
    assert isinstance(sheet.cell(6, under(sheet, 3, "cbr_confidence")).value, float)
    last = sheet.cell(3, under(sheet, 3, "cbr_decision")).column_letter
    assert sheet.auto_filter.ref == f"A3:{last}6"
    choices = sheet.data_validations.dataValidation[-1]
    assert (str(choices.sqref), choices.formula1, choices.showErrorMessage) == (
        f"{last}4:{last}6",
        '"ok,none,new"',
        False,
    )
    assert sheet.column_dimensions["B"].width == old.active.column_dimensions["B"].width
    assert not sheet.column_dimensions["G"].hidden
    assert [row["cbr_status"] for row in corrected("out.xlsx")] == ["exact", "unknown_number"]


def test_an_excel_table_grows_over_the_results(town):
    kept(permits(as_table=True))
    sheet = openpyxl.load_workbook("out.xlsx").active
    (table,) = sheet.tables.values()
    assert table.column_names == [cell.value for cell in sheet[table.ref][0]]
    assert (table.column_names[-1], table.autoFilter.ref, sheet.auto_filter.ref) == ("cbr_decision", table.ref, None)


def test_decisions_on_several_sheets_are_kept_and_retained(town):
    write_book("typed.xlsx", {"North": TYPED, "South": [["Title"], TYPED[0], [3, "107 Juniper Ave"]]})
    kept("typed.xlsx", "out.xlsx", "--all-sheets")
    book = openpyxl.load_workbook("out.xlsx")
    book["North"].cell(3, under(book["North"], 1, "cbr_decision"), "A011")
    book["South"].cell(3, under(book["South"], 2, "cbr_decision"), "none")
    book.save("out.xlsx")
    kept("typed.xlsx", "out.xlsx", "--all-sheets")
    assert as_json("retain", "--input", "out.xlsx")["decisions"] == 2
    kept("out.xlsx", "again.xlsx", "--all-sheets")
    once, again = (openpyxl.load_workbook(name)["North"] for name in ("out.xlsx", "again.xlsx"))
    assert [cell.value for cell in again[1]] == [cell.value for cell in once[1]]
    assert [again.cell(3, under(again, 1, name)).value for name in ("cbr_id", "cbr_confidence")] == ["A011", 1]


def test_results_go_past_a_note_and_text_stays_text(town):
    Path("list.csv").write_text('id,address,note\n=1+1,1 Elm St,"<&>\x01 _x0041_"\n')
    cbr("import", "list.csv", "--db", "own.db")
    write_book("typed.xlsx", {"S": [["Address"], ["1 Elm St", None, "call"], ["1 Elm St"], ["1 Elm St"]]})
    kept("typed.xlsx", "out.xlsx", "--db", "own.db", "--keep", "note")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][2:5]] == [("call", "s"), ("exact", "s"), ("=1+1", "s")]
    assert read_table("out.xlsx")["cbr_note"][0] == "<&>\x01 _x0041_"


def test_her_other_columns_and_her_filter_stay(town):
    book = openpyxl.load_workbook(
        write_book("typed.xlsx", {"S": [["Address", "CBR Score"], ["2 N Main St", 7, None, '=""']]})
    )
    book.active.auto_filter.ref = "B1:B2"
    book.save("typed.xlsx")
    assert "the filter or table could not be extended" in kept("typed.xlsx")[-1]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert ([cell.value for cell in sheet[2][1:5]], sheet.auto_filter.ref) == ([7, None, '=""', "exact"], "B1:B2")


def test_xml_with_a_prefix_and_no_cell_names(town):
    rows = "".join(
        f'<x:row><x:c t="inlineStr"><x:is><x:t>{text}</x:t></x:is></x:c></x:row>' for text in ("Address", "2 N Main St")
    )
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<x:worksheet xmlns:x="{space}"><x:sheetData>{rows}</x:sheetData></x:worksheet>'
    kept(edit_part(write_book("typed.xlsx", {"S": TYPED}), "xl/worksheets/sheet1.xml", sheet))
    assert [row[:3] for row in openpyxl.load_workbook("out.xlsx").active.values][1] == ("2 N Main St", "exact", "A001")


def with_pivot_table(rows, location):
    """Write a workbook with a pivot table whose cells are blank, as before its first refresh."""
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/pivotTable"
    link = f'<Relationship Id="rId1" Type="{kind}" Target="../pivotTables/pivotTable1.xml"/>'
    with zipfile.ZipFile(write_book("typed.xlsx", {"S": rows}), "a") as book:
        book.writestr("xl/worksheets/_rels/sheet1.xml.rels", f"<Relationships>{link}</Relationships>")
        book.writestr(
            "xl/pivotTables/pivotTable1.xml", f"<pivotTableDefinition><location {location}/></pivotTableDefinition>"
        )
    return "typed.xlsx"


@pytest.mark.parametrize("location", ['ref="D2:F9"', 'ref="E4:E9" rowPageCount="1" colPageCount="1"'])
def test_results_go_past_a_pivot_table(town, location):
    kept(with_pivot_table(TYPED, location))
    assert read_table("out.xlsx").row(0)[:7] == ("1", "105 Juniper Ave", None, None, None, None, "exact")


def test_earlier_results_under_a_pivot_table_are_not_replaced(town):
    rows = [["Address", None, "cbr_status", "Count"], ["105 Juniper Ave", None, "exact", 1]]
    source = with_pivot_table(rows, 'ref="C1:D2"')
    assert "pivot table at C1:D2" in refused("correct", "--input", source, "--output", "out.xlsx", "--keep-layout")


def test_what_cannot_be_kept_is_named(town):
    write_book("typed.xlsx", {"S": [["105 Juniper Ave"], ["2 N Main St"]], "Sum": [["=COUNTA(S!A1:A2)"]]})
    assert "the other sheets" in kept("typed.xlsx")[-1] and "Add a header" in kept("typed.xlsx")[-1]
    assert openpyxl.load_workbook("out.xlsx").active.auto_filter.ref
    assert "Only an .xlsx output" in kept(permits(), "out.csv")[-1]


def test_macros_stay_in_an_xlsm_alone(town):
    Path("macros.bin").write_bytes(b"code")
    with xlsxwriter.Workbook("typed.xlsm") as book:
        book.add_worksheet().write_column("A1", ["Address", "2 N Main St"])
        book.add_vba_project("macros.bin")
    assert (kept("typed.xlsm", "out.xlsm"), "macros are not kept" in kept("typed.xlsm")[0]) == ([], True)
    with zipfile.ZipFile("out.xlsm") as macros, zipfile.ZipFile("out.xlsx") as plain:
        assert macros.read("xl/vbaProject.bin") == b"code"
        assert b"macroEnabled" not in plain.read("[Content_Types].xml") and "xl/vbaProject.bin" not in plain.namelist()


@pytest.mark.parametrize(
    ("given", "written"), [("utf-8-sig",) * 2, ("utf-8",) * 2, ("utf-16",) * 2, ("cp1252", "utf-8-sig")]
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_csv_keeps_its_form(town, given, written, end):
    lines = ["Adressen", "", "Name;Name; Address", 'Zoë;"a\rb";105 Juniper Ave', "", "José;;2 N Main St"]
    Path("typed.csv").write_bytes(end.join(lines).encode(given))
    kept("typed.csv", "out.csv", "--chunk-rows", 1)
    text = Path("out.csv").read_bytes().decode(written)
    assert Path("out.csv").read_bytes() == text.encode(written)
    assert [line[: len(own)] if own else line for line, own in zip(text.split(end), [*lines, ""], strict=True)] == [
        *lines,
        "",
    ]
    assert ";exact;A025;" in text


def test_the_option_is_offered_only_when_something_is_lost(town):
    Path("semi.csv").write_text("n;address\n1;2 N Main St\n")
    for name, is_lost in (("semi.csv", True), (permits(), True), (write_grid("plain.csv", TYPED), False)):
        assert ("--keep-layout" in cbr("correct", "--input", name, "--output", "out.csv").stderr) == is_lost


@pytest.mark.parametrize("command", ["retrieve", "solve"])
def test_other_commands(flats, command):
    rows = read_rows(CASES / "flats.csv")[:3]
    write_book("asked.xlsx", {"Flats": [["To price"], list(rows[0]), *(list(row.values()) for row in rows)]})
    cbr(command, "--input", "asked.xlsx", "--output", "out.xlsx", "--keep-layout")
    sheet = openpyxl.load_workbook("out.xlsx")["Flats"]
    assert sheet["A1"].value == "To price"
    assert sheet.cell(5, under(sheet, 2, "cbr_confidence")).data_type == "n"


def test_a_review_keeps_the_layout(town):
    cbr("review", "--input", permits(), "--output", "out.xlsx", "--keep-layout", keys="n")
    assert openpyxl.load_workbook("out.xlsx").active["G6"].value == "no_match"


@pytest.mark.skipif(not shutil.which("soffice"), reason="no LibreOffice on the PATH")
def test_libreoffice_saves_the_input_and_opens_the_output(town, tmp_path):
    def saved(path, kind):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "saved", path], check=True)
        return Path("saved", path).with_suffix(f".{kind}")

    kept(saved(permits(), "xlsx"))
    assert [cell.value for cell in openpyxl.load_workbook(saved("out.xlsx", "xlsx")).active[4][4:8]] == [
        1253.5,
        time(14, 30),
        "exact",
        "A025",
    ]
    assert openpyxl.load_workbook("saved/out.xlsx").active.auto_filter.ref.startswith("A3:")
    assert "Save the input as .xlsx" in kept(saved("typed.xlsx", "xls"), "old.xlsx")[-1]
    assert read_table("old.xlsx").select("At", "cbr_id").row(0) == ("14:30:00", "A025")
