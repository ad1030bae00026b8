"""Each fast path against a plain, slow one."""

import csv
import random
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel
from support import TYPED, corrected

from cbr import CaseBase
from cbr.address.match.templates import STREET
from cbr.address.parse.phrase_batches import BatchSplitter
from cbr.address.parse.phrases import StreetSplitter
from cbr.files import read_table

SCHEMA = {
    "fields": {
        "name": {"type": "text", "weight": 2},
        "note": {"type": "text"},
        "price": {"type": "number", "range": 50},
        "fuel": {"type": "symbol", "weight": 0.5},
    }
}
MEASURES = {
    "name": Indel.normalized_similarity,
    "note": Indel.normalized_similarity,
    "price": lambda a, b: max(0, 1 - abs(a - b) / 50),
    "fuel": lambda a, b: float(a == b),
}


def random_case(chance):
    name, note = ("".join(chance.choices("abcdefghijklAé", k=chance.randint(*sizes))) for sizes in ((1, 30), (20, 40)))
    case = {"name": name, "note": note, "price": chance.randint(0, 99), "fuel": chance.choice("xyz")}
    return {field: value for field, value in case.items() if chance.random() > 0.2} or case


def scan(cases, query, k):
    weights = {field: SCHEMA["fields"][field].get("weight", 1) for field in query}

    def similarity(case):
        parts = (weights[f] * MEASURES[f](query[f], case[f]) for f in query if f in case)
        return round(sum(parts) / sum(weights.values()), 12)

    return sorted(((key, similarity(case)) for key, case in cases.items()), key=lambda pair: (-pair[1], pair[0]))[:k]


@pytest.mark.parametrize("size", [5, 300, 4000, 12_000])
def test_the_top_k_equals_a_scan_also_after_changes(size):
    chance = random.Random(size)
    cases = {str(key): random_case(chance) for key in range(size)}
    base = CaseBase.create("cases.db", SCHEMA)
    base.add([{"id": key, **case} for key, case in cases.items()])
    for step in range(3):
        queries = [random_case(chance) for _ in range(8)]
        for query, matches in zip(queries, base.retrieve_many(queries, k=7), strict=True):
            ids, similarities = zip(*scan(cases, query, 7), strict=True)
            assert tuple(m.id for m in matches) == ids
            assert [m.similarity for m in matches] == pytest.approx(similarities, abs=1e-9)
            assert [m.id for m in base.retrieve(query, k=7)] == [m.id for m in matches]
        base.remove(matches[0].id)
        del cases[matches[0].id]
        cases[f"new{step}"] = query
        base.add([{"id": f"new{step}", **query}])


WORDS = """
N WEST NORHT E ST AVE STRET LA PARK EXT MAIN O-NEIL 24 3RD TWENTY FIRST TH DR K ROUTE US CR RD 9A NO
""".split()
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@given(st.lists(PHRASES, min_size=20, max_size=40))
def test_splitting_a_batch_equals_splitting_each_phrase(phrases):
    splitter = StreetSplitter({})
    found = BatchSplitter(splitter).splits(pl.Series(phrases))
    assert set(found.select("phrase", "name", "affixes", "faults").iter_rows()) == {
        (at, " ".join(parts.name), ",".join(parts.affixes), parts.faults)
        for at, phrase in enumerate(phrases)
        for parts in splitter.readings(tuple(phrase.split()), typos=True)
    }


@pytest.mark.parametrize("thorough", [False, True])
@given(
    st.sampled_from(["@", "ACME , @", "% @", "@ A"]),
    PHRASES,
    st.sampled_from(["", "%", "2ND FL", "REAR", "RING BELL"]),
    st.sampled_from(["", "LARKMOR", ", TANSY CREEK , OH", "TANSY CREEK OHIO", "DUNMERE"]),
)
def test_reading_a_template_equals_reading_its_text(corrector, thorough, head, phrase, unit, place):
    finder, masked = corrector.base.domain.finder, " ".join(filter(None, (head, phrase, unit, place)))
    (template,), (street,) = finder.template_maker.templates(pl.Series([masked]), thorough=thorough)
    filled = {(text.replace(STREET, street), context) for text, context in finder.reader.readings(template, thorough)}
    assert filled == set(finder.reader.readings(masked, thorough))


@pytest.mark.parametrize(("rows", "workers"), [(1, 1), (5, 3)])
def test_results_do_not_depend_on_chunks_or_workers(town, rows, workers):
    assert corrected(TYPED, "--chunk-rows", rows, "--workers", workers) == corrected()


@pytest.mark.parametrize("odd", [[], ['7,5" pipe\r\n'], ["8,too,many,,\r\n"]])
def test_a_long_file_is_read_as_the_csv_module_reads_it(odd):
    chance = random.Random(0)
    kinds = ["1,plain,x\r\n", "\r\n", " , ,\r\n", "2,short\r\n", '3,"a,""b""",""\n', ",é, y\r\n", "\ufeff4,#,\\\n"]
    lines = ["n,text,more\r\n", *["1,plain,x\r\n"] * 60, *chance.choices(kinds, k=150_000), *odd, '5,"two\r\nlines",z']
    Path("long.csv").write_bytes("".join(lines).encode())
    with Path("long.csv").open(encoding="utf-8", newline="") as file:
        rows = list(enumerate(csv.reader(file), 1))[1:]
    padded = [(*(cell or None for cell in [*row, "", ""][:3]), number) for number, row in rows if "".join(row).strip()]
    assert read_table("long.csv").rows() == padded
