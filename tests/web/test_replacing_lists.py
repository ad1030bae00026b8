"""What the page keeps when one list takes the place of another."""

import time
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from support import CASES, as_json, cbr, read_rows, refused, write_rows

from cbr.web.access import AccessRules
from cbr.web.app import create_app


def imported(path, how, **form):
    """Upload a list and import it, as the page does. Return the ended task."""
    with TestClient(create_app(Path("cases.db"), AccessRules()), base_url="http://127.0.0.1") as client:
        client.put("/page/upload/list", params={"name": Path(path).name}, content=Path(path).read_bytes())
        assert client.post("/page/import", params={"how": how}, json=form).is_success
        while (progress := client.get("/page/progress").json())["running"]:
            time.sleep(0.02)
    assert progress["error"] is None
    return progress


@pytest.mark.parametrize("target", ["rent", "area"])
def test_replacing_a_table_keeps_its_schema(flats, target):
    write_rows("new.csv", read_rows(CASES / "flats.csv")[:40])
    imported("new.csv", "replace", kind="records", target=target)
    about = as_json("info")
    assert (about["cases"], about["target"]) == (40, target)
    assert about["fields"]["condition"]["values"] == ["poor", "fair", "good", "new"]
    assert "imported from" in refused("dedupe", "-o", "new.csv")


def test_a_schema_that_cannot_be_kept_is_named_before_anything_changes(flats):
    rows = [{name: row[name] for name in row if name != "balcony"} for row in read_rows(CASES / "flats.csv")]
    compared = imported(write_rows("new.csv", rows), "compare", kind="records", target="rent")
    assert "schema cannot be kept, as the new list has no column 'balcony'" in compared["result"]["warning"]
    compared = imported(CASES / "flats.csv", "compare", kind="records")
    assert "it is made for a column to predict" in compared["result"]["warning"]
    assert "balcony" in as_json("info")["fields"]


def test_starting_again_keeps_the_centrelines(town):
    cbr("import", CASES / "streets.csv", "--streets")
    lines = as_json("info")["streets"]
    imported(write_rows("new.csv", read_rows(CASES / "town.csv")[:9]), "again")
    assert (as_json("info")["cases"], as_json("info")["streets"]) == (9, lines)
    assert as_json("correct", "Juniper & Main St, Larkmoor")["located"]
