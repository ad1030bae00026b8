"""The Python API of a case base."""

import sqlite3
from datetime import date
from typing import Literal

import pandas as pd
import pydantic
import pytest
from support import as_json, cbr, write_rows

from cbr import CaseBase, InputError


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


def test_names_and_values_stay_text():
    name = 'a"; DROP TABLE cases; --'
    write_rows("odd.csv", [{name: "\x1b[2J[red]x"}, {name: "y"}])
    cbr("import", "odd.csv", "--schema", "auto")
    assert "\\x1b[2J[red]x" in cbr("retrieve", f"{name}=x").stdout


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
