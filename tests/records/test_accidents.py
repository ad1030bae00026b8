"""An answer depends on what the cases say, and not on their order, their copies, their spacing or one wild value."""

import random
import sqlite3

import pandas as pd
import polars as pl
import pytest
from support import as_json, cbr, read_rows, refused, write_rows

from cbr import CaseBase, InputError
from cbr.evaluation import Split, evaluate_prediction

DISTRICTS = {"Old Town": 1.3, "North End": 1.0, "Far Fields": 0.7}
SEEDS = range(2)


def flats(seed, count=150):
    generator = random.Random(seed)
    rows = []
    for _ in range(count):
        district = generator.choice(list(DISTRICTS))
        area = round(generator.lognormvariate(4.1, 0.45), 2)
        rent = round(12 * area * DISTRICTS[district] * generator.lognormvariate(0, 0.08))
        rows.append({"district": district, "area": area, "built": generator.randrange(1900, 2020), "rent": rent})
    return rows


def solved(cases, queries, **options):
    with CaseBase.from_table(cases, target="rent") as base:
        return base.solve_many(queries, **options).to_frame()


@pytest.mark.parametrize("seed", SEEDS)
def test_cases_given_twice_keep_their_interval(seed):
    cases, tested = flats(seed), flats(seed + 10, 300)
    once, twice = solved(cases, tested), solved(cases * 2, tested)
    truth = pl.Series([row["rent"] for row in tested])
    assert ((twice["cbr_low"] <= truth) & (truth <= twice["cbr_high"])).mean() > 0.82
    assert twice["cbr_confidence"].mean() == pytest.approx(once["cbr_confidence"].mean(), abs=0.03)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_cases_changes_no_number(seed):
    cases = flats(seed, 300)
    queries = [*flats(seed + 10, 10), {"district": "Old Town"}]
    by_rent = solved(sorted(cases, key=lambda row: row["rent"]), queries)
    assert by_rent["cbr_solution"].to_list() == pytest.approx(
        solved(cases, queries)["cbr_solution"].to_list(), rel=1e-3
    )


@pytest.mark.parametrize("options", [{}, {"method": "vote"}, {"method": "distance", "k": 9}])
@pytest.mark.parametrize("first", ["lost", "saved"])
def test_the_majority_of_equal_cases_wins_wherever_it_stands(first, options):
    counts = {("upper", "lost"): 280, ("upper", "saved"): 420, ("lower", "lost"): 400, ("lower", "saved"): 250}
    cases = [{"deck": deck, "fate": fate} for (deck, fate), count in counts.items() for _ in range(count)]
    cases.sort(key=lambda case: case["fate"] != first)
    with CaseBase.from_table([case | {"id": f"{n:04}"} for n, case in enumerate(cases)], target="fate") as base:
        upper, lower = base.solve_many([{"deck": "upper"}, {"deck": "lower"}], **options)
    assert (upper.value, lower.value) == ("saved", "lost")
    assert upper.confidence == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_wild_price_changes_little(seed):
    cases, tested = flats(seed), flats(seed + 10, 100)
    plain, wild = solved(cases, tested), solved([cases[0] | {"rent": 2_000_000}, *cases[1:]], tested)
    assert wild["cbr_confidence"].mean() == pytest.approx(plain["cbr_confidence"].mean(), abs=0.1)
    assert (wild["cbr_solution"] / plain["cbr_solution"] - 1).abs().median() < 0.06


def test_she_says_how_near_is_near_enough():
    cases = flats(0)
    with CaseBase.from_table(cases, "cases.db", target="rent") as base:
        query = {"district": "Old Town", "area": 60, "built": 1960}
        narrow, wide = (base.solve(query, tolerance=tolerance) for tolerance in (5, "50%"))
        assert narrow.confidence < 0.3 and wide.status == "accepted"
        with pytest.raises(InputError, match="tolerance"):
            base.solve(query, tolerance="some")
    assert as_json("solve", "district=Old Town", "area=60", "built=1960", "--tolerance", "50%")["status"] == "accepted"


@pytest.mark.parametrize("spelling", ["Old  Town", "Old\u00a0Town", " old town"])
def test_a_symbols_spacing_changes_nothing(spelling):
    cases = flats(0)
    mixed = [
        case | {"district": spelling} if case["district"] == "Old Town" and n % 2 else case
        for n, case in enumerate(cases)
    ]
    plain = solved(cases, [{"district": name, "area": 70} for name in ("Old Town", spelling)])["cbr_solution"]
    assert plain[1] == pytest.approx(plain[0])
    assert solved(mixed, [{"district": spelling, "area": 70}])["cbr_solution"][0] == pytest.approx(plain[0], rel=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_number_is_possible_and_its_cases_explain_it(seed):
    generator = random.Random(seed)
    cases = [{"area": area, "rent": 15 * area - 200 + generator.gauss(0, 20)} for area in range(30, 120)]
    with CaseBase.from_table(cases, target="rent") as base:
        for solution in base.solve_many([{"area": area} for area in (-500, 0, 10, 31.5, 75.5, 400)]):
            assert 0 < solution.low <= solution.value
            assert sum(own.adjusted * own.influence for own in solution.grid) == pytest.approx(solution.value)
            explained = [own.adjusted - own.adjustments.get("other cases", 0) for own in solution.grid]
            assert min(explained) - 1e-6 <= solution.value <= max(explained) + 1e-6
        assert base.solve({"area": -500}).status != "accepted"


def patients(seed, count):
    generator = random.Random(seed)
    ages = [round(generator.uniform(20, 90), 1) for _ in range(count)]
    return [{"age": age, "stroke": int(generator.random() < (0.09 if age > 60 else 0.004))} for age in ages]


def test_a_rare_class_is_not_voted_away():
    with CaseBase.from_table(patients(0, 1200), "cases.db", target="stroke") as base:
        young, old = base.solve({"age": 30}), base.solve({"age": 80})
        assert (young.value, young.status) == (0, "accepted") and not young.value
        assert (old.value, old.status) == (0, "review")
        assert base.solve({"age": 80}, class_weights={1: 25}).value == 1
        assert base.solve({"age": 30}, class_weights="balanced").value == 0
        result = evaluate_prediction(base, split=Split("holdout"), learners=["case-based"])
    assert list(result.scores["case-based"])[1] == "balanced_accuracy"
    assert 30 < result.accepted["accepted"] < 80
    assert as_json("solve", "age=80", "--class-weight", "balanced")["value"] == 1
    assert "class" in refused("solve", "age=80", "--class-weight", "2=5")


def test_an_application_gives_rows_as_it_has_them():
    frame = pd.DataFrame(flats(0, 40)).assign(code=lambda own: own.index + 100, note="seen", zip="1234")
    frame["area"] = frame["area"].astype(str).str.replace(".", ",")
    with CaseBase.from_table(
        frame, target="rent", id="code", carried="note", types={"zip": "symbol"}, decimal=","
    ) as base:
        assert base.schema.carried == ("note",) and base.schema.fields["zip"].type == "symbol"
        assert base["100"]["area"] == flats(0)[0]["area"]
        connection = sqlite3.connect(":memory:")
        connection.row_factory = sqlite3.Row
        row = connection.execute("SELECT 'Old Town' AS district, 70 AS area").fetchone()
        solution = base.solve(pd.Series({"district": "Old Town", "area": 70}))
        assert base.solve(row).value == solution.value
        assert len(str(solution).splitlines()) < 10 and max(map(len, str(solution).splitlines())) <= 100

        queries = pd.DataFrame({"Area": ["70", "large", "50"], "caller": ["a", "b", "c"]})
        assert [own.value is None for own in base.solve_many(queries)] == [False, True, False]
        assert "'large'" in base.solve_many(queries)[1].notes[0]
        assert "'large'" in base.retrieve_many(queries)[1].notes[0]
        assert "'rent' does not count" in base.retrieve({"area": 70, "rent": 900})[0].notes[0]


def test_a_bad_cell_in_a_file_fails_its_own_row():
    cbr("import", write_rows("flats.csv", flats(0, 40)), "--target", "rent")
    cbr("solve", "--input", write_rows("asked.csv", [{"area": "70"}, {"area": "large"}]), "--output", "out.csv")
    good, bad = read_rows("out.csv")
    assert good["cbr_solution"] and (bad["cbr_solution"], bad["cbr_status"]) == ("", "no_match")
    assert "row 3: 'large'" in bad["cbr_message"]


@pytest.mark.parametrize(
    ("where", "condition", "ids"),
    [
        ({"colour": {"not in": ["red", "blue"]}}, ["colour!=red", "colour!=blue"], {"3"}),
        ({"name": {"contains": "LAMP"}}, ["name~LAMP"], {"1", "4"}),
        ({"colour": {"missing": True}}, ["colour="], {"4"}),
        ({"colour": {"missing": False}}, ["colour!="], {"1", "2", "3"}),
    ],
)
def test_filters(where, condition, ids):
    rows = [("desk lamp", "red"), ("desk", "blue"), ("chair", "green"), ("Lamp oil", None)]
    with CaseBase.from_table([{"name": name, "colour": colour} for name, colour in rows], "cases.db") as base:
        assert {match.id for match in base.retrieve({"name": "desk"}, where=where)} == ids
    flags = [word for text in condition for word in ("--where", text)]
    assert {match["id"] for match in as_json("retrieve", "name=desk", *flags)} == ids


def test_a_file_of_queries_is_told_that_its_target_does_not_count():
    cbr("import", write_rows("flats.csv", flats(0, 40)), "--target", "rent")
    with_target = write_rows("with.csv", [{"area": 70, "Rent": 900}])
    without = write_rows("without.csv", [{"area": 70}])
    assert "'rent' does not count" in cbr("retrieve", "--input", with_target).stderr
    assert "does not count" not in cbr("retrieve", "--input", without).stderr
