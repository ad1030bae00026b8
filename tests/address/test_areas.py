"""Wards and other areas, and the coordinates that a typed file has of its own."""

import json
import random
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pyogrio
import pytest
import shapely
from support import as_json, cbr, corrected, decide, read_rows, refused, write_rows
from test_places import GRID, degrees, doors, streets

from cbr.address import Corrector
from cbr.files import read_table


def area(west, south, east, north, **fields):
    geometry = shapely.geometry.mapping(shapely.box(*degrees(west, south), *degrees(east, north)))
    return {"type": "Feature", "properties": fields, "geometry": geometry}


def layer(name, *areas):
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": areas}))
    return name


def typed(*texts):
    return write_rows("typed.csv", [{"address": text} for text in texts])


PRECINCTS = [
    area(-50, -50, 100, 300, ward=1, precinct="1-A"),
    area(100, -50, 200, 300, ward=1, precinct="1-B"),
    area(200, -50, 400, 300, ward=2, precinct="2-A"),
]


@pytest.fixture
def wards():
    rows = doors(*((number, (10 * number, 5)) for number in (1, 3, 7, 13, 19, 21, 45)), parcel="P")
    cbr("import", write_rows("list.csv", rows))
    return cbr("import", layer("Precincts.geojson", *PRECINCTS), "--areas")


def kept(*texts, field="ward"):
    return [row[f"cbr_{field}"] for row in corrected(typed(*texts), "--keep", field)]


def test_a_located_row_gets_its_area(wards):
    assert "About 86%" in wards.stderr and "ward, precinct" in wards.stdout
    source = typed("19 Ash St", "21 Ash St", "5 Ash St", "11 Ash St", "45 Ash St", "PO Box 1")
    rows = corrected(source, "--keep", "WARD", "--keep", "precinct", "--chunk-rows", 2)
    assert [(row["cbr_ward"], row["cbr_precinct"]) for row in rows] == [
        ("1", "1-B"),
        ("2", "2-A"),
        ("1", "1-A"),
        ("1", ""),
        ("", ""),
        ("", ""),
    ]
    assert rows[0]["cbr_message"] == "" and "cbr_margin" not in rows[0] and "cbr_distance" not in rows[0]
    assert rows[3]["cbr_message"].endswith("In precincts it lies too near a border to tell.")
    assert rows[4]["cbr_message"] == "In precincts it lies outside every area."


def test_a_corner_on_a_border_has_no_area():
    cbr("import", layer("precincts.geojson", *PRECINCTS), "--areas")
    streets(*GRID)
    assert kept("Main & Elm", "Main & Broadway", field="precinct") == ["", "1-A"]
    cbr("import", write_rows("list.csv", doors((1, (300, 5)))))
    assert kept("1 Ash St", "Main & Elm") == ["2", "1"]


def test_areas_equal_a_plain_search():
    chance = random.Random(0)
    corners = [(chance.uniform(0, 900), chance.uniform(0, 900)) for _ in range(12)]
    areas = [area(x, y, x + 200, y + 200, zone=number % 5) for number, (x, y) in enumerate(corners)]
    places = [(chance.uniform(0, 1000), chance.uniform(0, 1000)) for _ in range(300)]
    cbr("import", write_rows("list.csv", doors(*enumerate(places, 1))))
    cbr("import", layer("zones.geojson", *areas), "--areas")
    expected = []
    for x, y in places:
        zones = {n % 5 for n, (west, south) in enumerate(corners) if 0 < x - west < 200 and 0 < y - south < 200}
        expected.append(str(zones.pop()) if len(zones) == 1 else "")
    assert kept(*(f"{number} Ash St" for number in range(1, 301)), field="zone") == expected


def test_several_layers(wards):
    cbr("import", layer("schools.geojson", area(0, 0, 999, 99, ward="East", status="open")), "--areas")
    assert "precincts.ward or schools.ward" in refused("correct", "-i", typed("1 Ash St"), "--keep", "ward")
    (row,) = corrected("typed.csv", "--keep", "all")
    names = ["status", "schools_status", "precincts_ward", "schools_ward", "precinct", "parcel"]
    assert [row[f"cbr_{name}"] for name in names] == ["exact", "open", "1", "East", "1-A", "P"]
    with Corrector.open("cases.db") as corrector:
        table = corrector.correct_table(pl.DataFrame({"address": ["1 Ash St"]}), keep=["schools.ward"])
    assert table["cbr_ward"].to_list() == ["East"]


def test_areas_are_an_action_outlive_editions_and_are_exported(wards):
    layer("Precincts.geojson", area(0, 0, 50, 50, ward=9))
    assert "--replace" in refused("import", "Precincts.geojson", "--areas")
    cbr("import", "Precincts.geojson", "--areas", "--replace")
    assert kept("1 Ash St") == ["9"]
    cbr("undo")
    cbr("import", "list.csv", "--replace")
    assert kept("1 Ash St", "21 Ash St") == ["1", "2"]
    before = as_json("info")["areas"]
    cbr("export", "out")
    Path("cases.db").unlink()
    cbr("import", "out/cases.csv")
    cbr("import", "out/precincts.areas.geojson", "--areas")
    assert as_json("info")["areas"] == before and kept("1 Ash St", "21 Ash St") == ["1", "2"]


@pytest.mark.parametrize("name", ["zones.shp", "zones.gpkg", "zones.csv", "zones.parquet"])
def test_areas_in_any_format_and_coordinate_system(wards, name):
    import pyproj

    to_utm = pyproj.Transformer.from_crs(4326, 32618, always_xy=True).transform
    shape = shapely.transform(shapely.geometry.shape(PRECINCTS[0]["geometry"]), to_utm, interleaved=False)
    flags = []
    if name.endswith(("shp", "gpkg")):
        fields = [np.array(["North"], object)]
        pyogrio.raw.write(name, np.array([shape.wkb]), fields, ["zone"], crs="EPSG:32618", geometry_type="Polygon")
    else:
        table = pl.DataFrame({"zone": ["North"], "geometry": [shape.wkt if name.endswith("csv") else shape.wkb]})
        (table.write_csv if name.endswith("csv") else table.write_parquet)(name)
        assert "--crs" in refused("import", name, "--areas")
        flags = ["--crs", "EPSG:32618"]
    cbr("import", name, "--areas", *flags)
    assert kept("1 Ash St", "21 Ash St", field="zone") == ["North", ""]


def test_files_that_hold_no_areas(wards, originals):
    assert "geometry is linestring" in refused("import", layer("lines.geojson", *GRID), "--areas")
    assert "has no areas" in refused("import", "list.csv", "--areas")
    assert "base of addresses" in refused("import", "Precincts.geojson", "--areas", "--db", originals / "flats.db")
    said = cbr("import", layer("far.geojson", area(9000, 0, 9100, 50), GRID[0]), "--areas").stderr
    assert "left out: 1, such as row 2" in said and "None of the base's places" in said


def test_the_report_counts_rows_by_area_and_draws_them_first(wards):
    cbr("import", layer("odd.geojson", area(0, 0, 999, 99, name="<b>East")), "--areas")
    summary = as_json(
        "correct",
        "-i",
        typed("1 Ash St", "3 Ash St", "45 Ash St"),
        "-o",
        "out.csv",
        "--keep",
        "ward",
        "--report",
        "r.html",
    )
    assert summary["areas"]["precincts.ward"] == {"1": 2, "(outside every area)": 1}
    page = Path("r.html").read_text()
    assert page.index("<svg") < page.index("<table") and "&lt;b&gt;East" in page and "<b>" not in page


def test_results_as_a_zipped_shapefile(wards):
    rows = [{"address": "1 Ash St", "a long header": "Peña"}, {"address": "5 Ash St", "a long heading": "007"}]
    cbr("correct", "-i", write_rows("typed.csv", rows), "-o", "out.zip", "--keep", "ward", "--chunk-rows", 1)
    table = read_table("out.zip")
    assert table.select("a long hea", "a long he2", "cbr_ward").rows() == [("Peña", None, "1"), (None, "007", "1")]
    assert shapely.from_wkb(pyogrio.raw.read("out.zip")[2][0]).coords[0] == degrees(10, 5)
    assert "cbr_suggested_id" in table.columns and b"a long heading" in zipfile.ZipFile("out.zip").read("columns.csv")
    write_rows("typed.csv", [{"address": "1 Ash St", "remark": "x" * 300}])
    assert "'remark' has more" in refused("correct", "-i", "typed.csv", "-o", "long.zip")


@pytest.fixture
def twin_streets():
    north = doors(*((number, (10 * number, 0)) for number in range(1, 30)), street="N Main St")
    south = doors(*((number, (10 * number, -2000)) for number in range(1, 30)), street="S Main St")
    cbr("import", write_rows("list.csv", north + south))


def with_points(rows, *flags, error=5, names=("Longitude", "Latitude")):
    """Correct some rows with their places, after exact rows whose places are off by so many metres."""
    exact = [(f"{number} N Main St", (10 * number, error)) for number in range(10, 20)]
    table = [
        {"address": text} | dict(zip(names, degrees(*place) if place else ("", ""), strict=True))
        for text, place in [*exact, *rows]
    ]
    return corrected(write_rows("typed.csv", table), *flags)[len(exact) :]


ROWS = [
    ("1 N Mian St", (10, 20)),
    ("2 N Mian St", (20, -2000)),
    ("2 N Mian St", None),
    ("3 N Main St", (30, 3000)),
    ("4 Main St", (40, -1990)),
    ("4 Main St", (40, 10)),
    ("4 Main St", (40, -1000)),
]


@pytest.mark.parametrize("names", [("Longitude", "Latitude"), ("lat", "lon"), ("X", "Y")])
def test_her_point_holds_back_a_repair_and_settles_a_tie(twin_streets, names):
    rows = with_points(ROWS, "--report", "r.html", names=names)
    assert [(row["cbr_status"], row["cbr_id"], row["cbr_distance"]) for row in rows] == [
        ("corrected", "1 N Main St", "20"),
        ("review", "", "2000"),
        ("corrected", "2 N Main St", ""),
        ("exact", "3 N Main St", "3000"),
        ("corrected", "4 S Main St", "10"),
        ("corrected", "4 N Main St", "10"),
        ("ambiguous", "", ""),
    ]
    assert rows[1]["cbr_reason"] == "far_from_point" and "2 S Main St" in rows[1]["cbr_alternatives"]
    assert "3 N Main St" in Path("r.html").read_text().partition("farthest")[2].partition("</tr>\n<tr>")[2][:120]


@pytest.mark.parametrize("negative", ["\N{MINUS SIGN}{}", "({})", "{}-"])
def test_a_longitude_is_read_as_a_spreadsheet_writes_it(twin_streets, negative):
    lon, lat = degrees(10, 20)
    typed = write_rows("typed.csv", [{"address": "1 N Main St", "lat": lat, "lon": negative.format(-lon)}])
    assert corrected(typed)[0]["cbr_distance"] == "20"


@pytest.mark.parametrize(("error", "flags"), [(1500, []), (90_000, []), (5, ["--map", "lat="])])
def test_rough_or_unwanted_coordinates_change_no_answer(twin_streets, error, flags):
    statuses = [row["cbr_status"] for row in with_points(ROWS, *flags, error=error)]
    assert statuses == ["corrected"] * 3 + ["exact"] + ["ambiguous"] * 3


def test_a_decision_outranks_her_point(twin_streets):
    decide({"2 N Mian St": "2 N Main St", "4 Main St": "4 N Main St"})
    rows = with_points(ROWS)
    assert [rows[1]["cbr_id"], rows[4]["cbr_id"]] == ["2 N Main St", "4 N Main St"]


def test_her_point_never_lifts_a_veto(twin_streets):
    rows = with_points([("4 E Main St", (40, 0)), ("4 Main St, Rome, NY", (40, 0)), ("31 N Main St", (290, 0))])
    assert [row["cbr_id"] for row in rows] == [""] * 3


def test_a_review_goes_by_her_points_and_stores_none(twin_streets):
    with_points(ROWS[:2], "--workers", 2, "--chunk-rows", 3)
    assert "far from the row's own" in cbr("review", "-i", "results.csv", "-o", "after.csv", keys="1").stdout
    assert read_rows("after.csv")[-1]["cbr_id"] == "2 N Main St"
    assert [decision["input"] for decision in as_json("history")["decisions"]] == ["2 N Mian St"]
