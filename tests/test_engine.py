"""Any table as a case base."""

import sqlite3
from datetime import date
from pathlib import Path
from typing import Literal

import pandas as pd
import polars as pl
import pydantic
import pytest
from support import CASES, as_json, cbr, read_rows, refused, write_rows

from cbr import CaseBase, InputError, SchemaError


class Car(pydantic.BaseModel):
    make: str
    price: float = pydantic.Field(ge=0, json_schema_extra={"range": 10_000})
    fuel: Literal["petrol", "diesel"] | None = None
    bought: date | None = None


@pytest.fixture
def cars():
    base = CaseBase.create("cases.db", Car)
    base.add([Car(make="toyota", price=9000, fuel="petrol"), {"make": "volvo", "price": 14_000, "fuel": "diesel"}])
    base.add(pd.DataFrame({"make": ["toyota"], "price": [4000]}))
    return base


def test_a_match_carries_each_fields_part(cars):
    best = cars.retrieve({"make": "toyta", "price": 8000})[0]
    assert best.id == "1"
    assert {name: round(f.similarity, 3) for name, f in best.fields.items()} == {"make": 0.909, "price": 0.9}
    assert best.similarity == pytest.approx((10 / 11 + 0.9) / 2)


def test_cases_are_plain_sqlite_columns(cars):
    assert sqlite3.connect("cases.db").execute("SELECT make FROM cases WHERE price > 1e4").fetchall() == [("volvo",)]


def test_filters_and_own_weights(cars):
    query = {"make": "toyota", "price": 14_000}
    assert [m.id for m in cars.retrieve(query, where={"price": {"<": 5000}})] == ["3"]
    assert cars.retrieve(query, weights={"make": 0})[0].id == "2"
    assert [m["id"] for m in as_json("retrieve", "make=toyota", "--where", "price<5000")] == ["3"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"make": "a", "price": "much"}, "'price', row 2"),
        ({"make": "a", "price": -1}, "'price'"),
        ({"mak": 1}, "'make'"),
    ],
)
def test_one_bad_row_adds_nothing(cars, row, message):
    with pytest.raises(InputError, match=message):
        cars.add([{"make": "fiat", "price": 1}, row])
    assert len(cars) == 3


def test_an_unseen_symbol_is_no_error(cars):
    assert cars.retrieve({"fuel": "steam"})[0].similarity == 0


@pytest.mark.parametrize(
    ("field", "case", "query", "similarity"),
    [
        ({"type": "text", "measure": "levenshtein"}, "abcd", "abxd", 0.75),
        ({"type": "text", "measure": "code_words"}, "Sony PS-LX350H", "pslx350h turntable", 1),
        ({"type": "text", "measure": "covered_digits"}, "Atlas v2.0, 8GB", "atlas 2", 1),
        ({"type": "symbol", "table": {"red": {"pink": 0.8}}}, "red", "pink", 0.8),
        ({"type": "number", "measure": "ratio"}, 50, 100, 0.5),
        ({"type": "number", "measure": "at_most", "range": 100}, 50, 90, 1),
        ({"type": "number", "measure": "at_most", "range": 100}, 90, 50, 0.6),
        ({"type": "boolean"}, True, "false", 0),
        ({"type": "date", "range": 10}, "2024-02-27", date(2024, 3, 1), 0.7),
        ({"type": "ordered", "values": ["low", "mid", "high"]}, "low", "mid", 0.5),
        ({"type": "set"}, "a;b;c", ["b", "c", "d"], 0.5),
        ({"type": "taxonomy"}, "animal/cat", "animal/dog", 0.5),
        ({"type": "point", "range": 222.39}, "10,20", (11, 20), 0.5),
        ({"type": "number", "missing": 0.3}, None, 1, 0.3),
    ],
)
def test_measures(field, case, query, similarity):
    base = CaseBase.create("cases.db", {"fields": {"value": field}})
    base.add([{"value": case}])
    assert base.retrieve({"value": query})[0].similarity == pytest.approx(similarity, abs=1e-4)


def test_a_measure_in_python_runs_only_when_handed_over():
    schema = {"fields": {"word": {"type": "text", "measure": "python:initial"}}}
    base = CaseBase.create("cases.db", schema, measures={"initial": lambda query, case: float(query[0] == case[0])})
    base.add([{"word": "pear"}, {"word": "apple"}])
    assert base.retrieve({"word": "ant"})[0].case["word"] == "apple"
    assert "runs no code" in refused("retrieve", "word=ant")


def test_all_faults_of_a_schema_are_reported_at_once():
    with pytest.raises(SchemaError, match=r"(?s)fields\.a.*fields\.b"):
        CaseBase.create("cases.db", {"fields": {"a": {"type": "colour"}, "b": {"type": "number", "measure": "indel"}}})
    assert not Path("cases.db").exists()


def test_names_and_values_stay_text():
    name = 'a"; DROP TABLE cases; --'
    write_rows("odd.csv", [{name: "\x1b[2J[red]x"}, {name: "y"}])
    cbr("import", "odd.csv", "--schema", "auto")
    assert "\\x1b[2J[red]x" in cbr("retrieve", f"{name}=x").stdout


def test_an_inferred_schema_reports_identifiers_and_strays_and_can_be_edited():
    rows = [
        {"order_id": f"K{n}", "size": n * 1.5, "day": f"2024-01-{n:02}", "kind": "ab"[n > 15]} for n in range(1, 31)
    ]
    rows[3]["size"] = "ask Bo"
    write_rows("table.csv", rows)
    told = cbr("import", "table.csv", "--target", "kind", "--write-schema", "table.toml").stderr
    assert "'order_id' holds identifiers" in told
    assert "'ask Bo' in row 5" in told
    assert CaseBase.open("cases.db").get("4")["size"] == "ask Bo"
    cbr("import", "table.csv", "--schema", "table.toml", "--db", "again.db")
    assert {n: f["type"] for n, f in as_json("info", "--db", "again.db")["fields"].items()} == {
        "size": "number",
        "day": "date",
    }
    assert as_json("solve", "size=40")["value"] == "b"


@pytest.mark.parametrize(("target", "message"), [("knd", "Did you mean 'kind'"), ("kind", "'kind' has the same value")])
def test_a_useless_target_is_refused(target, message):
    write_rows("table.csv", [{"size": n * n, "kind": "a"} for n in range(9)])
    assert message in refused("import", "table.csv", "--target", target)


def test_ways_to_reuse():
    base = CaseBase.create("cases.db", {"fields": {"x": {"type": "number"}, "y": {"type": "number"}}, "target": "y"})
    base.add(pl.DataFrame({"x": range(20), "y": range(0, 60, 3)}))
    assert base.solve({"x": 21}, k=3, method="vote").value == pytest.approx(54)
    assert base.solve({"x": 4}, method="distance").value == pytest.approx(12)
    assert base.solve({"x": 21}, method="regression").value == pytest.approx(63, abs=0.3)
    assert base.solve({"x": 21}, k=1, adapt=lambda query, cases: cases[0].case["y"] + query["x"]).value == 78


def test_a_retained_case_is_seen_at_once_and_can_be_undone(flats):
    base, flat = CaseBase.open(flats), {"district": "Moon", "area": 300, "rooms": 9}
    before = base.solve(flat)
    base.retain(flat, 9999)
    assert (base.solve(flat).value, base.solve(flat).decided_by) == (9999, "decision 1")
    assert base.solve(flat | {"area": 299}).value > before.value
    base.update("F001", {"rent": 1})
    assert base.get("F001")["rent"] == 1
    base.undo()
    base.undo()
    assert (base.solve(flat), base.get("F001")["rent"]) == (before, 1090)


def test_labelled_queries_teach_which_field_counts():
    cases = [{"id": n, "colour": f"c{n % 20}", "shape": f"s{n // 2}", "code": f"k{n % 23}"} for n in range(60)]
    fields = {name: {"type": "symbol"} for name in ("colour", "shape", "code")}
    CaseBase.create("cases.db", {"fields": fields}).add(cases)
    wrong_colour = [case | {"colour": cases[case["id"] ^ 1]["colour"], "truth": case["id"]} for case in cases]
    write_rows(
        "labelled.csv", [*wrong_colour, *({"shape": f"z{n}", "colour": "c1", "truth": "none"} for n in range(9))]
    )
    learning = as_json("learn", "--input", "labelled.csv")
    assert learning["kept"]
    assert learning["weights"]["code"] > learning["weights"]["colour"]
    cbr("retrieve", "--input", "labelled.csv", "--output", "out.csv")
    said = [row["cbr_id"] if float(row["cbr_confidence"]) > 0.5 else "none" for row in read_rows("out.csv")]
    assert said == [row["truth"] for row in read_rows("labelled.csv")]


def test_pruning_waits_to_be_asked_and_can_be_undone():
    rows = [{"x": n % 50 + 100 * (n >= 50) + 0.5, "kind": "ab"[n >= 50]} for n in range(100)]
    write_rows("table.csv", [*rows, rows[0], {"x": 20.7, "kind": "b"}])
    cbr("import", "table.csv", "--target", "kind")
    plan = as_json("prune")
    assert (plan["duplicates"], plan["noisy"], as_json("info")["cases"]) == (["101"], ["102"], 102)
    cbr("prune", "--apply")
    assert as_json("info")["cases"] == plan["size_after"] < 50
    cbr("undo")
    assert as_json("info")["cases"] == 102


def test_an_official_list_is_never_pruned(town):
    assert "official" in refused("prune", "--apply")


def test_recommendations_name_their_neighbours():
    found = as_json("recommend", "--input", CASES / "ratings.csv", "--user", "u1")
    rated = {(row["user"], row["item"]): float(row["rating"]) for row in read_rows(CASES / "ratings.csv")}
    assert found
    for item in found:
        assert ("u1", item["item"]) not in rated
        assert all(rated[one["user"], item["item"]] == one["rating"] for one in item["neighbours"])
