"""A file as people really save it gives the result of a clean one."""

import pytest
from support import CASES, as_json, cbr, read_rows, write_grid, write_rows

from cbr import CaseBase

HEADER = ["name", "area", "rent"]
FLATS = [["Elm", "70", "1000.50"], ["Oak", "50", "800"], ["Ash", "30", "400"]]


def imported_names(rows):
    told = cbr("import", write_grid("flats.csv", [HEADER, *rows]), "--schema", "auto").output
    with CaseBase.open("cases.db") as base:
        return [case["name"] for case in base], told


@pytest.mark.parametrize(
    "rows",
    [
        [*FLATS, ["Total", "150", "2200.50"]],
        [*FLATS, ["Grand total:", "", "2200.5"]],
        [["", "(m2)", "[EUR]"], *FLATS],
        [["", "-", "-"], *FLATS, ["TOTAL", "150", ""]],
    ],
)
def test_a_row_of_totals_or_units_is_no_case(rows):
    names, told = imported_names(rows)
    assert names == ["Elm", "Oak", "Ash"]
    assert "is left out" in told


@pytest.mark.parametrize(
    "rows", [[*FLATS, ["Total", "90", "1300"]], [*FLATS, ["Yew", "150", "2200.50"]], [["Yew", "-", "-"], *FLATS]]
)
def test_a_case_that_only_resembles_such_a_row_stays(rows):
    names, _ = imported_names(rows)
    assert names == [name for name, _, _ in rows]


@pytest.mark.parametrize("district", ["Old\u00a0Town", "Old  Town", "Ｏｌｄ Town"])
def test_a_symbol_s_spacing_changes_no_solution(district):
    with CaseBase.from_table(CASES / "flats.csv", target="rent") as base:
        clean = base.solve({"district": "Old Town", "area": 71})
        assert base.solve({"district": district, "area": 71}).value == pytest.approx(clean.value)


def test_an_item_s_spacing_changes_no_recommendation():
    rows = read_rows(CASES / "ratings.csv")
    rows[0]["item"] = rows[0]["item"].replace(" ", "\u00a0")
    respaced = as_json("recommend", "--input", write_rows("ratings.csv", rows), "--user", "u1")
    assert respaced == as_json("recommend", "--input", CASES / "ratings.csv", "--user", "u1")


def test_a_house_number_with_a_thousands_space():
    cbr("import", write_rows("list.csv", [{"number": "4\u00a0410", "street": "Elm St"}]))
    assert as_json("correct", "4410 Elm St")["status"] == "exact"
