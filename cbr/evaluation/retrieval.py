"""Finding the right case for labelled queries."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answers import in_batches, studied
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.refit import true_ids
from cbr.errors import InputError, unknown
from cbr.evaluation.metrics import ENGINE, Figures
from cbr.evaluation.rankings import Outcomes, Ranked
from cbr.evaluation.rivals import RIVALS, RivalTask
from cbr.files.frames import as_table
from cbr.retrieval.index import require_k
from cbr.schema import KEY, GivenRows, Queries, Rows, cell_text, matching_header

_WORST = 20


@dataclass(frozen=True)
class Retrieval:
    """How well the engine and its rivals find the right case.

    `overall`, `by_kind` and `worst` are the engine's on all queries. The rest compares it with its rivals.
    """

    k: int
    overall: Figures
    by_kind: dict[str, Figures]
    scores: dict[str, Figures]
    coverage: dict[str, list[Figures]]
    calibration: dict[str, list[Figures]]
    weights: dict[str, float]
    worst: list[Figures]
    notes: list[str]


def evaluate_retrieval(
    base: CaseBase,
    labelled: Rows,
    *,
    k: int = 10,
    accept: float | None = None,
    columns: Mapping[str, str] | None = None,
    learners: Sequence[str] = (),
    sample: int = 1_000,
    progress: Callable[[str], None] = lambda _: None,
) -> Retrieval:
    """Measure how well a base finds the right case, beside the baselines.

    Args:
        labelled: queries with a column `truth`, and perhaps `kind`.
        k: for recall at k.
        accept: replaces the threshold at which the engine accepts an answer.
        columns: the column for each field whose header is not recognised.
        learners: the rivals to try. By default all.
        sample: how many queries the rivals get, as they are slow.
        progress: gets the name of each step.
    """
    table = as_table(labelled)
    domain = base.domain.matcher.case_finder
    k = require_k(k)
    view = domain.view
    for name in learners:
        if name not in (ENGINE, *RIVALS):
            raise InputError(unknown("learner", name, [ENGINE, *RIVALS]))
    if table.is_empty() or not view.count or sample < 1:
        raise InputError("An evaluation needs at least one case and one labelled query.")
    truths = _truths(table, set(view.whole.cases[KEY]))
    domain = studied(domain, table, columns)
    queries = domain.query_reader.queries(table, domain.study.columns).all_readable()

    progress(f"Answering {table.height:,} queries")
    start = time.perf_counter()
    ranked = _ranked(domain, queries, k, accept)
    seconds_per_query = {ENGINE: (time.perf_counter() - start) / table.height}
    engine_outcomes = Outcomes.of(ranked, truths)

    shuffled_rows = np.random.default_rng(0).permutation(table.height)
    sampled_rows = np.sort(shuffled_rows[:sample])
    sampled_truths = [truths[row] for row in sampled_rows]
    compared = {ENGINE: engine_outcomes.take(sampled_rows)}
    rival_names = [name for name in learners or RIVALS if name != ENGINE]
    if rival_names:
        inputs = domain.evaluation_hints.for_baselines(queries.take(sampled_rows))
        task = RivalTask(view.whole, *inputs, k)
        for name in rival_names:
            progress(f"Testing {name}")
            start = time.perf_counter()
            nearest = RIVALS[name](task)
            compared[name] = Outcomes.of(task.ranked(nearest), sampled_truths)
            seconds_per_query[name] = (time.perf_counter() - start) / len(sampled_rows)

    notes = []
    if len(sampled_rows) < table.height:
        notes.append(f"The comparison is on a random {len(sampled_rows):,} of the queries.")
    if view.decisions:
        notes.append("The engine's answers use the retained decisions.")
    scores = {}
    for name, outcomes in compared.items():
        scores[name] = outcomes.figures() | {"query_ms": 1000 * seconds_per_query[name]}
    return Retrieval(
        k=k,
        overall=engine_outcomes.figures(),
        by_kind={kind: engine_outcomes.take(np.array(rows)).figures() for kind, rows in _rows_by_kind(table).items()},
        scores=scores,
        coverage={name: outcomes.coverage() for name, outcomes in compared.items()},
        calibration={name: outcomes.calibration() for name, outcomes in compared.items()},
        weights={name: field.weight for name, field in base.schema.compared.items()},
        worst=_worst(domain, queries, ranked, engine_outcomes, truths),
        notes=notes,
    )


def _truths(table: pl.DataFrame, known_ids: set[str]) -> list[list[str]]:
    """Return each query's right ids. One that must not be accepted has none, whatever its `truth` names."""
    named_ids = true_ids(GivenRows(table), known_ids)
    expectations = _column(table, "expect")
    return [[] if expected == "abstain" else ids for ids, expected in zip(named_ids, expectations, strict=True)]


def _ranked(domain: Domain, queries: Queries, k: int, accept: float | None) -> Ranked:
    """Return the engine's top k for each query."""
    rankings: list[list[str]] = []
    confidences = []
    accepted = []
    options = QueryOptions(accept=accept, k=k)
    for answers in in_batches(domain, queries, options):
        for best_id, rivals in zip(answers.frame[KEY], answers.rival_ids(), strict=True):
            rival_ids = [case_id for case_id in rivals if case_id != best_id]
            rankings.append([best_id, *rival_ids][:k] if best_id else [])
        confidences.append(answers.frame["confidence"].to_numpy())
        accepted.append(answers.accepted)
    return Ranked(rankings, np.concatenate(confidences), np.concatenate(accepted))


def _column(table: pl.DataFrame, wanted: str) -> list[str]:
    """Return a column's cells as text, which are all blank if the table lacks it."""
    header = matching_header(wanted, table.columns)
    if header is None:
        return [""] * table.height
    return [(cell_text(cell) or "").strip() for cell in table[header]]


def _rows_by_kind(table: pl.DataFrame) -> dict[str, list[int]]:
    """Group the rows by the column `kind`. A row of the kind `typo+no_zip` counts for both."""
    rows: dict[str, list[int]] = {}
    for row, kinds in enumerate(_column(table, "kind")):
        for kind in set(kinds.split("+")) - {""}:
            rows.setdefault(kind, []).append(row)
    return dict(sorted(rows.items()))


def _worst(
    domain: Domain, queries: Queries, ranked: Ranked, outcomes: Outcomes, truths: list[list[str]]
) -> list[Figures]:
    """Return the wrong answers that were given with most confidence."""
    is_mistake = outcomes.answered & ~outcomes.right & (outcomes.has_truth | outcomes.accepted)
    wrong_rows = np.flatnonzero(is_mistake)
    surest_first = np.argsort(-outcomes.confidence[wrong_rows], kind="stable")
    worst_rows = wrong_rows[surest_first][:_WORST]
    case_ids = domain.view.whole.cases[KEY]
    case_texts = domain.evaluation_hints.case_texts()

    def first_case(ids: list[str]) -> str:
        if not ids:
            return "none"
        text = case_texts.filter(case_ids == ids[0])[0]
        return f"{ids[0]}: {text}"

    return [
        {
            "query": domain.query_reader.query_texts(queries.take([row]))[0],
            "answer": first_case(ranked.ids[row]),
            "confidence": float(outcomes.confidence[row]),
            "accepted": bool(outcomes.accepted[row]),
            "truth": first_case(truths[row]),
        }
        for row in worst_rows.tolist()
    ]
