"""The columns of lists and of typed files."""

import gzip
import json
from pathlib import Path

import polars as pl
import pytest
from support import SHARED, as_json, cbr, corrected, needs_shared, write_rows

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


def test_of_two_possible_columns_one_is_taken_and_named(town):
    write_rows("typed.csv", [{"Address": "105 Juniper Ave", "Street Address": "2 N Main St"}])
    assert "'Address' and 'Street Address', 'Address' was taken" in cbr("correct", "--input", "typed.csv").stderr
    assert corrected("typed.csv", "--map", "address=Street Address")[0]["cbr_id"] == "A001"


def nad(*rows):
    names = "AddNum_Pre Add_Number AddNum_Suf AddNo_Full St_PreMod St_PreDir Building Unit Room SubAddress".split()
    usual = dict.fromkeys(names, "") | {"Add_Number": 12, "St_Name": "Elm", "St_PosTyp": "Street", "State": "MA"}
    usual |= {"Post_City": "Not stated", "Inc_Muni": "Ashby"}
    return write_rows("list.csv", [usual | row | {"UUID": f"k{at}"} for at, row in enumerate(rows)])


@pytest.mark.parametrize(
    ("row", "line"),
    [
        ({}, "12 Elm Street"),
        ({"AddNum_Pre": "75", "Add_Number": 6214}, "75-6214 Elm Street"),
        ({"AddNum_Pre": "75-", "Add_Number": 6214}, "75-6214 Elm Street"),
        ({"AddNum_Pre": "N89W", "Add_Number": 16758}, "N89W16758 Elm Street"),
        ({"AddNum_Pre": "194", "Add_Number": 3, "AddNo_Full": "194-03"}, "194-03 Elm Street"),
        ({"AddNum_Pre": "194", "Add_Number": 3, "AddNum_Suf": "B", "AddNum_Cmp": "194-03B"}, "194-03B Elm Street"),
        ({"Add_Number": "", "AddNo_Full": "14"}, "14 Elm Street"),
        ({"St_PreMod": "Old", "St_PreDir": "North"}, "12 Old North Elm Street"),
    ],
)
def test_the_parts_of_the_national_address_database(row, line):
    if "AddNum_Cmp" in row:
        write_rows("list.csv", [row | {"St_Name": "Elm", "St_PosTyp": "Street", "A3": "Ashby", "A1": "MA"}])
    cbr("import", "list.csv" if "AddNum_Cmp" in row else nad(row))
    found = as_json("correct", f"{line}, Ashby")
    assert (found["status"], found["address"]) == ("exact", f"{line}, Ashby, MA")
    assert corrected("list.csv")[0]["cbr_status"] == "exact"


@pytest.mark.parametrize(
    ("rows", "second", "absent"),
    [
        ([{"Room": "101"}, {"Room": "102"}], "Room 102", "Room 103"),
        ([{"SubAddress": "Apt 1"}, {"SubAddress": "Apt 2"}], "Apt 2", "Apt 3"),
        ([{"Unit": "Ste 4", "Room": "1"}, {"Unit": "Ste 4", "Room": "2"}], "Ste 4 Rm 2", "Ste 4 Rm 3"),
        ([{"UnitValue": "1"}, {"Unit": "Apt 2"}], "Apt 2", "Apt 3"),
        ([{"Structure": "A", "Unit": "1"}, {"Structure": "Building B", "Unit": "1"}], "Bldg B Apt 1", "Bldg C Apt 1"),
    ],
)
def test_every_part_of_a_unit_counts(rows, second, absent):
    cbr("import", nad(*rows))
    found, other = (as_json("correct", f"12 Elm St {unit}") for unit in (second, absent))
    assert (found["status"], found["id"]) == ("exact", "k1")
    assert other["status"] not in ("exact", "corrected")


def test_a_features_own_id():
    properties = {name: value for name, value in LAYOUTS["whole"].items() if name != "id"}
    Path("list.geojsonl").write_text(json.dumps({"type": "Feature", "id": "k", "properties": properties}))
    assert_imports("list.geojsonl")
