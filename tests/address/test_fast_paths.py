"""Each fast path gives what the plain one does."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from support import CASES, as_json, cbr, corrected, listed

from cbr.address import Corrector
from cbr.address.index.slip_keys import MOST_EDITS, slip_keys
from cbr.address.parse.phrase_patterns import PatternSplitter
from cbr.address.parse.phrases import StreetSplitter
from cbr.editions import table_import

WORDS = """
N WEST NORHT E ST AVE STRET LA PARK EXT MAIN O-NEIL 24 3RD TWENTY FIRST TH DR K ROUTE US CR RD 9A NO
COUNTY HWY MM BUS LOOP ROTUE S
""".split()
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(tuple)


@given(st.lists(PHRASES, min_size=20, max_size=40))
def test_splitting_by_pattern_equals_splitting_each_phrase(phrases):
    splitter = StreetSplitter({})
    by_pattern = PatternSplitter(splitter)
    for words in phrases:
        fast = {(split.name_in(words), split.affixes, split.faults) for split in by_pattern.splits(words)}
        plain = {(parts.name, ",".join(parts.affixes), parts.faults) for parts in splitter.readings(words, typos=True)}
        assert fast == plain


@given(st.lists(st.text("ABC", min_size=1, max_size=9), min_size=40, max_size=60))
def test_the_keys_of_slips_miss_no_name_that_a_scan_finds(names):
    for name in names:
        most_edits = min(MOST_EDITS, (len(name) - 1) // 2)
        filed_under = slip_keys(name, most_edits)
        for typed in names:
            edits = OSA.distance(typed, name)
            if edits <= most_edits:
                assert filed_under & slip_keys(typed, edits), (typed, name)


AROUND = ["", "", "", "Acme Inc, ", "PO Box 7, ", "Urb. Las Flores ", "Apt 4, ", "(rear) ", "One ", "12 N Main St "]
ENDS = ["", "", " #2", " Apt. 4", " 2nd fl", ", Larkmor", " Tansy Creek OH 45992", " 459901234", ", OH 599", " USA"]
TEXTS = st.tuples(
    st.sampled_from(AROUND),
    st.sampled_from(["12 ", "12N ", "105 ", "107 ", "20 ", "70 ", "2-4 ", "12.0 ", "4480 ", "105", ""]),
    st.sampled_from(["N Main St", "mian", "Juniper Av.", "St. Clair Blvd", "OH-86", "Old Quarry Rd", "Main & 3rd"]),
    st.sampled_from(ENDS),
    st.sampled_from(ENDS),
).map("".join)


@settings(max_examples=3)
@given(st.lists(TEXTS | st.text("0123 -/#,.;(AaNnRst", max_size=16), min_size=60, max_size=80))
def test_no_answer_depends_on_what_was_asked_before(town, corrector, texts):
    by_itself = []
    for text in texts:
        with Corrector.open(town) as fresh:
            by_itself.append(fresh.correct(text))
    assert corrector.correct_many(texts) == by_itself


def test_a_state_is_no_slip_in_the_name_of_a_long_town():
    with Corrector.create("cases.db", listed("4 Oak St, Middletown")) as corrector:
        answer = corrector.correct("4 Oak St Middletown CT")
    assert (answer.status, answer.changes) == ("exact", [])


STREETS = [f"{name} {kind}" for name in ("Oak", "Elm", "Maple", "Birch", "Cedar") for kind in ("St", "Ave")]
ROWS = [
    {"number": str(number), "street": street, "unit": unit, "city": city, "state": "CT", "zip": code}
    for street in STREETS
    for city, code in (("Ashby", "06010"), ("Bethel", "06020"))
    for number in range(2, 220, 8)
    for unit in (["Apt 1", "Apt 2B"] if number == 10 else [None])
]
ADDED = [
    "7 Oak St, Ashby",
    "999 Elm Ave, Bethel",
    "10 Oak St Apt 3, Ashby",
    "10 Oak St, Bethel",
    "2 1/2 Elm St, Ashby",
    "5 Fox Hollow St, Ashby 06011",
    "9 Fox Hollow St, Ashby 06010",
    "2 Oak St Rear, Ashby",
]
ASKED = [*ADDED, "7 Oka St", "10 Oak St #2B, Ashby", "7 Fox Holow St", "5 Fox St", "997 Elm Ave", "3 Oak St, Lyme"]


def sql(statement, db="cases.db"):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_an_index_that_was_changed_equals_one_that_is_written_anew():
    with Corrector.create("cases.db", ROWS) as corrector:
        index_sets = sql("SELECT id FROM lookup_sets")
        for text in ADDED:
            corrector.base.undo(corrector.add(text).id)
            corrector.base.add([corrector.base.domain.new_case({"address": text})])
        corrector.base.remove([corrector.correct("18 Elm St, Ashby").id])
        asked = [*ASKED, "18 Elm St, Ashby"]
        changed = corrector.correct_many(asked)
    assert sql("SELECT id FROM lookup_sets") == index_sets

    sql("DELETE FROM lookup_sets")
    sql("DELETE FROM lookups")
    with Corrector.open("cases.db") as anew:
        assert anew.correct_many(asked) == changed


def test_a_streamed_list_equals_one_that_is_read_whole(monkeypatch):
    cbr("import", CASES / "town.csv", "--db", "whole.db")
    monkeypatch.setattr(table_import, "PART_ROWS", 40)
    cbr("import", CASES / "town.csv")
    assert not sql("SELECT * FROM derived")
    assert sorted(sql("SELECT * FROM cases"), key=str) == sorted(sql("SELECT * FROM cases", "whole.db"), key=str)
    assert corrected() == corrected(CASES / "typed.csv", "--db", "whole.db")


HEAVY = "[name for name in ('polars', 'numpy', 'sqlmodel') if name in sys.modules]"


@pytest.mark.parametrize(
    "program",
    [
        "from cbr.cli import main; main(['correct', '105 Junper Ave'], standalone_mode=False)",
        "from cbr.jobs import helper; from cbr.cycle.view import View; from cbr.store import Database; import pathlib\n"
        "version = View.load(Database.open(pathlib.Path('cases.db')), {}, None).version\n"
        "print(helper.work(helper.Task('cases.db', [], None, version), {'address': ['105 Junper Ave']}, 1))",
    ],
    ids=["one address", "a worker"],
)
def test_a_search_needs_no_heavy_library(town, program):
    assert as_json("correct", "105 Junper Ave")["id"] == "A025"
    script = f"import json, sys\n{program}\nprint(json.dumps({HEAVY}))"
    *answer, heavy = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert "105 Juniper Ave" in "".join(answer)
    assert json.loads(heavy) == []
