"""GIS files, in and out."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely
from support import as_json, cbr, refused, write_rows

from cbr import errors
from cbr.files import Source, read_table

STATE_PLANE = "EPSG:2249"
X, Y = pyproj.Transformer.from_crs(4326, STATE_PLANE, always_xy=True).transform(-71.1, 42.37)
DRIVERS = {"gpkg": "GPKG", "shp": "ESRI Shapefile", "gdb": "OpenFileGDB", "geojson": "GeoJSON"}


def layer(path, shape, crs=STATE_PLANE, **more):
    fields = more.pop("fields", {"Add_Number": np.array([12], np.int32), "St_Name": np.array(["Peña St"], object)})
    shapes, driver = np.array([shapely.to_wkb(shape)], object), DRIVERS[path.rpartition(".")[2]]
    pyogrio.raw.write(
        path, shapes, list(fields.values()), list(fields), driver=driver, crs=crs, geometry_type=shape.geom_type, **more
    )
    return path


def zipped(folder):
    return shutil.make_archive("list", "zip", ".", folder)


def assert_placed(text="12 Peña St", located="point"):
    found = as_json("correct", text)
    assert (found["located"], found["lon"], found["lat"]) == (
        located,
        pytest.approx(-71.1, abs=1e-4),
        pytest.approx(42.37, abs=1e-4),
    )


@pytest.mark.parametrize("kind", [*DRIVERS, "shp.zip", "gdb.zip"])
def test_a_list_in_any_format_and_coordinate_system(kind):
    Path("gis").mkdir()
    path = layer(f"gis/list.{kind.removesuffix('.zip')}", shapely.Point(X, Y))
    cbr("import", zipped("gis") if kind.endswith("zip") else path)
    assert_placed()


def test_the_layer_is_chosen_by_its_geometry():
    ranges = {"FULLNAME": "Elm St", "LFROMHN": "1", "LTOHN": "9"}
    road = shapely.LineString([(X - 100, Y - 26), (X + 100, Y - 26)])
    layer(
        "county.gpkg", road, layer="roads", fields={name: np.array([value], object) for name, value in ranges.items()}
    )
    layer("county.gpkg", shapely.Point(X, Y), layer="doors")
    layer("county.gpkg", shapely.Point(X, Y).buffer(30), layer="parcels")
    assert "Read the layer 'doors'. Not read:" in cbr("import", "county.gpkg").stderr
    cbr("import", "county.gpkg", "--streets")
    assert_placed("5 Elm St", "range")
    cbr("import", "county.gpkg", "--layer", "parcels", "--replace")
    assert_placed()


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_a_shapefile_that_lacks_a_part():
    layer("list.shp", shapely.Point(X, Y), None)
    assert "names no coordinate system" in refused("import", "list.shp")
    assert "is not known" in refused("import", "list.shp", "--crs", "Mars")
    cbr("import", "list.shp", "--crs", STATE_PLANE)
    assert_placed()
    Path("list.dbf").unlink()
    assert ".dbf" in refused("import", "list.shp", "--replace")


@pytest.mark.parametrize(
    ("name", "cause"), [("a.gpkg", "damaged"), ("a.zip", "holds no shapefile"), ("a.geojson", "cut off")]
)
def test_damaged_files(name, cause):
    Path(name).write_text('{"type": "FeatureCollection", "features": [')
    if name.endswith("zip"):
        zipfile.ZipFile(name, "w").close()
    assert cause in refused("import", name)


@pytest.mark.parametrize("output", ["out.geojson", "out.geojsonl", "out.gpkg"])
def test_results_are_features(output):
    cbr("import", layer("list.gpkg", shapely.Point(X, Y)))
    write_rows("typed.csv", [{"fid": "007", "address": "12 Peña St"}, {"fid": "008", "address": "PO Box 4"}])
    cbr("correct", "--input", "typed.csv", "--output", output, "--chunk-rows", 1)
    about, _, shapes, fields = pyogrio.raw.read(output)
    columns = dict(zip(about["fields"], fields, strict=True))
    assert (about["crs"], list(columns["fid"]), list(columns["cbr_confidence"].round())) == (
        "EPSG:4326",
        ["007", "008"],
        [1, 0],
    )
    assert (shapely.from_wkb(shapes[0]).x, shapes[1]) == (pytest.approx(-71.1), None)
    cbr("correct", "--input", output, "--output", "again.jsonl")
    again = json.loads(Path("again.jsonl").read_text().splitlines()[0])
    assert ([name for name in again if not name.startswith("cbr_")], again["cbr_status"]) == (
        ["fid", "address"],
        "exact",
    )


def test_without_the_extra_it_says_what_to_install(town, monkeypatch):
    layer("list.gpkg", shapely.Point(X, Y))
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    assert '".[geo]"' in refused("import", "list.gpkg", "--db", "other.db")


def test_large_integers_stay_exact_beside_a_gap():
    codes = np.array([2**53 + 1, 0, -(2**62) - 1])
    pyogrio.raw.write("t.gpkg", None, [codes], ['the "code"'], field_mask=[codes == 0])
    assert read_table("t.gpkg")['the "code"'].to_list() == [2**53 + 1, None, -(2**62) - 1]


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(
    ("written", "named", "has_cpg", "street"),
    [
        ("UTF-8", None, False, "Peña St"),
        ("ISO-8859-1", None, False, "Peña St"),
        ("CP1251", None, True, "Мира"),
        ("CP1251", "cp1251", False, "Мира"),
    ],
)
def test_the_encoding_of_a_shapefile(written, named, has_cpg, street, is_zipped):
    Path("gis").mkdir()
    path = layer("gis/list.shp", shapely.Point(X, Y), encoding=written, fields={street[:4]: np.array([street], object)})
    if not has_cpg:
        Path("gis/list.cpg").unlink()
    table = read_table(Source(Path(zipped("gis") if is_zipped else path), encoding=named))
    assert table[street[:4]].to_list() == [street]


def test_blank_coordinates_do_not_hide_the_geometry():
    point = {"type": "Point", "coordinates": [-71.1, 42.37]}
    feature = {"type": "Feature", "properties": {"lat": None, "lon": None}, "geometry": point}
    Path("t.geojsonl").write_text(json.dumps(feature))
    assert read_table("t.geojsonl").select("lon", "lat").rows() == [(-71.1, 42.37)]


@pytest.mark.parametrize(
    ("source", "output", "crs"),
    [("shp", "gpkg", STATE_PLANE), ("gpkg", "geojson", 4326), ("geojson", "gpkg", 4326), ("geojson", "json", 4326)],
)
def test_keeping_the_layout_keeps_the_geometry(town, source, output, crs):
    parcel = shapely.box(X, Y, X + 90, Y + 60)
    typed = layer(f"typed.{source}", parcel, fields={"address": np.array(["105 Juniper Ave"], object)})
    cbr("correct", "--input", typed, "--output", f"out.{output}", "--keep-layout")
    about, _, shapes, fields = pyogrio.raw.read(f"out.{output}")
    transformer = pyproj.Transformer.from_crs(STATE_PLANE, crs, always_xy=True)
    expected = shapely.transform(parcel, transformer.transform, interleaved=False)
    assert shapely.from_wkb(shapes[0]).normalize().equals_exact(expected.normalize(), 1e-7)
    assert pyproj.CRS(about["crs"]) == pyproj.CRS(crs)
    assert fields[list(about["fields"]).index("cbr_id")] == ["A025"]
    assert "cannot keep the geometry" in refused("correct", "--input", typed, "--output", "out.csv", "--keep-layout")


def test_a_geopackage_keeps_its_other_layers(town):
    layer("project.gpkg", shapely.Point(X, Y), layer="doors")
    doors = read_table("project.gpkg")
    write_rows("typed.csv", [{"address": "105 Juniper Ave"}, {"address": "2 N Main St"}])
    for _ in range(2):
        cbr("correct", "--input", "typed.csv", "--output", "project.gpkg", "--chunk-rows", 1)
    assert read_table("project.gpkg").equals(doors)
    assert read_table(Source(Path("project.gpkg"), sheet="results"))["cbr_id"].to_list() == ["A025", "A001"]

    before = Path("project.gpkg").read_bytes()
    Path("broken.csv").write_text("n,address\n" + "1,2 N Main St\n" * 100 + "1,2,3\n")
    assert "row 102" in refused("correct", "--input", "broken.csv", "--output", "project.gpkg", "--chunk-rows", 30)
    assert Path("project.gpkg").read_bytes() == before


def test_a_geopackage_that_would_lose_something_is_refused(town):
    write_rows("typed.csv", [{"address": "105 Juniper Ave"}])
    layer("election.gpkg", shapely.Point(X, Y), layer="Results")
    assert "did not write" in refused("correct", "--input", "typed.csv", "--output", "election.gpkg")
    layer("open.gpkg", shapely.Point(X, Y))
    # A lock on a file holds only against other processes.
    script = "import sqlite3; held = sqlite3.connect('open.gpkg'); "
    script += "held.executescript('PRAGMA journal_mode = WAL; CREATE TABLE notes (text)'); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as editor:
        editor.stdout.readline()
        assert "open in another program" in refused("correct", "--input", "typed.csv", "--output", "open.gpkg")


def test_a_parcels_point_lies_inside_it():
    ring = [[0, 0], [9, 0], [9, 1], [1, 1], [1, 9], [0, 9], [0, 0]]
    parcel = {"type": "Polygon", "coordinates": [[[x / 1e4 - 71, y / 1e4 + 42] for x, y in ring]]}
    Path("t.geojsonl").write_text(
        json.dumps({"type": "Feature", "properties": {"Lat": "", "LON": ""}, "geometry": parcel})
    )
    point = map(float, read_table("t.geojsonl").select("LON", "Lat").row(0))
    assert shapely.contains_xy(shapely.geometry.shape(parcel), *point)
