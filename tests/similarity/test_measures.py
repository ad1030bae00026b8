"""Similarity measures."""

from datetime import date

import pytest
from support import refused

from cbr import CaseBase


@pytest.mark.parametrize(
    ("field", "case", "query", "similarity"),
    [
        ({"type": "text", "measure": "levenshtein"}, "abcd", "abxd", 0.75),
        ({"type": "text", "measure": "code_words"}, "Sony PS-LX350H", "pslx350h turntable", 1),
        ({"type": "text", "measure": "covered_digits"}, "Atlas v2.0, 8GB", "atlas 2", 1),
        ({"type": "symbol", "table": {"red": {"pink": 0.8}}}, "red", "pink", 0.8),
        ({"type": "number", "measure": "ratio"}, 50, 100, 0.5),
        ({"type": "number", "measure": "at_most", "range": 100}, 50, 90, 1),
        ({"type": "number", "measure": "at_most", "range": 100}, 90, 50, 0.6),
        ({"type": "boolean"}, True, "false", 0),
        ({"type": "date", "range": 10}, "2024-02-27", date(2024, 3, 1), 0.7),
        ({"type": "ordered", "values": ["low", "mid", "high"]}, "low", "mid", 0.5),
        ({"type": "set"}, "a;b;c", ["b", "c", "d"], 0.5),
        ({"type": "taxonomy"}, "animal/cat", "animal/dog", 0.5),
        ({"type": "point", "range": 222.39}, "10,20", (11, 20), 0.5),
        ({"type": "number", "missing": 0.3}, None, 1, 0.3),
    ],
)
def test_measures(field, case, query, similarity):
    base = CaseBase.create("cases.db", {"fields": {"value": field}})
    base.add([{"value": case}])
    assert base.retrieve({"value": query})[0].similarity == pytest.approx(similarity, abs=1e-4)


def test_a_measure_in_python_runs_only_when_handed_over():
    schema = {"fields": {"word": {"type": "text", "measure": "python:initial"}}}
    base = CaseBase.create("cases.db", schema, measures={"initial": lambda query, case: float(query[0] == case[0])})
    base.add([{"word": "pear"}, {"word": "apple"}])
    assert base.retrieve({"word": "ant"})[0].case["word"] == "apple"
    assert "runs no code" in refused("retrieve", "word=ant")
