"""No value is changed by the type that is inferred for it, by its file's number marks, or by a change of schema."""

import itertools
import random
from datetime import date, datetime
from pathlib import Path

import pytest
from support import cbr, refused, write_book, write_rows

from cbr import CaseBase, InputError

LONG_CODE = "12345678901234567891"


def imported(values):
    """The inferred type of a column, and the values that come back."""
    rows = [{"size": 3 * n, "value": value} for n, value in enumerate(values)]
    with CaseBase.from_table(rows) as base:
        field = base.schema.fields.get("value")
        return field and field.type, [base.get(str(n + 1))["value"] for n in range(len(values))]


def stored(*names):
    with CaseBase.open("cases.db") as base:
        return [[base.get(str(n + 1))[name] for n in range(len(base))] for name in names]


@pytest.mark.parametrize(
    "clauses",
    [
        ["The pump failed", "we replaced it", "it was tested"],
        ["Pump failed.", "Seal replaced.", "Valve checked."],
        ["customer called about late invoice", "sent copy by registered mail", "closed"],
        ["Tom &amp", "Jerry &amp", "Co &amp"],
    ],
)
def test_prose_with_semicolons_is_no_set(clauses):
    values = ["; ".join(order) for order in itertools.permutations(clauses)] * 2
    field_type, back = imported(values)
    assert field_type != "set"
    assert back == values


def test_labels_are_a_set_whose_order_is_kept_and_does_not_count():
    labels = ["science fiction", "R&B|soul", "Acme Inc.", "drama"]
    lists = [list(order) for order in itertools.permutations(labels, 2)]
    assert imported(["; ".join(members) for members in lists]) == ("set", lists)
    with CaseBase.from_table([{"title": f"film {n}", "tags": ";".join(tags)} for n, tags in enumerate(lists)]) as base:
        assert base.retrieve({"title": "film 0", "tags": lists[0][::-1]})[0].similarity == pytest.approx(1)


@pytest.mark.parametrize("codes", [[LONG_CODE, "12345678901234567892"], ["+15550100123", "+15550100199"], ["007", "8"]])
def test_codes_are_no_numbers(codes):
    assert imported(codes * 2)[1] == codes * 2


@pytest.mark.parametrize("lenient", [False, True])
def test_a_number_field_refuses_what_it_would_round(lenient):
    schema = {"fields": {"code": {"type": "number", "lenient": lenient}}}
    with pytest.raises(InputError, match=f"'code'.*{LONG_CODE}"):
        CaseBase.from_table([{"code": "1"}, {"code": LONG_CODE}], schema=schema)


def test_a_date_keeps_its_time():
    assert imported(["2024-01-31 14:30", "1 Feb 2024 12:05 AM", "2024-02-02 00:00:00"]) == (
        "date",
        [datetime(2024, 1, 31, 14, 30), datetime(2024, 2, 1, 0, 5), date(2024, 2, 2)],
    )


def test_text_in_a_set_or_sequence_comes_back_in_its_order():
    chance = random.Random(22)
    lists = [chance.choices(["b", "a", "Z z", "é", "007", "x|y"], k=chance.randint(2, 5)) for _ in range(50)]
    for field_type in ("set", "sequence"):
        with CaseBase.create(f"{field_type}.db", {"fields": {"value": {"type": field_type}}}) as base:
            ids = base.add([{"value": shape(members)} for members in lists for shape in (";".join, tuple)])
            assert [base.get(case_id)["value"] for case_id in ids] == [members for members in lists for _ in "12"]
    with CaseBase.open("sequence.db") as base, pytest.raises(InputError, match="blank steps"):
        base.add([{"value": "1;;2"}])


def test_another_column_shows_what_a_comma_means():
    Path("homes.csv").write_text('area,price\n"1,840","1,250,000"\n"2,100","980,000"\n"1,420","715,500"\n')
    cbr("import", "homes.csv", "--schema", "auto", "--write-schema", "homes.toml")
    assert stored("area", "price") == [[1840, 2100, 1420], [1_250_000, 980_000, 715_500]]
    assert cbr("retrieve", "--input", "homes.csv").stdout.count(",1.0,") >= 3
    Path("next.csv").write_text('area,price\n"1,840","1.250,5"\n')
    cbr("import", "next.csv", "--schema", "homes.toml", "--db", "next.db")
    with CaseBase.open("next.db") as base:
        assert base.get("1")["area"] == 1.84


def test_a_workbooks_text_is_read_by_its_decimal_commas_and_its_number_cells_are_not():
    rows = [["price", "count", "weight"], ["1.234,5", 3, 0.5], ["99,95", "1.500", 1.125], ["15,25", 7, 2]]
    cbr("import", write_book("stock.xlsx", {"Sheet": rows}), "--schema", "auto")
    assert stored("price", "count", "weight") == [[1234.5, 99.95, 15.25], [3, 1500, 7], [0.5, 1.125, 2]]


@pytest.mark.parametrize(
    ("row", "readings"),
    [
        ({"a": "1,840", "b": "2,100"}, "1840 or 1.84"),
        ({"a": "1,840", "b": "3.5"}, "1840 or 1.84"),
        ({"a": "1,840", "b": "1,250,000", "c": "1.234,5"}, "1840 or 1.84"),
        ({"a": "1.125", "b": "1.234,5"}, "1.125 or 1125"),
    ],
)
def test_a_mark_that_nothing_settles_is_refused(row, readings):
    assert f"could be {readings}" in refused("import", write_rows("table.csv", [row]), "--schema", "auto")


def retype(base, settings):
    base.change_schema({"fields": {"key": {"type": "number"}} | ({"value": settings} if settings else {})})


def base_with(settings, value, name="cases.db"):
    base = CaseBase.create(name, {"fields": {"key": {"type": "number"}, "value": settings}})
    base.add([{"key": 1, "value": value}])
    return base


TEXT, NUMBER = {"type": "text"}, {"type": "number"}
TYPES = [
    TEXT,
    NUMBER,
    {"type": "number", "lenient": True},
    {"type": "ordered", "values": ["Low", "7"]},
    *({"type": name} for name in ("boolean", "date", "set", "sequence", "vector", "point")),
    None,
]
TEXTS = ["007", "7", "1", "1.50", "0.1", LONG_CODE, "n/a", "true", "yes", "low", "b;a;b", "a|b", "1;2", "1.5,2.5"]
TEXTS += ["2024-01-31", "31 Jan 2024", "2024-01-31T10:30:00", "1,840"]


def test_any_change_of_type_can_be_changed_back_or_is_refused_by_name():
    chance = random.Random(22)
    outcomes = set()
    for number, text in enumerate(TEXTS):
        with base_with(TEXT, text, f"{number}.db") as base:
            for settings in chance.sample(TYPES, 6):
                try:
                    retype(base, settings)
                    outcomes.add("changed")
                except InputError as error:
                    assert f"Field 'value', case 1: {text!r}" in str(error)
                    outcomes.add("refused")
            retype(base, TEXT)
            assert base.get("1")["value"] in (text, {"1": "true", "true": "1"}.get(text))
    assert outcomes == {"changed", "refused"}


@pytest.mark.parametrize("code", ["007", LONG_CODE])
def test_the_command_refuses_to_make_a_code_a_number(code):
    base_with(TEXT, code).close()
    Path("new.toml").write_text('[fields]\nkey = {type = "number"}\nvalue = {type = "number"}')
    assert f"Field 'value', case 1: '{code}'" in refused("schema", "new.toml")
    assert stored("value") == [[code]]


def test_a_number_that_is_only_carried_stays_a_number():
    with base_with(NUMBER, 1.5) as base:
        retype(base, None)
        assert base.get("1")["value"] == 1.5


def test_a_value_in_the_history_outlives_a_change_and_a_change_back():
    with base_with(TEXT, "007") as base:
        update = base.update("1", {"value": "8"})
        base.decide({"value": "007"}, "1")
        retype(base, NUMBER)
        assert base.get("1")["value"] == 8
        assert not base.retrieve({"value": 7})[0].decided_by
        with pytest.raises(InputError, match="'007' would become '7'"):
            base.undo(update.id)
        retype(base, TEXT)
        assert base.retrieve({"value": "007"})[0].decided_by
        base.undo(update.id)
        assert base.get("1")["value"] == "007"
