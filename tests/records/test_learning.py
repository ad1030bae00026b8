"""Reuse, learning and pruning on plain tables."""

import polars as pl
import pytest
from support import as_json, cbr, read_rows, refused, write_rows

from cbr import CaseBase


def test_ways_to_reuse():
    base = CaseBase.create("cases.db", {"fields": {"x": {"type": "number"}, "y": {"type": "number"}}, "target": "y"})
    base.add(pl.DataFrame({"x": range(20), "y": range(0, 60, 3)}))
    assert base.solve({"x": 21}, k=3, method="vote").value == pytest.approx(54)
    assert base.solve({"x": 4}, method="distance").value == pytest.approx(12)
    assert base.solve({"x": 21}, method="regression").value == pytest.approx(63, abs=0.3)
    assert base.solve({"x": 21}, k=1, adapt=lambda query, cases: cases[0].case["y"] + query["x"]).value == 78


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
