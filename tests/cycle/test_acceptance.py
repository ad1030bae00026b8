"""Each rule of acceptance, on a domain whose query spells out its own evidence."""

import json
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr import CaseBase, Domain, Evidence, InputError, Status
from cbr.cycle.acceptance import judge_query
from cbr.cycle.protocols.matcher import Matcher
from cbr.cycle.verdicts import judge
from cbr.learning.chances import Candidates
from cbr.registry import DOMAINS


class Given(Domain):
    schema = {"domain": "given", "fields": {"name": {"type": "text"}}}
    text_field = "evidence"
    evidence = [Evidence("none", 10), Evidence("cost", 1), Evidence("veto", 0, veto="recalled")]
    statuses = {**Domain.statuses, "recalled": Status("no longer sold")}

    def candidates(self, query):
        return json.loads(query["evidence"])


@pytest.fixture
def base(monkeypatch):
    monkeypatch.setitem(DOMAINS.known, "given", Given)
    with CaseBase.create("given.db", Given.schema) as opened:
        opened.add([{"id": key, "name": key} for key in "ab"])
        yield opened


@pytest.mark.parametrize(
    ("found", "accept", "status"),
    [
        ({"a": {}}, None, "accepted"),
        ({"a": {}, "b": {"cost": 3}}, None, "accepted"),
        ({"a": {}, "b": {"cost": 2.9}}, None, "review"),
        ({"a": {}, "b": {"cost": 2.9}}, 0.9, "accepted"),
        ({"a": {"veto": 1}}, 0.5, "recalled"),
        ({"a": {}, "b": {"cost": 5, "veto": 1}}, None, "accepted"),
        ({"a": {"cost": 13.8}}, None, "review"),
        ({"a": {"cost": 14}}, None, "no_match"),
        ({}, None, "no_match"),
    ],
)
def test_status(base, found, accept, status):
    answer = base.answer(json.dumps(found), accept=accept)
    assert (answer.status, answer.accepted) == (status, status == "accepted")


def test_many_equal_cases_are_worth_a_review(base):
    ids = base.add([{"name": "same"}] * 60)
    assert base.answer(json.dumps(dict.fromkeys(ids, {}))).status == "review"


@pytest.mark.parametrize(("found", "status"), [('{"b": {}, "a": {"cost": 9}}', "review"), ('{"b": {}}', "no_match")])
def test_a_candidate_that_is_no_stored_case_is_not_accepted(base, monkeypatch, found, status):
    batch_candidates = Matcher.batch_candidates

    def with_b_unstored(self, queries, options):
        candidates = batch_candidates(self, queries, options)
        return replace(candidates, row=np.where(candidates.row == 1, -1, candidates.row))

    monkeypatch.setattr(Matcher, "batch_candidates", with_b_unstored)
    assert base.answer(found).status == status


def test_the_chances_are_a_softmax_with_none(base):
    answer = base.answer('{"b": {"cost": 9}, "a": {"cost": 8}}')
    total = sum(math.exp(-cost) for cost in (8, 9, 10))
    assert (answer.id, answer.confidence) == ("a", round(math.exp(-8) / total, 4))
    assert [(other.id, other.confidence) for other in answer.alternatives] == [("b", round(math.exp(-9) / total, 4))]


@pytest.mark.parametrize(("case", "status"), [("b", "accepted"), (None, "no_match")])
def test_a_decision_outranks_a_veto(base, case, status):
    base.decide(query := '{"a": {"veto": 1}}', case)
    answer = base.answer(query)
    assert (answer.id, answer.status, answer.decided_by) == (case, status, "decision 1")


def test_a_threshold_below_one_half_is_refused(base):
    with pytest.raises(InputError, match="from 0.5 to 1"):
        base.answer("{}", accept=0.4)


@pytest.mark.parametrize(("found", "message"), [('{"c": {}}', "No case is 'c'"), ('{"a": {"cots": 1}}', "'cost'")])
def test_a_domains_mistake_is_named(base, found, message):
    with pytest.raises(InputError, match=message):
        base.answer(found)


COSTS = st.integers(0, 1500).map(lambda hundredths: hundredths / 100)
PRICED = st.tuples(COSTS, st.booleans(), st.booleans())


@given(st.lists(st.tuples(st.lists(PRICED, max_size=4), COSTS), min_size=20, max_size=30))
def test_judging_one_query_equals_judging_a_batch(queries):
    queries = [(sorted(candidates), none_cost) for candidates, none_cost in queries]
    flat = [(query, *candidate) for query, (candidates, _) in enumerate(queries) for candidate in candidates]
    query, cost, is_stored, is_vetoed = np.array(flat).reshape(-1, 4).T
    batch = Candidates(
        query=query.astype(int),
        row=is_stored.astype(int) - 1,
        evidence=np.column_stack([cost, is_vetoed]),
        none=np.array([[none_cost, 0] for _, none_cost in queries]),
    )
    verdicts = judge(batch, *batch.chances(np.array([1.0, 0])), np.array([0, 1]), 0.9)
    for status, (candidates, none_cost) in zip(verdicts.status, queries, strict=True):
        priced = [SimpleNamespace(cost=cost, is_stored=stored, is_vetoed=vetoed) for cost, stored, vetoed in candidates]
        assert judge_query(priced, none_cost, 0.9).status == status
