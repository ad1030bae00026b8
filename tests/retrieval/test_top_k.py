"""The fast search equals a plain scan."""

import random

import pytest
from rapidfuzz.distance import Indel

from cbr import CaseBase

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
