"""A list in its publisher's own layout is read rightly with no mapping, or refused by the column at fault."""

import random
import struct

import polars as pl
import pytest
from support import CASES, SHARED, as_json, cbr, corrected, needs_shared, refused, write_rows

from cbr.address import Corrector
from cbr.address.domain import Addresses
from cbr.editions import table_import
from cbr.files import read_table
from cbr.schema import ImportOptions

NAMES = "Alder Birch Cedar Dogwood Ginkgo Hazel Juniper Larch Maple Rowan".split()
FAR_TOWNS = [f"{name}{ending}" for name in NAMES for ending in ("ton", "ville", " Beach")]


def roll():
    """A tax roll: both sides of a grid, a block of flats, and owners who mostly live on their parcels."""
    rng = random.Random(0)
    doors = [(str(number), side, name, "") for name in NAMES for side in "NS" for number in range(801, 821, 2)]
    doors += [
        (number, "N", "Alder", f"{floor}0{flat}") for number in ("900", "910") for floor in "123" for flat in "1234"
    ]
    rows = []
    for position, (number, side, name, unit) in enumerate(doors):
        kind = "ST" if name < "H" else "AV"
        line = f"{number} {side} {name} {kind}"
        owner = {"MAIL": line, "MCITY": "Ashby", "MST": "VA", "MZIP": "22301"}
        if position % 3 == 0:
            far_street = f"{rng.choice(FAR_TOWNS)} {rng.choice(['RD', 'DR', 'LN'])}"
            far_state = rng.choice(["MD", "FL", "NY", "TX", "CA"])
            owner = {"MAIL": f"{position + 1} {far_street}", "MCITY": rng.choice(FAR_TOWNS), "MST": far_state}
            owner["MZIP"] = str(rng.randrange(30000, 99999))
        site = {"LOC": f"{line} UNIT:{unit}" if unit else line, "SAN": number, "PRD": side, "STN": name, "STS": kind}
        rows.append({"OBJECTID": 5000 - position, "VALUE": rng.randrange(10**6), **owner, **site, "MCN": "Ashby City"})
    return rows


def with_plain_headers(rows):
    return [{f"c{number}": cell for number, cell in enumerate(row.values(), 1)} for row in rows]


def without(rows, *names):
    return [{name: cell for name, cell in row.items() if name not in names} for row in rows]


@pytest.mark.parametrize("rename", [list, with_plain_headers])
@pytest.mark.parametrize("left_out", [(), ("SAN", "PRD", "STN", "STS"), ("MAIL",)])
def test_the_sites_address_is_found_by_its_values(rename, left_out):
    rows = roll()
    cbr("import", write_rows("list.csv", rename(without(rows, *left_out))))
    typed = [{"address": f"{row['LOC'].replace('UNIT:', 'Apt ')}, Ashby"} for row in rows]
    results = corrected(write_rows("typed.csv", typed))
    assert [(row["cbr_status"], row["cbr_id"]) for row in results] == [("exact", str(row["OBJECTID"])) for row in rows]


def test_a_unit_and_a_directional_are_found_with_no_whole_address():
    rows = [row | {"X9": row["LOC"].partition("UNIT:")[2]} for row in roll()]
    rows = [{"VALUE": row["VALUE"], "QD": row["PRD"], "YR": 1990} | row for row in rows]
    cbr("import", write_rows("list.csv", without(rows, "LOC", "PRD")))
    assert as_json("correct", "910 N Alder St #203")["status"] == "exact"
    assert as_json("correct", "910 S Alder St #203")["status"] not in ("exact", "corrected")
    assert as_json("correct", "910 N Alder St #205")["status"] not in ("exact", "corrected")


def test_the_import_says_what_it_read():
    rows = [row | {"X": -77.05 - position / 1000, "Y": 38.8} for position, row in enumerate(roll())]
    said = cbr("import", write_rows("list.csv", rows)).stderr
    assert '"900 N Alder ST UNIT:101 | 900 | N | Alder | ST | Ashby City" is read as "900 N Alder ST UNIT 101, ' in said
    assert "The ids are those of the column 'OBJECTID'" in said
    assert "covers: Ashby City. Its points lie at latitudes 38.80 to 38.80 and longitudes -77.27 to -77.05" in said
    assert "'STN' and 'MAIL', 'STN' was taken" in said
    assert corrected(write_rows("typed.csv", [{"address": "801 N Alder St"}]), "--keep", "OBJECTID", "--keep", "PRD")


def test_a_column_that_tells_rows_apart_is_never_dropped_in_silence():
    rows = [{"number": row["SAN"], "predir": row["PRD"], "street": f"{row['STN']} St", "postdir": ""} for row in roll()]
    rows = [row | {"note": "x", "SIDE": "NSEW"[position % 4]} for position, row in enumerate(rows)]
    write_rows("list.csv", rows)
    assert "differ in the column 'SIDE'" in refused("import", "list.csv")
    cbr("import", "list.csv", "--map", "postdirectional=")


def test_where_a_row_disagrees_with_itself_the_fuller_address_is_taken():
    rows = roll()
    rows[0] |= {"LOC": "801A N Alder ST"}
    rows[1] |= {"PRD": ""}
    rows[2] |= {"SAN": "", "STN": ""}
    with Corrector.create("cases.db", rows) as corrector:
        answers = corrector.correct_many(row["LOC"] for row in rows[:3])
    assert [(answer.status, answer.id) for answer in answers] == [
        ("exact", "5000"),
        ("exact", "4999"),
        ("exact", "4998"),
    ]


def test_a_new_edition_keeps_the_ids_of_the_base():
    rows = roll()
    cbr("import", write_rows("first.csv", without(rows, "OBJECTID", "VALUE")))
    cbr("import", write_rows("second.csv", rows), "--replace")
    assert as_json("correct", "801 N Alder St")["id"] == "1"

    cbr("import", "second.csv", "--db", "own.db")
    repeated = [
        {"ADDRESS_ID": f"a{position}"} | row for position, row in enumerate([*rows, rows[0] | {"SAN": "7", "LOC": ""}])
    ]
    cbr("import", write_rows("third.csv", repeated), "--replace", "--db", "own.db")
    assert as_json("correct", "801 N Alder St", "--db", "own.db")["id"] == "5000"


@pytest.mark.parametrize(
    ("listed", "typed"), [("WK", "Walk"), ("MW", "Mews"), ("QY", "Quay"), ("PZ", "Plaza"), ("HY", "Hwy")]
)
def test_a_lists_own_types(listed, typed):
    with Corrector.create("cases.db", [{"number": 4, "street": "Kings", "street_type": listed}]) as corrector:
        assert corrector.correct(f"4 Kings {typed}").status == "exact"


@pytest.mark.parametrize(
    ("listed", "typed"), [("LOGAN CITY", "Logan"), ("CENTRAL CITY BORO", "Central City"), ("Town of Lyme", "Lyme")]
)
def test_a_lists_own_names_of_towns(listed, typed):
    with Corrector.create("cases.db", [{"address": "4 Oak St", "city": listed}]) as corrector:
        assert corrector.correct(f"4 Oak St, {typed}").status == "exact"


def test_a_row_with_no_town_lies_in_the_lists_area():
    rows = [{"address": "809 Main St"}, {"address": "4 Oak St", "city": "Berlin"}]
    with Corrector.create("cases.db", rows) as corrector:
        far, near = corrector.correct_many(["809 Main St, Stroudsburg", "809 Main St, Berlin"])
    assert not far.accepted
    assert (near.status, near.changes) == ("corrected", ["city: BERLIN is unverified"])


def test_where_a_list_names_no_town_a_file_or_the_user_does():
    write_rows("list.csv", [{"address": f"10 {name} St"} for name in NAMES])
    cbr("import", "list.csv")
    local = [f"10 {name} St, Ashby" for name in NAMES]
    foreign = ["10 Alder St, Zenith", *(f"{number} Far{number} Rd, Zenith" for number in range(1, 9))]
    results = corrected(write_rows("typed.csv", [{"address": text} for text in (*local, *foreign)]))
    assert [row["address"] for row in results if row["cbr_id"]] == local

    cbr("import", "list.csv", "--replace", "--city", "Ashby", "--state", "VA")
    cbr("import", "list.csv", "--replace")
    assert as_json("correct", "10 Alder St, Ashby")["address"] == "10 ALDER ST, Ashby, VA"
    assert as_json("correct", "10 Alder St, Zenith")["status"] not in ("exact", "corrected")
    assert "not a state" in refused("import", "list.csv", "--replace", "--state", "Ashby")


def test_in_a_file_that_reaches_beyond_the_list_one_door_does_not_vouch_for_its_town():
    write_rows("list.csv", [{"address": f"10 {name} St"} for name in NAMES])
    cbr("import", "list.csv")
    local = [f"10 {name} St, Ashby" for name in NAMES]
    foreign = [f"{number} Far{number} Rd, Zenith" for number in range(1, 9)]
    texts = [*local, *foreign, "10 Alder St, Helmsford"]
    *others, by_chance = corrected(write_rows("typed.csv", [{"address": text} for text in texts]))
    assert [row["address"] for row in others if row["cbr_id"]] == local
    assert (by_chance["cbr_status"], by_chance["cbr_reason"]) == ("review", "unknown_city")
    assert float(by_chance["cbr_confidence"]) <= 0.5


@pytest.mark.parametrize(
    "people",
    [
        [{"first_name": "Ann", "last_name": "Lee"}, {"first_name": "Bo", "last_name": "Li"}],
        [{"c1": "Mary Jones"}, {"c1": "Robert Smith"}],
        [{"contact": "a@example.org"}, {"contact": "b@example.org"}],
    ],
)
def test_a_list_of_people_is_no_official_list(people):
    rows = [row | {"address": f"{number} Oak St"} for number, row in enumerate(people, 4)]
    assert "the rows are people" in cbr("import", write_rows("people.csv", rows)).stderr
    assert as_json("info")["domain"] != "address"
    cbr("import", "people.csv", "--schema", "address", "--db", "list.db")
    assert as_json("correct", "4 Oak St", "--db", "list.db")["status"] == "exact"


def test_a_table_with_no_addresses_is_imported_as_a_table():
    assert "taken for a table of cases" in cbr("import", CASES / "flats.csv").stderr
    assert "district" in cbr("info").stdout


def test_a_typed_file_is_read_by_its_values_where_the_list_confirms_few_rows(town):
    rows = [{"BLDGNO1": number, "STREET1": name, "STSUFX1": "AVE"} for number, name in enumerate(NAMES, 40)]
    rows.append({"BLDGNO1": 105, "STREET1": "Juniper", "STSUFX1": "AVE"})
    assert corrected(write_rows("typed.csv", rows))[-1]["cbr_status"] == "exact"
    rows = [{"Address Line1": f"{row['BLDGNO1']} {row['STREET1']} Ave", "Town": "Larkmoor"} for row in rows]
    said = cbr("correct", "--input", write_rows("lines.csv", rows), "--output", "out.csv").stderr
    assert "address=Address Line1, city=Town" in said


def test_geoparquet_points():
    row = {"id": "k", "street": "Elm St", "number": "12", "geometry": struct.pack("<BIdd", 1, 1, -71.5, 42.25)}
    pl.DataFrame([row]).write_parquet("list.parquet")
    cbr("import", "list.parquet")
    answer = as_json("correct", "12 Elm St")
    assert (answer["lon"], answer["lat"]) == (-71.5, 42.25)


def test_a_nena_point_is_in_use_only_between_its_dates():
    dates = [("2001-01-01T00:00:00Z", ""), ("", "2019-05-01T00:00:00Z"), ("2999-01-01", ""), ("", "12/31/2999")]
    dates.append(("", "1899-12-30"))
    rows = [
        {"Add_Number": number, "St_Name": "Elm", "Effective": start, "Expire": end}
        for number, (start, end) in enumerate(dates, 1)
    ]
    with Corrector.create("cases.db", rows) as corrector:
        answers = corrector.correct_many(f"{number} Elm" for number in range(1, 6))
    assert [answer.reason for answer in answers] == [None, "retired", "retired", None, None]


@needs_shared
@pytest.mark.parametrize(
    "path", sorted(SHARED.glob("addresses/layouts/*/list.csv.gz")), ids=lambda path: path.parent.name
)
def test_a_published_list_gives_the_same_doors_with_no_headers(path):
    table = read_table(path).drop("cbr_row", strict=False)
    plain = table.rename({name: f"c{number}" for number, name in enumerate(table.columns, 1)})
    reader = Addresses.list_reader()
    own, blind = (reader.read_cases(rows, None, ImportOptions()).cases for rows in (table, plain))
    door = pl.concat_str("number", "number_suffix", "predirectional", "street", "street_type", ignore_nulls=True)
    assert blind.select(door).to_series().eq_missing(own.select(door).to_series()).mean() > 0.99


@pytest.mark.parametrize("filler", ["0", "0000"])
def test_a_zero_that_fills_the_column_of_units_is_no_unit(filler):
    rows = [{"number": number, "street": "Elm St", "unit": filler} for number in range(1, 21)]
    rows += [{"number": 30, "street": "Elm St", "unit": unit} for unit in "12"]
    with Corrector.create("cases.db", rows) as corrector:
        house, suite, flat = corrector.correct_many(["7 Elm St", "7 Elm St Ste 200", "30 Elm St #2"])
    assert (house.status, house.address) == ("exact", "7 Elm St")
    assert (suite.id, flat.id) == ("7", "22")


def test_a_filler_unit_is_none_in_the_short_last_part_of_a_long_list(monkeypatch):
    rows = [{"number": number, "street": "Elm St", "unit": "0"} for number in range(1, 43)]
    monkeypatch.setattr(table_import, "PART_ROWS", 40)
    cbr("import", write_rows("list.csv", rows), "--map", "unit=unit")
    assert as_json("correct", "42 Elm St")["status"] == "exact"


def test_a_rare_unit_zero_is_a_door():
    rows = [{"number": number, "street": "Elm St", "unit": ""} for number in range(1, 21)]
    rows += [{"number": 30, "street": "Elm St", "unit": unit} for unit in "012"]
    with Corrector.create("cases.db", rows) as corrector:
        assert corrector.correct("30 Elm St #0").id == "21"
        assert not corrector.correct("30 Elm St").accepted
