"""The records in JSON and YAML, and the index of a pandas frame."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from cbr import CaseBase, InputError
from cbr.files import read_table

LISTED = [{"id": "a", "name": "kettle"}, {"id": "b", "name": "pan"}]
BY_ID = {"a": {"name": "kettle"}, "b": {"name": "pan"}}


def records_in(name, text):
    Path(name).write_text(text)
    return read_table(name).drop("cbr_row").to_dicts()


@pytest.mark.parametrize("name", ["t.json", "t.yaml"])
@pytest.mark.parametrize(
    "document",
    [
        LISTED,
        BY_ID,
        {"cases": BY_ID},
        {"version": 1, "products": BY_ID},
        {"features": LISTED},
        {"data": {"cases": BY_ID}},
        {"meta": {"count": 2}, "result": {"count": 2, "records": LISTED}},
        {"links": [{"to": "next"}], "items": LISTED},
    ],
)
def test_records_under_a_key(name, document):
    assert records_in(name, json.dumps(document)) == LISTED


def test_records_that_hold_lists_are_not_taken_apart():
    orders = {"a": {"items": [{"n": 1}]}, "b": {"items": [{"n": 2}]}}
    assert [record["id"] for record in records_in("t.json", json.dumps(orders))] == ["a", "b"]


@pytest.mark.parametrize(("name", "count"), [("t.jsonl", 1), ("t.jsonl", 2), ("t.json", 1), ("t.json", 2)])
def test_a_field_named_features_is_no_geojson(name, count):
    line = '{"name": "flat", "features": ["lift", "garden"]}\n'
    assert records_in(name, line * count) == [{"name": "flat", "features": "lift;garden"}] * count


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.yaml", "a: {n: 1}\nb: {n: 2}\na: {n: 3}", "'a' is used twice"),
        ("t.json", '{"a": {"n": 1}, "a": {"n": 1}}', "'a' is used twice"),
        ("t.jsonl", '{"n": 1}\n{"n": 1, "n": 2}', "in line 2, the id or key 'n' is used twice"),
        ("t.json", json.dumps({"train": LISTED, "test": LISTED}), "several lists of records, under 'train', 'test'"),
        ("t.yaml", "- {n: 1}\n---\n- {n: 2}", "several YAML documents"),
        ("t.yaml", "- &a {n: 1}\n- *a", "aliases"),
        ("t.yaml", "[" * 20_000 + "]" * 20_000, "limit of 100 levels"),
        ("t.json", "[" * 20_000 + "]" * 20_000, "limit of 100 levels"),
        ("t.json", '{"a":' * 200 + "1" + "}" * 200, "limit of 100 levels"),
        ("t.jsonl", '{"a":' * 200 + "1" + "}" * 200, "limit of 100 levels"),
        ("t.json", json.dumps([{"n": "x" * 2_000_001}]), "limit of 2,000,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_nothing_is_dropped_without_a_word(name, text, cause):
    with pytest.raises(InputError, match=cause):
        records_in(name, text)


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({"id": [3, 1, 2], "name": ["kettle", "pan", "toaster"]}).set_index("id")
    with CaseBase.from_table(frame, "t.db") as base:
        assert (base["3"]["name"], base["1"]["name"]) == ("kettle", "pan")
        base.add(pd.DataFrame({"id": [9], "name": ["wok"], "batch": [1]}).set_index(["id", "batch"]))
        assert base["9"]["name"] == "wok"


def test_an_index_that_parquet_holds_as_a_range():
    index = {"kind": "range", "name": "id", "start": 10, "stop": 6, "step": -2}
    metadata = {"pandas": json.dumps({"index_columns": [index]})}
    pl.DataFrame({"name": ["kettle", "pan"]}).write_parquet("t.parquet", metadata=metadata)
    assert read_table("t.parquet").rows() == [(10, "kettle", 1), (8, "pan", 2)]
