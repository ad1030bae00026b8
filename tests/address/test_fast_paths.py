"""Each fast path gives what the plain one does."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED, needs_shared, read_rows

from cbr.address import Corrector
from cbr.address.index import adding, tables
from cbr.address.match.templates import STREET
from cbr.address.parse.phrase_patterns import PatternSplitter
from cbr.address.parse.phrases import StreetSplitter, name_words
from cbr.address.text_ops import FEW
from cbr.cycle.study import Study
from cbr.jobs.answered import AnsweredTable

WORDS = """
N WEST NORHT E ST AVE STRET LA PARK EXT MAIN O-NEIL 24 3RD TWENTY FIRST TH DR K ROUTE US CR RD 9A NO
COUNTY HWY MM BUS LOOP ROTUE S
""".split()
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@given(st.lists(PHRASES, min_size=20, max_size=40))
def test_splitting_by_pattern_equals_splitting_each_phrase(phrases):
    splitter = StreetSplitter({})
    for words, splits in PatternSplitter(splitter).splits(phrases):
        assert {(own.route or name_words(words[own.start : own.stop]), own.affixes, own.faults) for own in splits} == {
            (parts.name, ",".join(parts.affixes), parts.faults) for parts in splitter.readings(words, typos=True)
        }


@pytest.mark.parametrize("thorough", [False, True])
@given(
    st.sampled_from(["@", "ACME , @", "% @", "@ A"]),
    PHRASES,
    st.sampled_from(["", "%", "2ND FL", "REAR", "RING BELL"]),
    st.sampled_from(["", "LARKMOR", ", TANSY CREEK , OH", "TANSY CREEK OHIO", "DUNMERE", "LARK MOOR", "LA RKMOOR OH"]),
)
def test_reading_a_template_equals_reading_its_text(corrector, thorough, head, phrase, unit, place):
    finder, masked = corrector.base.domain.finder, " ".join(filter(None, (head, phrase, unit, place)))
    (template,), (street,) = finder.template_maker.templates(pl.Series([masked]), thorough=thorough)
    filled = {(text.replace(STREET, street), context) for text, context in finder.reader.readings(template, thorough)}
    assert filled == set(finder.reader.readings(masked, thorough))


AROUND = ["", "", "", "Acme Inc, ", "PO Box 7, ", "Urb. Las Flores ", "Apt 4, ", "(rear) ", "One ", "12 N Main St "]
ENDS = ["", "", " #2", " Apt. 4", " 2nd fl", ", Larkmor", " Tansy Creek OH 45992", " 459901234", ", OH 599", " USA"]
TEXTS = st.tuples(
    st.sampled_from(AROUND),
    st.sampled_from(["12", "12N", "105", "107", "20", "70", "2-4", "12.0", "4480", "105Juniper", ""]),
    st.sampled_from(["N Main St", "mian", "Juniper Av.", "St. Clair Blvd", "OH-86", "Old Quarry Rd", "Main & 3rd"]),
    st.sampled_from(ENDS),
    st.sampled_from(ENDS),
).map(lambda own: f"{own[0]}{own[1]} {own[2]}{own[3]}{own[4]}")


@settings(max_examples=3)
@given(st.lists(TEXTS | st.text("0123 -/#,.;(AaNnRst", max_size=16), min_size=FEW + 1, max_size=FEW + 9))
def test_one_address_at_a_time_equals_a_whole_column(town, texts):
    # Each side has its own corrector, so that neither reads what the other has found.
    with Corrector.open("cases.db") as corrector, Corrector.open("cases.db") as other:
        corrector.retain("721 Old Quarry Rd", "A054")
        texts += ["105 Juniper Ave L arkmoor", "12 N Main Lark moor OH", "23 Whitaker Ln Ta nsy Creek"]
        assert list(map(corrector.correct, texts)) == other.correct_many(texts)
        whole = AnsweredTable(corrector.base, pl.DataFrame({"address": texts}), Study()).answers()
        few = AnsweredTable(corrector.base, pl.DataFrame({"address": texts[:FEW]}), Study()).answers()
        assert few.to_dicts() == whole.head(FEW).to_dicts()


@needs_shared
def test_one_real_address_at_a_time_equals_a_whole_column():
    with Corrector.create("hard.db", SHARED / "addresses" / "hard" / "reference.csv") as corrector:
        files = (SHARED / "addresses" / name / "queries.csv" for name in ("hard", "reported", "parts"))
        texts = [row["address"] for path in files for row in read_rows(path)[:300]]
        with Corrector.open("hard.db") as other:
            assert list(map(corrector.correct, texts)) == other.correct_many(texts)


def test_added_addresses_on_top_of_the_search_data_equal_a_new_index(monkeypatch):
    streets = [f"{name} {kind}" for name in ("Oak", "Elm", "Maple", "Birch", "Cedar") for kind in ("St", "Ave")]
    rows = [
        {"number": str(number), "street": street, "unit": unit, "city": city, "state": "CT", "zip": code}
        for street in streets
        for city, code in (("Ashby", "06010"), ("Bethel", "06020"))
        for number in range(2, 220, 2)
        for unit in (["Apt 1", "Apt 2B"] if number == 10 else [None])
    ]
    added = [
        "7 Oak St, Ashby",
        "999 Elm Ave, Bethel",
        "10 Oak St Apt 3, Ashby",
        "10 Oak St, Bethel",
        "6 1/2 Elm St, Ashby",
    ]
    added += [
        "5 Fox Hollow St, Ashby 06011",
        "9 Fox Hollow St, Ashby 06010",
        "4 Oak St Rear, Ashby",
        "7 Oak St Apt 1, Ashby",
    ]
    texts = [
        *added,
        "7 Oka St",
        "10 Oak St, Ashby",
        "10 Oak St #2B, Ashby",
        "7 Fox Holow St",
        "5 Fox St",
        "997 Elm Ave",
    ]
    texts += ["4 Oak St, Ashby", "10 Maple Ave Apt 1, Bethel", "218 Cedar St, Bethel", "3 Oak St, Lyme"]

    def answers(corrector):
        return [(own.status, own.address, own.confidence, own.alternatives) for own in corrector.correct_many(texts)]

    with Corrector.create("cases.db", rows) as corrector:
        derive, derived = tables.derive, []
        monkeypatch.setattr(tables, "derive", lambda cases: derived.append(cases.height) or derive(cases))
        for text in added:
            corrector.base.undo(corrector.add(text).id)
            corrector.base.add([corrector.base.domain.new_case({"address": text})])
        on_top = answers(corrector)
        assert not derived
        monkeypatch.setattr(adding, "with_added", lambda *_: None)
        with Corrector.open("cases.db") as anew:
            assert answers(anew) == on_top
        assert derived
