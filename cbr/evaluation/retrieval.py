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
from cbr.evaluation.rivals import RIVALS, BaselineInput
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
    columns: Mapping[str, str] | None = None,
    learners: Sequence[str] = (),
    sample: int = 1_000,
    progress: Callable[[str], None] = lambda _: None,
) -> Retrieval:
    """Measure how well a base finds the right case, beside the baselines.

    Args:
        labelled: queries with a column `truth`, and perhaps `kind`.
        k: for recall at k.
        columns: the column for each field whose header is not recognised.
        learners: the rivals to try. By default all.
        sample: how many queries the rivals get, as they are slow.
        progress: gets the name of each step.
    """
    table, domain, k = as_table(labelled), base.domain.evaluation_hints.matching, require_k(k)
    view = domain.view
    for name in learners:
        if name not in (ENGINE, *RIVALS):
            raise InputError(unknown("learner", name, [ENGINE, *RIVALS]))
    if table.is_empty() or not view.count or sample < 1:
        raise InputError("An evaluation needs at least one case and one labelled query.")
    truths = true_ids(GivenRows(table), set(view.whole.cases[KEY]))
    # A query that must not be accepted has no right case, whatever its truth names.
    truths = [[] if said == "abstain" else ids for ids, said in zip(truths, _column(table, "expect"), strict=True)]
    domain = studied(domain, table, columns)
    queries = domain.query_reader.queries(table, domain.study.columns)
    progress(f"Answering {table.height:,} queries")
    start = time.perf_counter()
    ranked = _ranked(domain, queries, k)
    times = {ENGINE: (time.perf_counter() - start) / table.height}
    ours = Outcomes.of(ranked, truths)
    rows = np.sort(np.random.default_rng(0).permutation(table.height)[:sample])
    outcomes = {ENGINE: ours.take(rows)}
    if names := [name for name in learners or RIVALS if name != ENGINE]:
        given = BaselineInput(view.whole, *domain.evaluation_hints.for_baselines(queries.take(rows)), k)
        for name in names:
            progress(f"Testing {name}")
            start = time.perf_counter()
            outcomes[name] = Outcomes.of(given.ranked(RIVALS[name](given)), [truths[row] for row in rows])
            times[name] = (time.perf_counter() - start) / len(rows)
    notes = [f"The comparison is on a random {len(rows):,} of the queries."] if len(rows) < table.height else []
    if view.decisions:
        notes.append("The engine's answers use the retained decisions.")
    return Retrieval(
        k=k,
        overall=ours.figures(),
        by_kind={kind: ours.take(np.array(own)).figures() for kind, own in _kinds(table).items()},
        scores={name: found.figures() | {"query_ms": 1000 * times[name]} for name, found in outcomes.items()},
        coverage={name: found.coverage() for name, found in outcomes.items()},
        calibration={name: found.calibration() for name, found in outcomes.items()},
        weights={name: field.weight for name, field in base.schema.compared.items()},
        worst=_worst(domain, queries, ranked, ours, truths),
        notes=notes,
    )


def _ranked(domain: Domain, queries: Queries, k: int) -> Ranked:
    ids, parts = [], []
    for answers in in_batches(domain, queries, QueryOptions(accept=domain.evaluation_hints.evaluated_at, k=k)):
        for best, others in zip(answers.frame[KEY], answers.by_query(KEY), strict=True):
            ids.append([best, *(key for (key,) in others if key != best)][:k] if best else [])
        parts.append((answers.frame["confidence"].to_numpy(), answers.accepted))
    return Ranked(ids, *map(np.concatenate, zip(*parts, strict=True)))


def _column(table: pl.DataFrame, wanted: str) -> list[str]:
    name = matching_header(wanted, table.columns)
    return [(cell_text(cell) or "").strip() for cell in table[name]] if name else [""] * table.height


def _kinds(table: pl.DataFrame) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, kinds in enumerate(_column(table, "kind")):
        for kind in set(kinds.split("+")) - {""}:
            rows.setdefault(kind, []).append(row)
    return dict(sorted(rows.items()))


def _worst(
    domain: Domain, queries: Queries, ranked: Ranked, outcomes: Outcomes, truths: list[list[str]]
) -> list[Figures]:
    """The wrong answers given with most confidence."""
    wrong = np.flatnonzero(outcomes.answered & ~outcomes.right & (outcomes.has_truth | outcomes.accepted))
    wrong = wrong[np.argsort(-outcomes.confidence[wrong], kind="stable")][:_WORST]
    ids, texts = domain.view.whole.cases[KEY], domain.evaluation_hints.case_texts()

    def shown(keys: list[str]) -> str:
        return f"{keys[0]}: {texts.filter(ids == keys[0])[0]}" if keys else "none"

    return [
        {
            "query": domain.query_reader.query_texts(queries.take([row]))[0],
            "answer": shown(ranked.ids[row]),
            "confidence": float(outcomes.confidence[row]),
            "accepted": bool(outcomes.accepted[row]),
            "truth": shown(truths[row]),
        }
        for row in wrong.tolist()
    ]
