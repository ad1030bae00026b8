"""The one way from queries to answers, in any domain: candidates, chances, acceptance, and remembered decisions."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from cbr.cycle.acceptance import Verdicts, judge
from cbr.cycle.answer_batch import Answers
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import NO_OPTIONS, QueryOptions
from cbr.cycle.result_columns import EDITION, ID, INPUT_CHECK, input_check
from cbr.cycle.study import Study, sample
from cbr.errors import InputError, StoreError, unknown
from cbr.learning.chances import Candidates
from cbr.schema import Columns, Queries

_QUERIES_PER_BATCH = 25_000


def answer(domain: Domain, queries: Queries, options: QueryOptions = NO_OPTIONS) -> Answers:
    """Answer a batch of queries. `answer`, `retrieve`, `solve`, files, HTTP and the page all come through here."""
    matcher = domain.matcher
    accept = options.accept or domain.accept

    candidates = matcher.batch_candidates(queries, options)
    verdicts = _verdicts(domain, candidates, accept)
    wider_candidates = matcher.more_candidates(verdicts)
    if wider_candidates is not None:
        verdicts = _verdicts(domain, wider_candidates, accept)

    answers = matcher.answers(queries, verdicts, options)
    _apply_decisions(domain, answers)
    return answers


def _verdicts(domain: Domain, candidates: Candidates, accept: float) -> Verdicts:
    matcher = domain.matcher
    chances, chances_of_none = candidates.chances(matcher.costs, matcher.recalibration)
    return judge(candidates, chances, chances_of_none, matcher.vetoes, accept)


def _apply_decisions(domain: Domain, answers: Answers) -> None:
    """Put each decision in force in place of the engine's answer, and accept no query whose decision has lapsed."""
    decisions = domain.memory.decided(answers.queries)
    if decisions:
        decided_ids = [decision.case_id for decision in decisions.values() if decision.case_id]
        rows_by_id = domain.matcher.rows_of(decided_ids)
        for query, decision in decisions.items():
            row = rows_by_id.get(decision.case_id or "", -1)
            answers.remember(query, decision, row)

    for query, decision in domain.memory.lapsed(answers.queries).items():
        if answers.is_accepted(query):
            answers.reopen(query, decision)


def in_batches(domain: Domain, queries: Queries, options: QueryOptions = NO_OPTIONS) -> Iterator[Answers]:
    """Answer any number of queries, a batch at a time."""
    for start in range(0, queries.count, _QUERIES_PER_BATCH):
        stop = min(start + _QUERIES_PER_BATCH, queries.count)
        yield answer(domain, queries.take(range(start, stop)), options)


def results(
    domain: Domain, table: pl.DataFrame, keep: Sequence[str] = (), options: QueryOptions = NO_OPTIONS
) -> pl.DataFrame:
    """Return the `cbr_` columns for a table of queries, read as the domain's `study` says."""
    queries = domain.query_reader.queries(table, domain.study.columns)
    answers = answer(domain, queries, options)
    columns = answers.table(kept_columns(domain, keep))
    if ID in columns.columns:
        columns = columns.with_columns(pl.lit(domain.view.edition).alias(EDITION))
    checks = [input_check(key) if key else None for key in domain.query_reader.keys(queries)]
    return columns.with_columns(pl.Series(INPUT_CHECK, checks, pl.String))


def corrections(domain: Domain, texts: Sequence[object], accept: float | None = None) -> list[Any]:
    """Answer lines of text, each as the domain's `result_type`."""
    queries = domain.query_reader.text_queries(texts)
    batches = in_batches(domain, queries, QueryOptions(accept=accept))
    return [domain.matcher.result(one_answer) for batch in batches for one_answer in batch]


def studied(
    domain: Domain, table: pl.DataFrame, columns: Columns, *, learn: bool = True, level: str | None = None
) -> Domain:
    """Return the domain with what a whole table shows. Its `study.columns` say how to read that table."""
    if domain.file_study is None:
        return domain.for_file(Study(columns), level)
    study = domain.file_study.study_sample(sample([table]), columns, learn=learn)
    return domain.for_file(study, level)


def holds_no_list(domain: Domain) -> StoreError:
    """Return the error for correcting against a base that is one for `retrieve` and `solve`."""
    return StoreError(f"{domain.view.database.path} holds no address list. Use `cbr retrieve` or `cbr solve` on it.")


def kept_columns(domain: Domain, names: Sequence[str]) -> list[str]:
    """Return the cases' columns of these names, each once, in whatever letter case they were given."""
    columns_by_lower_case = {column.lower(): column for column in domain.view.schema.columns}
    columns = []
    for name in names:
        column = columns_by_lower_case.get(name.lower())
        if column is None:
            raise InputError(unknown("column of the cases", name, columns_by_lower_case.values()))
        if column not in columns:
            columns.append(column)
    return columns
