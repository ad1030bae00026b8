"""Locating rows: by a list's points, between them, and by street centrelines."""

import json
import math
import random
import re
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import CASES, SHARED, as_json, cbr, corrected, decide, needs_shared, read_rows, refused, write_rows

from cbr.address import Corrector
from cbr.cycle import acceptance

METRES = 111_200


def degrees(x, y):
    return round(-72 + x / METRES / math.cos(math.radians(42)), 8), round(42 + y / METRES, 8)


def metres(row):
    """A located row's place on the tests' own grid."""
    lon, lat = (float(row[f"cbr_{name}"]) for name in ("lon", "lat"))
    return round((lon + 72) * METRES * math.cos(math.radians(42))), round((lat - 42) * METRES)


def line(name, points, left=(None, None), right=(None, None), **more):
    properties = {"FULLNAME": name} | dict(zip(("LFROMHN", "LTOHN", "RFROMHN", "RTOHN"), (*left, *right), strict=True))
    geometry = {"type": "LineString", "coordinates": [degrees(*point) for point in points]}
    return {"type": "Feature", "properties": properties | more, "geometry": geometry}


def streets(*lines, flags=()):
    Path("streets.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": lines}, indent=1))
    return cbr("import", "streets.geojson", "--streets", *flags)


def answers(*texts):
    return corrected(write_rows("typed.csv", [{"address": text} for text in texts]))


def places(*texts):
    return [(row["cbr_located"], metres(row)) if row["cbr_located"] else None for row in answers(*texts)]


GRID = [
    line("Main St", [(0, 0), (100, 0)], (1, 19), (2, 20)),
    # Drawn against its numbers, with the even side on the left.
    line("Main St", [(200, 0), (100, 0)], (120, 102), (119, 101)),
    line("Elm St", [(100, 0), (100, 200)], (1, 99), (2, 100)),
    line("Elm Ct", [(500, 500), (500, 600)]),
    line("Lewis and Clark Rd", [(200, -100), (200, 0)]),
    line("5th Ave", [(0, 200), (100, 200)]),
    line("Broadway", [(0, -50), (0, 0)]),
    line("Marlow St", [(900, 900), (900, 950)]),
    line("Barlow St", [(50, 2), (50, 60)]),
    line("Loop Rd", [(100, 20), (300, 100), (100, 190)]),
    line("Oak St", [(2000, 0), (2100, 0)], (1, 9), (2, 10), ZIPL="06001", ZIPR="06001"),
    line("Oak St", [(5000, 0), (5100, 0)], (1, 9), (2, 10), ZIPL="06002", ZIPR="06002"),
]


def test_corners():
    streets(*GRID)
    forms = ["Main St & Elm St", "ELM ST/MAIN ST", "Main at Elm", "corner of Mian Street and Elm", "Main & Elm Sts"]
    forms += ["Main St @ Elm Ct, Ashby, CT", "Main St. & Elm St. Ashby CT 06010"]
    assert places(*forms) == [("corner", (100, 0))] * len(forms)
    others = places("Lewis and Clark Rd and Main St", "Fifth Avenue & Elm St", "Main St & Broadway Ashby, CT")
    assert places("Barlow St & Main St") == [("corner", (50, 2))]
    assert others == [("corner", (200, 0)), ("corner", (100, 200)), ("corner", (0, 0))]
    (row,) = answers("mian & elm")
    assert [row[f"cbr_{n}"] for n in ("status", "reason", "address", "id")] == [
        "not_street",
        "corner",
        "Main St & Elm St",
        "",
    ]


def test_corners_with_no_point():
    streets(*GRID)
    rows = answers(
        "5th Ave & Main St", "Loop Rd & Elm St", "Marlow St & Main St", "Main St & Nowhere Rd", "Main St & Main St"
    )
    assert [(row["cbr_reason"], row["cbr_lat"]) for row in rows] == [("corner", "")] * 5
    assert ("do not meet" in rows[0]["cbr_message"], "several places" in rows[1]["cbr_message"]) == (True, True)


def test_lines_that_cross_meet_unless_the_file_splits_them_at_corners():
    crossing = [line("High St", [(0, 0), (900, 0)]), line("Low Rd", [(450, -70), (450, 70)])]
    streets(*crossing)
    assert places("High St & Low Rd") == [("corner", (450, 0))]
    rows = [line(f"{n}th St", [(x, 500 + n * 50), (x + 50, 500 + n * 50)]) for n in range(4, 9) for x in (0, 50, 100)]
    columns = [
        line(f"{name} St", [(x, y), (x, y + 50)])
        for name, x in (("Ash", 50), ("Fir", 100))
        for y in range(700, 900, 50)
    ]
    streets(*crossing, *rows, *columns, flags=["--replace"])
    assert places("High St & Low Rd", "Ash St & 5th St") == [None, ("corner", (50, 750))]


def test_numbers_in_ranges():
    streets(*GRID)
    found = places("1 Main St", "20 Main St Apt 2", "119 Mian St", "102 Main St", "5 Oak St 06002")
    assert found == [("range", point) for point in ((5, 8), (95, -8), (195, 8), (105, -8), (5050, 8))]
    rows = answers("61 Main St", "5 Oak St", "5 Nowhere Rd", "1 Main St")
    assert [row["cbr_located"] for row in rows] == ["", "", "", "range"]
    assert [row["cbr_status"] for row in rows] == ["unknown_number", "unknown_number", "no_match", "unknown_number"]
    assert (rows[3]["cbr_address"], rows[3]["cbr_id"], rows[3]["cbr_number"]) == ("1 Main St", "", "1")


def test_a_typed_zip_is_not_overruled():
    streets(*GRID, line("Ash St", [(5000, 0), (5000, 90)], (1, 9), ZIPL="06002", ZIPR="06002"))
    assert places("3 Ash St 06001", "Oak St & Ash St 06001", "0 BLK Ash St 06001") == [None] * 3
    assert all(places("3 Ash St 06002", "Oak St & Ash St 06002", "0 BLK Ash St 06002"))


def test_a_listed_town_is_not_placed_in_another_zip():
    cbr("import", write_rows("list.csv", [{"address": "1 Oak St", "city": "Ashby", "zip": "06001"}]))
    streets(*GRID, line("Ash St", [(5000, 0), (5000, 90)], (1, 9), ZIPL="06002", ZIPR="06002"))
    assert places("3 Ash St, Ashby", "3 Ash St", "3 Oak St, Ashby") == [
        None,
        ("range", (4992, 27)),
        ("range", (2030, 8)),
    ]


def test_numbers_with_a_prefix_lie_on_lines_of_their_own():
    rows = [("N100", 0), ("N198", 98), ("S120", 900), ("S180", 960), ("12-02", 2000), ("12-10", 2008), ("12-98", 2096)]
    cbr(
        "import",
        write_rows(
            "list.csv",
            [
                {"number": n, "street": "Grid Rd"} | dict(zip(("lon", "lat"), degrees(x, 0), strict=True))
                for n, x in rows
            ],
        ),
    )
    assert places("N150 Grid Rd", "12-50 Grid Rd", "W150 Grid Rd") == [
        ("interpolated", (50, 0)),
        ("interpolated", (2048, 0)),
        None,
    ]
    streets(
        GRID[0],
        line("Wisc Rd", [(0, 500), (100, 500)], ("N100", "N198")),
        line("Queens Rd", [(0, 900), (100, 900)], ("12-00", "12-98")),
    )
    found = places("N150 Wisc Rd", "S150 Wisc Rd", "12-50 Queens Rd", "1-3 Main St")
    assert found == [("range", (51, 508)), None, ("range", (51, 908)), ("range", (5, 8))]


def test_a_corner_that_every_reading_puts_in_one_place():
    streets(*GRID[:2], line("N Pine St", [(100, 0), (100, 90)]), line("S Pine St", [(100, 0), (100, -90)]))
    assert places("Main St & Pine St") == [("corner", (100, 0))]


def test_blocks():
    streets(*GRID)
    assert places("100 BLK of Main St", "100 Block Main", "1XX MAIN ST", "UNIT BLOCK MAIN ST", "700 BLK Main St") == [
        *[("block", (150, 0))] * 3,
        ("block", (50, 0)),
        None,
    ]
    assert answers("100 block of mian street")[0]["cbr_address"] == "100 BLK Main St"


def test_the_layout_of_nena():
    properties = {
        "St_PreDir": "North",
        "St_Name": "Elm",
        "St_PosTyp": "Street",
        "PostComm_L": "Ashby",
        "PostComm_R": "Burke",
    }
    properties |= {"FromAddr_L": 1, "ToAddr_L": 10, "Parity_L": "B", "FromAddr_R": 0, "ToAddr_R": 0, "Parity_R": "Z"}
    streets(line("", [(0, 0), (100, 0)]) | {"properties": properties})
    assert places("2 N Elm St, Ashby", "2 N Elm St, Burke", "2 N Elm St, Rome") == [("range", (15, 8)), None, None]


def listed(*flags):
    doors = [(1, "", 0, 10), (9, "", 80, 10), (4, "", 30, -10), (11, "A", 90, 10), (11, "B", 90, 10), (99, "", 900, 10)]
    rows = [
        {"id": f"{n}{unit}", "number": n, "street": "Main St", "unit": unit, "city": "Ashby"}
        | dict(zip(("Longitude", "Latitude"), degrees(x, y), strict=True))
        for n, unit, x, y in doors
    ]
    return cbr(
        "import",
        write_rows("list.csv", [*rows, {"id": "e", "number": 50, "street": "Elm St", "city": "Ashby"}]),
        *flags,
    )


def test_a_lists_own_points():
    assert "no sound coordinates: 1, such as row 8" in listed().stderr
    sure = places("9 Mian St", "11 Main St", "11 Main St Apt Z", "3 Main St", "0 BLK Main St")
    assert sure == [("point", (80, 10)), *[("point", (90, 10))] * 2, ("interpolated", (20, 10)), None]
    assert places("9 Main St, Rome", "51 Main St", "6 Main St", "101 Main St", "50 Elm St") == [None] * 5
    (row,) = answers("3 Main St")
    assert (row["cbr_status"], row["cbr_message"][-30:]) == ("unknown_number", " It is placed between 1 and 9.")
    with Corrector.open("cases.db") as corrector:
        assert ((found := corrector.correct("4 Main St")).lon, found.lat) == degrees(30, -10)


def test_a_block_of_listed_points():
    rows = read_rows(CASES / "town.csv")
    cbr("import", write_rows("list.csv", [a | b for a, b in zip(rows, read_rows(CASES / "points.csv"), strict=True)]))
    block, door = answers("200 block of W 3rd St", "208 W 3rd St")
    assert block["cbr_located"] == "block" and math.dist(metres(block), metres(door)) < 10


def test_centrelines_beside_a_list():
    listed()
    streets(*GRID)
    found = places("4 Main St", "50 Elm St", "6 Main St", "3 Oak St 06001", "Main & Elm, Ashby", "Main & Elm, Rome, NY")
    assert found == [
        ("point", (30, -10)),
        ("range", (108, 98)),
        ("range", (25, -8)),
        ("range", (2030, 8)),
        ("corner", (100, 0)),
        None,
    ]
    assert answers("50 Elm St")[0]["cbr_status"] == "exact"
    decide({"9 Old Quarry Rd, Ashby": "9", "4 Main St": "none"})
    assert places("Old Quarry Rd & Elm St, Ashby", "9 Old Quarry Rd, Ashby", "4 Main St") == [
        ("corner", (100, 0)),
        ("point", (80, 10)),
        None,
    ]


def test_centrelines_are_an_action_and_outlive_the_list():
    streets(*GRID)
    listed()
    assert "--replace" in refused("import", "streets.geojson", "--streets")
    streets(GRID[0], flags=["--replace"])
    assert (as_json("info")["streets"], places("Main & Elm")) == (1, [None])
    cbr("undo")
    asked = ["Main & Elm", "119 Main St", "5 Oak St 06002", "100 BLK Main St"]
    before = places(*asked)
    cbr("export", "out")
    Path("cases.db").unlink()
    cbr("import", "out/cases.csv")
    cbr("import", "out/streets.csv", "--streets")
    assert all(before) and places(*asked) == before


def test_kept_coordinates_keep_their_released_names():
    cbr("import", write_rows("list.csv", [{"address": "1 Elm St, Ashby", "lat": "42.50", "lon": "-72.50"}]))
    typed = write_rows("typed.csv", [{"address": "1 Elm St, Ashby"}, {"address": "1 Elm St, Rome"}])
    rows = corrected(typed, "--keep", "lat", "--keep", "lon")
    assert [(row["cbr_status"], row["cbr_lat"], row["cbr_located"]) for row in rows] == [
        ("exact", "42.50", "point"),
        ("review", "", ""),
    ]


@pytest.mark.parametrize(
    ("columns", "cause", "cure"),
    [
        ({"lat": -72.5, "lon": 42.5}, "swapped", ["--map", "lat=lon", "--map", "lon=lat"]),
        ({"X": 705_440.4, "Y": 4_708_281.3}, "--crs", ["--crs", "EPSG:32618"]),
    ],
)
def test_coordinates_that_cannot_be_used(columns, cause, cure):
    write_rows("list.csv", [{"address": "1 Elm St"} | columns])
    assert cause in cbr("import", "list.csv").stderr
    assert as_json("correct", "1 Elm St")["lat"] is None
    cbr("import", "list.csv", "--replace", *cure)
    assert as_json("correct", "1 Elm St")["lat"] == pytest.approx(42.5, abs=0.01)


def test_bad_centrelines():
    def written(*lines):
        Path("bad.geojson").write_text("\n".join(map(json.dumps, lines)))
        return "import", "bad.geojson", "--streets"

    def shaped(kind, coordinates):
        return GRID[0] | {"geometry": {"type": kind, "coordinates": coordinates}}

    assert "swapped" in refused(*written(shaped("LineString", [[42, -72], [42.001, -72]])))
    assert "--crs" in refused(*written(shaped("LineString", [[7e5, 4e6], [7e5, 4.001e6]])))
    assert "geometry is point" in refused(*written(shaped("Point", [-72, 42])))
    assert "no lines" in refused("import", CASES / "town.csv", "--streets")
    said = cbr(
        *written(GRID[0], shaped("LineString", [[-72, 42]]), shaped("LineString", [[1], "x"]), shaped(None, None))
    ).stderr
    assert "left out: 3, such as row 2, 3, 4" in said


def test_intersections_equal_those_of_shapely():
    import shapely

    chance = random.Random(0)
    names = [f"{n}th St" for n in range(104, 111)]
    paths = {name: [(chance.uniform(0, 3000), chance.uniform(0, 3000)) for _ in range(2)] for name in names}
    streets(*(line(name, points) for name, points in paths.items()))
    pairs = [(one, other) for one in names for other in names if one < other]
    for pair, found in zip(pairs, places(*map(" & ".join, pairs)), strict=True):
        point = shapely.intersection(*(shapely.LineString(paths[name]) for name in pair))
        assert found is None if point.is_empty else math.dist(found[1], (point.x, point.y)) < 3


def dense(start, stop, count=20_000):
    return np.linspace(start, stop, count).tolist()


def test_dense_lines_take_little_memory():
    lines = [line("Main St", dense((0, 0), (170, 0)), (1, 19)), line("Elm St", dense((80, -85), (80, 85)))]
    lines.append(line("Oak St", [(30, 2), (30, 90)]))
    Path("dense.geojsonl").write_text("\n".join(map(json.dumps, lines)))
    tracemalloc.start()
    cbr("import", "dense.geojsonl", "--streets")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200_000_000
    assert places("Main & Elm", "Main & Oak", "Oak & Elm") == [("corner", (80, 0)), ("corner", (30, 2)), None]


def test_geometry_that_would_exhaust_memory_is_refused():
    def refusal(*lines):
        Path("bad.geojson").write_text("\n".join(map(json.dumps, lines)))
        return refused("import", "bad.geojson", "--streets")

    star = [line(f"{n}th St", [(0, 0), (30 * math.cos(n), 30 * math.sin(n))]) for n in range(1000)]
    assert re.search(r"on top of each other near latitude 4[12]\.\d+, longitude -7[12]", refusal(*star))


def test_many_lines_of_one_street_in_one_spot():
    streets(*(line("Main St", [(0, 0), (30 * math.cos(n), 30 * math.sin(n))]) for n in range(3000)), GRID[2])
    assert as_json("info")["streets"] == 3001


def test_very_wide_ranges():
    streets(
        line("Long Rd", [(0, 0), (9000, 0)], (1, 89_999)), line("Long Rd", [(9000, 0), (9100, 0)], (90_101, 90_119))
    )
    assert places("45001 Long Rd", "90101 Long Rd", "90051 Long Rd", "45000 BLK Long Rd", "95000 BLK Long Rd") == [
        ("range", (4500, 8)),
        ("range", (9005, 8)),
        None,
        ("block", (4505, 0)),
        None,
    ]


@pytest.mark.parametrize("text", ["1 Main St", "100 BLK Main St", "Main St & Elm St"])
def test_only_the_cycle_accepts_a_place(text, monkeypatch):
    streets(*GRID)
    assert all(places(text))
    monkeypatch.setattr(acceptance, "status_of", lambda *_: acceptance.REVIEW)
    assert places(text) == [None]


def test_the_report_has_a_map_of_its_own():
    streets(*GRID, line("<b>Bold St", [(100, 0), (100, -90)]))
    corrected(write_rows("typed.csv", [{"address": "Main & Elm"}]), "--report", "report.html")
    page = Path("report.html").read_text()
    assert "<svg" in page and "&lt;b&gt;Bold St" in page and "<b>" not in page


@needs_shared
def test_a_citys_crashes():
    cbr("import", SHARED / "addresses/cambridge/centerlines.geojson.gz", "--streets")
    cbr("correct", "--input", SHARED / "addresses/published/crashes.csv", "--output", "out.csv")
    east = (pl.col("lon") - pl.col("cbr_lon")) * pl.col("lat").radians().cos()
    rows = pl.read_csv("out.csv", infer_schema_length=None)
    rows = rows.with_columns(off=(east**2 + (pl.col("lat") - pl.col("cbr_lat")) ** 2).sqrt() * METRES)
    assert (rows.filter(kind="corner")["off"] <= 30).fill_null(False).mean() >= 0.94
    assert (rows.filter(kind="number")["off"] <= 100).fill_null(False).mean() >= 0.965
    assert (rows["off"] > 250).mean() <= 0.005
    assert rows.filter(kind="never_meet")["cbr_lat"].count() == 0


@pytest.mark.parametrize(("last", "located"), [("９９", "range"), ("٩٩", None)])
def test_a_range_in_other_digits(last, located):
    line = {"name": "Oak St", "left_from": "1", "left_to": last, "geometry": "LINESTRING (-81.9 41, -81.9 41.002)"}
    cbr("import", write_rows("lines.csv", [line]), "--streets")
    assert as_json("correct", "51 Oak St")["located"] == located


def near(found, kind, place, within=15):
    return found[0] == kind and math.dist(found[1], place) <= within


@pytest.mark.parametrize("descends", [False, True])
def test_several_ranges_of_one_edge_follow_each_other(descends):
    ranges = [(101, 149), (151, 199), (101, 149)]
    points = [(0, 0), (1000, 0)]
    if descends:
        ranges, points = [own[::-1] for own in ranges], points[::-1]
    streets(*(line("Long Rd", points, own) for own in ranges), line("Route 9", points, (1, 99)))
    found = places("101 Long Rd", "149 Long Rd", "151 Long Rd", "199 Long Rd", "51 Route 9")
    assert [place[0] for _, place in found] == [10, 490, 510, 990, 490 if descends else 510]


def test_a_hyphenated_range_over_blocks_is_exported_too():
    streets(line("Ash St", [(0, 0), (400, 0)], ("34-01", "35-99")))
    asked = ["34-01 Ash St", "34-51 Ash St", "35-51 Ash St", "37-01 Ash St", "51 Ash St"]
    expected = [("range", (2, 8)), ("range", (102, 8)), ("range", (302, 8)), None, None]
    assert places(*asked) == expected and "34-01 to 35-99" in answers(asked[2])[0]["cbr_message"]
    cbr("export", "out")
    cbr("import", "out/streets.csv", "--streets", "--replace")
    assert places(*asked) == expected


@pytest.mark.parametrize("mark", [{"MTFCC": "H3010"}, {"ROADFLG": "N"}, {"Expire": "2019-05-01T00:00:00Z"}])
def test_a_creek_or_an_expired_line_is_no_street(mark):
    said = streets(*GRID[:3], line("Mill Rd", [(50, 0), (50, 90)], **mark)).stderr
    assert "left out: 1." in said and places("Main & Mill", "Main & Elm") == [None, ("corner", (100, 0))]


def test_a_prefix_in_a_column_of_its_own():
    north = line("Ash St", [(0, 0), (100, 0)], (1, 19), AdNumPre_L="N")
    streets(north, line("Ash St", [(0, 900), (100, 900)], (1, 19), AdNumPre_L="34-"))
    assert places("N1 Ash St", "34-01 Ash St", "1 Ash St") == [("range", (5, 8)), ("range", (5, 908)), None]


def test_a_centrelines_aliases():
    streets(
        GRID[0] | {"properties": GRID[0]["properties"] | {"AKA2": "Post Rd"}}, GRID[2], flags=["--map", "alias=AKA2"]
    )
    assert places("1 Post Rd", "Post Rd & Elm St") == places("1 Main St", "Main & Elm") != [None, None]
    cbr("import", write_rows("aliases.csv", [{"alias": "Old Mill Way", "street": "Elm St"}]), "--aliases")
    assert places("51 Old Mill Way") == places("51 Elm St") != [None]


def test_three_streets_that_meet_are_a_corner():
    streets(*GRID, line("Pine St", [(100, 0), (160, -90)]))
    rows = answers("Main St & Elm St & Pine St", "Broadway and Main and Elm")
    assert (rows[0]["cbr_address"], metres(rows[0])) == ("Main St & Elm St & Pine St", (100, 0))
    assert rows[1]["cbr_located"] == ""


def doors(*places_by_number, street="Ash St", **more):
    return [
        {"id": f"{number} {street}", "number": number, "street": street, "city": "Ashby"}
        | dict(zip(("lon", "lat"), degrees(*place), strict=True))
        | more
        for number, place in places_by_number
    ]


def test_a_number_follows_a_curved_street():
    cbr("import", write_rows("list.csv", doors((2, (-130, 0)), (98, (130, 0)))))
    assert places("50 Ash St") == [("interpolated", (0, 0))]
    arc = [(120 * math.cos(angle), 120 * math.sin(angle)) for angle in np.linspace(math.pi, 0, 31)]
    streets(line("Ash St", arc[:12]), line("Ash St", arc[:10:-1]))
    assert near(places("50 Ash St")[0], "interpolated", (0, 120))


def test_a_listed_range_is_a_neighbour():
    cbr("import", write_rows("list.csv", doors((2, (0, 0)), ("104-114", (900, 0)), (126, (960, 0)))))
    assert places("108 Ash St", "120 Ash St") == [("interpolated", (900, 0)), ("interpolated", (930, 0))]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ((0.00002, 0.0004), "no sound coordinates: 1"),
        ((-60.0, 42.0), "outside their own state locate nothing: 1"),
        (degrees(0, 6000), "far from all their neighbours locate nothing: 1, such as that of id 6 Ash St"),
    ],
)
def test_a_wrong_point_locates_nothing(wrong, said):
    rows = doors(*((number, (10 * number, 0)) for number in range(2, 20, 2)), state="MA")
    rows[2] |= dict(zip(("lon", "lat"), wrong, strict=True))
    assert said in cbr("import", write_rows("list.csv", rows)).stderr
    assert places("6 Ash St", "8 Ash St") == [None, ("point", (80, 0))]


def test_a_lone_door_far_from_the_whole_list_locates_nothing():
    rows = doors(*((number, (10 * number, 0)) for number in range(60))) + doors((1, (90_000, 0)), street="Elm Ct")
    assert "far from all their neighbours locate nothing: 1." in cbr("import", write_rows("list.csv", rows)).stderr
    assert places("1 Elm Ct", "1 Ash St") == [None, ("point", (10, 0))]


@pytest.mark.parametrize("place", [{"state": "Virginia"}, {"zip": "22314"}])
def test_a_wrong_coordinate_system_locates_nothing(place):
    assert "--crs" in cbr("import", write_rows("list.csv", doors((1, (0, 0)), (3, (9, 0)), **place))).stderr
    assert places("1 Ash St") == [None]
    Path("t.geojson").write_text(json.dumps(line("Ash St", [(0, 0), (9, 0)], **place)))
    assert "outside their own state" in refused("import", "t.geojson", "--streets")


def test_an_added_address_is_no_list():
    streets(*GRID, line("Elm Ave", [(700, 0), (800, 0)], (1, 99)))
    others = ["3 Main St, Rome", "51 Elm Ave", "53 Elm St, Ashby, MA", "Main & Elm St, Ashby"]
    before = answers(*others)
    decide({"51 Elm St, Ashby, MA": "new"})
    assert answers(*others) == before and all(row["cbr_located"] for row in before)
    assert answers("51 Elm Street, Ashby")[0]["cbr_status"] == "exact"
    assert "0 doubtful rows left" in cbr("review", "--input", write_rows("t.csv", [{"address": "3 Main St"}])).stdout
