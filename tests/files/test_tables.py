"""Users' files, as they are."""

import csv
import io
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from support import CASES, TYPED, cbr, corrected, read_rows, refused, write_rows

from cbr.files import read_table

ROWS = [["name", "address"], ["Zoë Müller", "105 Juniper Ave, Larkmoor"], ["José", "12 n mian st"], ["007", ""]]
READERS = {
    "csv.gz": lambda path: pl.read_csv(path, infer_schema=False),
    "tsv": lambda path: pl.read_csv(path, separator="\t", infer_schema=False),
    "xlsx": lambda path: pl.read_excel(path, infer_schema_length=0),
    "parquet": pl.read_parquet,
    "jsonl": pl.read_ndjson,
}


def text(rows=ROWS, **style):
    csv.writer(buffer := io.StringIO(), **style).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        text().encode("utf-8-sig"),
        text().encode("cp1252"),
        text(delimiter="\t").encode("utf-16"),
        text(delimiter=";").encode(),
        ("sep=;\r\n" + text(delimiter=";")).encode(),
        text(lineterminator="\r").encode(),
        text([["Mailing list"], [], *ROWS]).encode(),
        text([ROWS[0], ["", ""], ROWS[1], [], *ROWS[2:], ["", ""]]).encode(),
        text([[" name", "address "], *ROWS[1:]]).encode(),
        text().replace(',"', ', "').encode(),
    ],
    ids=["bom", "cp1252", "utf16", "semicolons", "sep", "cr", "title", "empty-rows", "spaces", "padded"],
)
def test_files_as_people_save_them(town, data):
    Path("saved.csv").write_bytes(data)
    assert [list(row.values())[:4] for row in corrected("saved.csv")] == [
        [*ROWS[1], "exact", "A025"],
        [*ROWS[2], "corrected", "A005"],
        [*ROWS[3], "not_street", ""],
    ]


@pytest.mark.parametrize("extension", READERS)
def test_every_format_comes_back_intact_and_is_not_doubled(town, extension):
    cbr("correct", "--input", TYPED, "--output", f"once.{extension}", "--keep", "parcel")
    cbr("correct", "--input", f"once.{extension}", "--output", f"twice.{extension}", "--keep", "parcel")
    once, twice = (READERS[extension](f"{name}.{extension}") for name in ("once", "twice"))
    assert once.equals(twice)
    assert twice.select("account", "address").to_dicts() == read_rows(TYPED)
    assert twice["cbr_parcel"][0] == read_rows(CASES / "town.csv")[24]["parcel"]


def test_cells_that_span_lines_and_blocks_stay_whole(town):
    rows = [{"note": f'line {n}\r\n"two"\n', "address": "105 Juniper Ave"} for n in range(4000)]
    assert [row["note"] for row in corrected(write_rows("long.csv", rows))] == [row["note"] for row in rows]


def test_standard_input_and_output(town):
    piped = cbr("correct", "--input", "-", keys=TYPED.read_text()).stdout
    assert list(csv.DictReader(io.StringIO(piped))) == corrected()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_stays_a_frame(corrector, frame):
    found = corrector.correct_table(frame({"n": [7], "Street Address": ["105 Juniper"], "Postal Code": [45990.0]}))
    assert isinstance(found, frame)
    assert (found["n"][0], found["cbr_id"][0]) == (7, "A025")


def test_a_formula_stays_text_in_excel(town):
    write_rows("typed.csv", [{"address": "=SUM(A1)"}, {"address": "{=SUM(A1)}"}])
    cbr("correct", "--input", "typed.csv", "--output", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=SUM(A1)", "s"), ("{=SUM(A1)}", "s")]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "empty"),
        ("name,age\nBo,3\n", ["--schema", "address"], "No column holds the street"),
        ('number,street\n1,Elm\n2,"Oak\n', [], "row 3 has a quotation mark"),
        ("number,street\n1,Elm\n2,Oak\n3,Ash,St\n", [], "row 4 has 3 cells"),
        ("id,number,street\na,1,Elm\na,2,Elm\n", [], "used twice"),
        ("number,street\n1,Elm\n", ["--map", "stret=street"], "Did you mean 'street'"),
        ("number,street\n1,Elm\n", ["--schema", "absent.toml"], "Cannot read the schema"),
        ("day,n\n01/02/2024,1\n03/04/2024,2\n", ["--schema", "auto"], "--date-format"),
        ('size,n\n"1,234",1\n"2,345",2\n', ["--schema", "auto"], "--decimal"),
        ("size;n\n1.234;1\n2.345;2\n", ["--schema", "auto"], "1.234 or 1234"),
        (",".join(map("c{}".format, range(1001))) + "\n", [], "limit is 1,000"),
        ("address\n" + "x" * 3_000_000, [], "longer than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_list_names_its_cause(content, flags, message):
    Path("list.csv").write_text(content)
    assert message in refused("import", "list.csv", *flags)


def test_nothing_is_overwritten_by_accident(town):
    typed = write_rows("typed.csv", read_rows(TYPED))
    assert "would overwrite" in refused("correct", "--input", typed, "--output", f"./{typed}")
    assert "--replace" in refused("import", CASES / "town.csv")
    assert "No such file" in refused("correct", "--input", "absent.csv", "--output", typed)
    assert read_rows(typed) == read_rows(TYPED)


def test_a_late_fault_leaves_no_partial_output(town):
    Path("typed.csv").write_text("n,address\n" + "1,2 N Main St\n" * 200 + "1,2,3\n")
    assert "row 202" in refused("correct", "--input", "typed.csv", "--output", "out.csv", "--chunk-rows", 60)


@pytest.mark.parametrize("sign", "\N{MINUS SIGN}±€µ½éŁ“—°✓")
def test_one_odd_sign_in_a_short_file_stays_as_it_is(sign):
    Path("short.csv").write_text(f"address,lon\n1 N Main St,{sign}81.89\n", encoding="utf-8")
    assert read_table("short.csv")["lon"].to_list() == [f"{sign}81.89"]
