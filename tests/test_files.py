"""Users' files, as they are."""

import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from support import CASES, SHARED, TYPED, as_json, cbr, corrected, needs_shared, read_rows, refused, write_rows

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


NENA = {"Add_Number": 12, "St_PreDir": "North", "St_Name": "Elm", "St_PosTyp": "Street", "Longitude": -71.1}
OPEN = {"NUMBER": "12", "STREET": "N Elm St", "UNIT": "4", "CITY": "Ashby", "REGION": "", "POSTCODE": "2139", "ID": ""}
LAYOUTS = {
    "openaddresses": OPEN | {"HASH": "k"},
    "nad": NENA | {"Unit": "Apt 4", "Inc_Muni": "Ashby", "State": "MA", "Zip_Code": "2139.0", "UUID": "k"},
    "nena2": NENA | {"NGUID": "k", "State": "MA", "Post_Comm": "Ashby", "Post_Code": "02139", "Unit": "4"},
    "nena3": NENA
    | {"NGUID": "k", "A1": "MA", "A3": "Ashby", "Post_Code": "02139", "UnitPreTyp": "Apt", "UnitValue": 4},
    "lines": {"ID": "k", "Address Line 1": "12 N Elm St", "Address Line 2": "Apt 4", "CITY": "Ashby", "Zip": "02139"},
    "whole": {"id": "k", "address": "12 N Elm St Apt 4, Ashby, MA 02139"},
}


def assert_imports(path):
    cbr("import", path)
    found = as_json("correct", "12 North Elm Street #4, Ashby MA 02139")
    assert (found["status"], found["id"], found["fields"]["zip"]) == ("exact", "k", "02139")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_published_layouts(layout):
    assert_imports(write_rows("list.csv", [LAYOUTS[layout]]))


def test_geojson_lines():
    properties = {name.lower(): value for name, value in LAYOUTS["openaddresses"].items()}
    feature = {"type": "Feature", "properties": properties, "geometry": {"type": "Point", "coordinates": [1, 2]}}
    Path("list.geojson.gz").write_bytes(gzip.compress(json.dumps(feature).encode()))
    assert_imports("list.geojson.gz")


def test_overture():
    row = {"id": "k", "postcode": "02139", "street": "N Elm St", "number": "12", "unit": "4", "postal_city": None}
    pl.DataFrame([row | {"address_levels": [{"value": "MA"}, {"value": "Ashby"}]}]).write_parquet("list.parquet")
    assert_imports("list.parquet")


def test_census_rows_have_no_header():
    Path("list.csv").write_text("k,12 N Elm St Apt 4,Ashby,MA,02139\n")
    assert_imports("list.csv")


@needs_shared
def test_a_citys_own_file():
    assert as_json("import", SHARED / "addresses/baltimore/as_published.csv.gz")["columns"]["street"]


def test_columns_of_one_role_belong_together(town):
    row = {"Mailing Address": "12 N Main St", "Mailing Address 2": "Apt 4", "Mailing City": "Larkmoor", "City": "Rome"}
    (found,) = corrected(write_rows("typed.csv", [row]))
    assert (found["cbr_status"], found["cbr_id"]) == ("exact", "A009")


def test_two_possible_columns_need_a_choice(town):
    write_rows("typed.csv", [{"Address": "105 Juniper Ave", "Street Address": "2 N Main St"}])
    assert "'Address' and 'Street Address'" in refused("correct", "--input", "typed.csv", "--output", "out.csv")
    assert corrected("typed.csv", "--map", "address=Street Address")[0]["cbr_id"] == "A001"


def test_a_symbol_is_the_same_in_any_case_or_spacing():
    kinds = ["Old Town", "Café Row", "Harbour"]
    rows = [{"area": kinds[n % 3], "Rent": f"{1 + n % 3}\xa0{n:03}"} for n in range(12)]
    assert (
        "looks like a total"
        in cbr("import", write_rows("t.csv", [*rows, {"area": "Total"}]), "--target", "rent").stderr
    )
    assert [as_json("retrieve", f"area={text}")[0]["similarity"] for text in ("old\xa0town", "CAFE\u0301 ROW")] == [
        1,
        1,
    ]
    assert as_json("solve", "area=harbour")["value"] == pytest.approx(3006, abs=100)


@pytest.mark.parametrize("command", ["solve", "retrieve", "evaluate", "import"])
def test_a_general_tables_headers_match_in_any_case_or_spacing(command):
    rows = [{"floor_area": 10 * n, "rent": 100 * n} for n in range(1, 20)]
    cbr("import", write_rows("cases.csv", rows), "--target", "Rent")

    def run(check, *headers):
        write_rows("given.csv", [dict.fromkeys(headers, 50) | {"RENT": rent} for rent in range(500, 520)])
        if command == "import":
            return check("import", "given.csv", "--replace")
        return check(command, "--input", "given.csv")

    assert "'FLOOR AREA' and 'Floor Area' could both be 'floor_area'" in run(refused, "Floor Area", "FLOOR AREA")
    run(cbr, "Floor  Area")
    run(cbr, "floor_area", "FLOOR AREA 2")


def test_a_value_that_the_schema_names_is_read_in_any_case(jobs):
    plain = as_json("retrieve", "degree=master", "field=analytics")
    assert as_json("retrieve", "degree=Master", "field=ANALYTICS") == plain
    assert as_json("retrieve", "degree=n/a", "years=2") == as_json("retrieve", "years=2")
    assert "'mastre' is not one of school, bachelor, master" in refused("retrieve", "degree=mastre")


@pytest.mark.parametrize("command", ["solve", "retrieve", "evaluate"])
def test_a_point_that_may_group_thousands_is_not_read_as_a_fraction(flats, command):
    Path("grouped.csv").write_text("area;built;rent\n71;1.978 €;1090\n", encoding="utf-8")
    assert "'1.978' could be 1.978 or 1978" in refused(command, "--input", "grouped.csv")
    Path("fraction.csv").write_text("area;built;rent\n71.125;1978;1090\n")
    cbr(command, "--input", "fraction.csv")


def test_what_only_looks_alike_stays_apart():
    Path("power.csv").write_text("a b,a_b,unit\n1,10,mW\n1500,20,MW\n")
    Path("power.toml").write_text(
        '[fields]\n"a b" = {type="number"}\na_b = {type="number"}\nunit = {type="symbol", values=["mW", "MW"]}'
    )
    cbr("import", "power.csv", "--schema", "power.toml")
    assert as_json("retrieve", "unit=mw")[0]["similarity"] == 0
    Path("asked.csv").write_text("A_B,A B\n10,1.001\n")
    assert ",1,1.0," in cbr("retrieve", "--input", "asked.csv").stdout


@pytest.mark.parametrize("weights", ["learned", "stretched"])
def test_two_solved_cases_are_too_few_to_learn_from(weights):
    Path("few.csv").write_text("size,kind\n1,a\n2,b\n3,\n")
    cbr("import", "few.csv", "--target", "kind")
    assert as_json("learn", "--weights", weights)["weights"] == {"size": 1}


def test_decimal_commas_and_other_dates():
    Path("table.csv").write_text("size;day\n1,5;31.01.2024\n1.200,25;02.03.2024\n")
    cbr("import", "table.csv", "--schema", "auto")
    assert as_json("retrieve", "size=1200.25")[0]["case"] == {"id": "2", "size": 1200.25, "day": "2024-03-02"}


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "empty"),
        ("name,age\nBo,3\n", [], "No column holds the street"),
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
