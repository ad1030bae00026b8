"""Values and headers as people write them."""

import csv
import io
from pathlib import Path

import pytest
from support import as_json, cbr, refused, write_rows

ROWS = [["name", "address"], ["Zoë Müller", "105 Juniper Ave, Larkmoor"], ["José", "12 n mian st"], ["007", ""]]


def text(rows=ROWS, **style):
    csv.writer(buffer := io.StringIO(), **style).writerows(rows)
    return buffer.getvalue()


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
