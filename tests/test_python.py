"""The Python that people expect, and what a schema can say."""

import json
import math
import random
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import yaml
from pydantic import BaseModel
from support import as_json, cbr, refused

from cbr import CaseBase, CbrError

CARS = [
    {"id": "a", "make": "<b>Audi", "engine": {"power": 110, "fuel": "petrol"}},
    {"id": "b", "make": "Volvo", "engine": {"power": 90, "fuel": "diesel"}},
]


def similarity(field, query, case):
    with CaseBase.from_table([{"x": case}], schema={"fields": {"x": field}}) as base:
        return base.retrieve({"x": query})[0].similarity


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, list])
def test_a_base_from_a_table_is_a_collection(frame):
    with CaseBase.from_table(frame(CARS)) as base:
        assert (len(base), "a" in base, "z" in base, [case["id"] for case in base]) == (2, True, False, ["a", "b"])
        assert base["b"] == {"id": "b", "make": "Volvo", "engine.power": 90, "engine.fuel": "diesel"}
        with pytest.raises(KeyError) as raised:
            base["z"]
        assert isinstance(raised.value, CbrError)
        assert base.to_frame().to_dicts() == list(base)
        assert repr(base) == "<CaseBase of 2 cases: make, engine.power, engine.fuel>"
        found = base.retrieve({"engine": {"power": 95}})
        assert found.to_frame()["id"].to_list() == ["b", "a"]
        assert base.retrieve_many([{"make": "Volvo"}] * 2, k=1).to_frame()["cbr_query"].to_list() == [0, 1]
        assert all("&lt;b&gt;Audi" in own._repr_html_() for own in (base, found))
        path = base.path
    assert not path.exists() and not list(Path().iterdir())


def test_nested_models():
    class Engine(BaseModel):
        power: float
        fuel: str

    class Car(BaseModel):
        make: str
        engine: Engine | None = None

    with CaseBase.create("cars.db", Car) as base:
        base.add([Car(make="Audi", engine=Engine(power=110, fuel="petrol")), Car(make="Fiat")])
        assert [case["engine.power"] for case in base] == [110, None]


@pytest.mark.parametrize("shape", [CARS, {"cars": CARS, "version": 1}, {car["id"]: car for car in CARS}])
@pytest.mark.parametrize(("name", "dump"), [("cars.json", json.dumps), ("cars.yaml", yaml.safe_dump)])
def test_json_and_yaml_case_files(shape, name, dump):
    Path(name).write_text(dump(shape))
    cbr("import", name, "--schema", "auto")
    assert as_json("retrieve", "engine.power=95")[0]["id"] == "b"


@pytest.mark.parametrize(("name", "text"), [("a.json", "[{"), ("a.yaml", "a: [")])
def test_a_broken_case_file(name, text):
    Path(name).write_text(text)
    assert "no valid" in refused("import", name, "--schema", "auto")


@pytest.mark.parametrize(
    ("field", "query", "case", "expected"),
    [
        ({"type": "number", "measure": "threshold", "range": 5}, 10, 15, 1),
        ({"type": "number", "measure": "threshold", "range": 5}, 10, 15.1, 0),
        ({"type": "number", "measure": "exponential", "range": 5}, 10, 20, math.exp(-2)),
        ({"type": "number", "measure": "sigmoid", "range": 5, "steepness": 20}, 10, 15, 0.5),
        ({"type": "number", "measure": "sigmoid", "range": 5}, 10, 10, 1),
        ({"type": "sequence"}, ["a", "b", "c", "d"], ["a", "c", "b", "d"], 0.5),
        ({"type": "sequence", "measure": "common_steps"}, ["a", "b", "c", "d"], ["a", "c", "b", "d"], 0.75),
        ({"type": "sequence", "measure": "in_place"}, ["a", "b"], ["b", "a"], 0),
        ({"type": "sequence", "measure": "warping", "range": 10}, [1, 2, 3], [1, 1, 2, 2, 4], 1 - 1 / 5 / 10),
        ({"type": "vector"}, [1, 0], [1, 1], math.sqrt(0.5)),
        ({"type": "set", "measure": "contains", "parents": {"cat": "pet", "dog": "pet"}}, ["cat"], ["dog", "car"], 0.5),
        ({"type": "set", "parents": {"cat": "pet", "dog": "pet"}}, ["cat", "dog"], ["dog", "cat"], 1),
    ],
)
def test_measures(field, query, case, expected):
    assert similarity(field, query, case) == pytest.approx(expected)


@pytest.mark.parametrize("extreme", [min, max])
def test_the_least_or_most_similar_field_equals_a_scan(extreme):
    chance, field = random.Random(0), {"type": "number", "range": 100}
    rows = [{"id": f"{n:03}", "x": chance.randrange(100), "y": chance.randrange(100)} for n in range(200)]
    with CaseBase.from_table(rows, schema={"aggregate": extreme.__name__, "fields": {"x": field, "y": field}}) as base:
        scores = {
            row["id"]: round(extreme(1 - abs(row[n] - 50) / 100 for n in "xy"), 9) for row in rows if row["x"] != 50
        }
        best = sorted(scores, key=lambda key: (-scores[key], key))
        found = base.retrieve({"x": 50, "y": 50}, k=150, where={"x": {"!=": 50}}, min_similarity=0.9)
        assert [match.id for match in found] == [key for key in best if scores[key] >= 0.9]
