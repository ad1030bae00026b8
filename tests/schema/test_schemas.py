"""Schemas, given and inferred."""

from pathlib import Path

import pytest
from support import as_json, cbr, refused, write_rows

from cbr import CaseBase, SchemaError


def test_all_faults_of_a_schema_are_reported_at_once():
    with pytest.raises(SchemaError, match=r"(?s)fields\.a.*fields\.b"):
        CaseBase.create("cases.db", {"fields": {"a": {"type": "colour"}, "b": {"type": "number", "measure": "indel"}}})
    assert not Path("cases.db").exists()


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
