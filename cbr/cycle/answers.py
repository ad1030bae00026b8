"""The one way from queries to answers, in any domain: candidates, chances, acceptance, and remembered decisions."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from cbr.cycle import lines
from cbr.cycle.answer_batch import AnswerBatch, Answers
from cbr.cycle.domain import Domain
from cbr.cycle.kept import Kept
from cbr.cycle.line_batch import LineAnswers, frame_of_rows
from cbr.cycle.query_options import NO_OPTIONS, QueryOptions
from cbr.cycle.result_columns import EDITION, ID, INPUT_CHECK, input_check
from cbr.cycle.sampling import sample
from cbr.cycle.study import Study
from cbr.cycle.verdicts import judge
from cbr.errors import InputError, unknown
from cbr.schema import Columns, Queries

_QUERIES_PER_BATCH = 25_000


def answer(domain: Domain, queries: Queries, options: QueryOptions = NO_OPTIONS) -> AnswerBatch:
    """Answer a batch of queries. `answer`, `retrieve`, `solve`, files, HTTP and the page all come through here."""
    if domain.line_matcher is None:
        return _answer_at_once(domain, queries, options)
    answers = lines.answer_lines(domain, texts_of(domain, queries), options.accept, queries.points)
    return LineAnswers(domain, answers, options.cases_shown)


def texts_of(domain: Domain, queries: Queries) -> list[str]:
    """Return the queries of a domain that takes lines of text."""
    return [text or "" for text in queries.columns[domain.text_field or ""]]


def _answer_at_once(domain: Domain, queries: Queries, options: QueryOptions) -> Answers:
    matcher = domain.matcher
    candidates = matcher.batch_candidates(queries, options)
    chances, chances_of_none = candidates.chances(matcher.costs, matcher.recalibration)
    verdicts = judge(candidates, chances, chances_of_none, matcher.vetoes, options.accept or domain.accept)
    answers = matcher.answers(queries, verdicts, options)
    if domain.memory.latest:
        _apply_decisions(domain, answers)
    return answers


def _apply_decisions(domain: Domain, answers: Answers) -> None:
    """Put each decision in force in place of the engine's answer, and accept no query whose decision has lapsed."""
    decisions = {}
    for query, key in enumerate(domain.query_reader.keys(answers.queries)):
        decision = domain.memory.overruling(key, is_accepted=answers.is_accepted(query))
        if decision:
            decisions[query] = decision
    rows_by_id = domain.matcher.rows_of([decision.case_id for decision in decisions.values() if decision.case_id])
    for query, decision in decisions.items():
        if decision.stale:
            answers.reopen(query, decision)
        else:
            answers.remember(query, decision, rows_by_id.get(decision.case_id or "", -1))


def in_batches(domain: Domain, queries: Queries, options: QueryOptions = NO_OPTIONS) -> Iterator[AnswerBatch]:
    """Answer any number of queries, a batch at a time."""
    for start in range(0, queries.count, _QUERIES_PER_BATCH):
        stop = min(start + _QUERIES_PER_BATCH, queries.count)
        yield answer(domain, queries.take(range(start, stop)), options)


def results(
    domain: Domain, table: pl.DataFrame, keep: Sequence[str] = (), options: QueryOptions = NO_OPTIONS
) -> pl.DataFrame:
    """Return the `cbr_` columns for a table of queries, read as the domain's `study` says."""
    queries = domain.query_reader.queries(table, domain.study.columns)
    kept = Kept.named(domain, keep)
    return kept.finished(domain, results_of(domain, queries, kept.columns, options))


def results_of(domain: Domain, queries: Queries, keep: Sequence[str], options: QueryOptions) -> pl.DataFrame:
    """Return the `cbr_` columns for some queries, which `Kept.finished` completes. `keep` are its `columns`."""
    if domain.line_matcher:
        texts = texts_of(domain, queries)
        return frame_of_rows(lines.result_rows(domain, texts, keep, options.accept, queries.points))
    columns = _answer_at_once(domain, queries, options).table(keep)
    if ID in columns.columns:
        columns = columns.with_columns(pl.lit(domain.view.edition).alias(EDITION))
    checks = [input_check(key) if key else None for key in domain.query_reader.keys(queries)]
    return columns.with_columns(pl.Series(INPUT_CHECK, checks, pl.String))


def corrections(domain: Domain, texts: Sequence[object], accept: float | None = None) -> list[Any]:
    """Answer lines of text, each as the domain's `result_type`."""
    queries = domain.query_reader.text_queries(texts)
    batches = in_batches(domain, queries, QueryOptions(accept=accept))
    return [domain.result(one_answer) for batch in batches for one_answer in batch]


def studied(
    domain: Domain,
    table: pl.DataFrame,
    columns: Columns,
    *,
    learn: bool = True,
    level: str | None = None,
    crs: str | None = None,
) -> Domain:
    """Return the domain with what a whole table shows. Its `study.columns` say how to read that table."""
    if domain.file_study is None:
        return domain.for_file(Study(columns), level)
    study = domain.file_study.study_sample(sample([table]), columns, learn=learn, crs=crs)
    return domain.for_file(study, level)


def case_columns(domain: Domain, names: Sequence[str]) -> list[str]:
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
