"""What goes in through Python comes out equal, or is refused with its field's name."""

import itertools
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from pathlib import Path
from typing import Literal

import pydantic
import pytest
import sqlmodel
from hypothesis import given, settings
from hypothesis import strategies as st

from cbr import CaseBase, CbrError, InputError, SchemaError, StoreError


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Size(IntEnum):
    SMALL = 1
    LARGE = 2


class Inner(pydantic.BaseModel):
    depth: int = 1


WORDS = st.text("abZé1 ;", min_size=1, max_size=4).filter(lambda text: text == text.strip())
NUMBERS = st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False) | st.decimals(-9, 9, places=2)
MOMENTS = st.dates() | st.datetimes(timezones=st.sampled_from([None, UTC]))
ODD = st.sampled_from([Colour.RED, Size.LARGE, Inner(), b"x", {"a": [1, None]}])
VALUES = {
    "text": WORDS | ODD,
    "symbol": WORDS | ODD,
    "number": st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False),
    "boolean": st.booleans(),
    "date": MOMENTS,
    "set": st.lists(WORDS) | st.lists(st.floats(-9, 9)) | st.lists(WORDS | st.booleans() | ODD),
    "point": st.tuples(st.floats(-90, 90), st.floats(-180, 180)),
    "carried": WORDS | NUMBERS | MOMENTS | ODD | st.booleans() | st.lists(st.integers()) | st.sets(st.integers()),
}
NAMES = (f"{number}.db" for number in itertools.count())


@pytest.mark.parametrize("kind", VALUES)
@settings(max_examples=30)
@given(st.data())
def test_a_value_comes_out_equal_or_is_refused_by_name(kind, data):
    fields = {"key": {"type": "number"}} | ({} if kind == "carried" else {"value": {"type": kind}})
    kept, path = {}, next(NAMES)
    with CaseBase.create(path, {"fields": fields, "carried": ["value"] * (kind == "carried")}) as base:
        for value in data.draw(st.lists(VALUES[kind], min_size=1, max_size=3)):
            try:
                kept[base.add([{"key": 1, "value": value}])[0]] = value
            except InputError as error:
                assert "'value'" in str(error)
    with CaseBase.open(path) as base:
        assert {key: base.get(key)["value"] for key in kept} == kept
        assert {match.id: match.case["value"] for match in base.retrieve({"key": 1})} == kept


class Thing(pydantic.BaseModel):
    model_config = {"json_schema_extra": {"examples": [{}], "carried": ["stock", "bought"]}}
    name: str = pydantic.Field(json_schema_extra={"example": "lamp", "x-order": 1, "weight": 2})
    seen: datetime
    sizes: list[float]
    tags: list[str]
    colour: Colour
    size: Size
    grade: Literal[1, 2]
    price: Decimal
    stock: int
    bought: date

    @pydantic.computed_field
    def label(self) -> str:
        return self.name.title()


def test_a_model_comes_back_whole():
    values = {"seen": datetime(2024, 5, 1, 9, 30), "sizes": [2.5, 1.0, 2.5], "tags": [], "bought": date(2020, 1, 2)}
    thing = Thing(
        name="lamp", colour=Colour.RED, size=Size.LARGE, grade=2, price=Decimal("0.10"), stock=2**60 + 1, **values
    )
    with CaseBase.create("things.db", Thing) as base:
        (key,) = base.add([thing])
        assert base.get(key) == {"id": key, **dict(thing)}
        assert base.retrieve(thing, where={"seen": {"<=": date(2024, 5, 1)}})[0].similarity == 1
        assert base.schema.fields["name"].weight == 2


def test_a_slip_in_a_setting_is_still_reported():
    class Slip(pydantic.BaseModel):
        name: str = pydantic.Field(json_schema_extra={"wieght": 2})

    with pytest.raises(SchemaError, match="wieght"):
        CaseBase.create("slip.db", Slip)


class Part(sqlmodel.SQLModel, table=True):
    id: int | None = sqlmodel.Field(default=None, primary_key=True)
    name: str


def test_an_expired_row_is_loaded_again_or_refused():
    sqlmodel.SQLModel.metadata.create_all(engine := sqlmodel.create_engine("sqlite://"))
    with CaseBase.create("parts.db", Part) as base:
        with sqlmodel.Session(engine) as session:
            session.add_all(parts := [Part(name="bolt"), Part(name="nut")])
            session.commit()
            assert base.get(base.add(parts[:1])[0])["name"] == "bolt"
        with pytest.raises(InputError, match="Part cannot be read"):
            base.add(parts[1:])
    engine.dispose()


def test_memory_is_no_file_name_and_a_closed_base_takes_nothing():
    schema = {"fields": {"name": {"type": "text"}}}
    with pytest.raises(CbrError, match="is a file"):
        CaseBase.create(":memory:", schema)
    assert not list(Path().iterdir())
    (base := CaseBase.create("closed.db", schema)).close()
    with pytest.raises(StoreError, match="closed"):
        base.add([{"name": "x"}])


def test_symbols_sets_and_decisions_hold_in_any_spelling_but_signs_count():
    fields = {
        "name": {"type": "text"},
        "place": {"type": "symbol"},
        "skills": {"type": "set"},
        "unit": {"type": "symbol"},
    }
    with CaseBase.create("firms.db", {"fields": fields}) as base:
        base.add([{"name": "a", "place": "Old Town", "skills": "SQL;C++", "unit": "mW"}, {"name": "b", "unit": "MW"}])
        asked = {"place": "old\N{NO-BREAK SPACE}town", "skills": ["c++", "sql"]}
        assert [match.similarity for match in base.retrieve(asked, where=asked | {"skills": "sql"})] == [1]
        assert [(match.id, match.similarity) for match in base.retrieve({"unit": "MW"})] == [("2", 1), ("1", 0)]
        for query in ({"name": "The Old Firm"}, {"name": "C++"}, {"name": "1.5"}, {"unit": "mW"}, {"skills": "a;B"}):
            base.decide(query, "2")
        same = [{"name": " the old-firm."}, {"name": "c++"}, {"skills": ["b", "A"]}]
        others = [{"name": "C#"}, {"name": "15"}, {"unit": "MW"}]
        assert [bool(base.retrieve(query)[0].decided_by) for query in same + others] == [True] * 3 + [False] * 3
