"""From lines of text to answers, one at a time: candidates, chances, acceptance, and remembered decisions."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from cbr.cycle.acceptance import Verdict, judge_query
from cbr.cycle.domain import Domain
from cbr.cycle.protocols.line_matcher import Judge, LineAnswer, LineMatcher, LineSearch, Points
from cbr.cycle.result_columns import EDITION, INPUT_CHECK, input_check

Input = TypeVar("Input")
# A writer waits for so many lines at most.
_LINES_PER_TRANSACTION = 500
# So many answers are held at a time, on the way to their result rows.
_LINES_HELD = 1_000


class ResultRows(NamedTuple):
    """The results of some lines as plain values, and the type of each column by its name."""

    columns: dict[str, type]
    rows: list[list[Any]]


def answer_lines(
    domain: Domain, texts: Sequence[str], accept: float | None = None, points: Points | None = None
) -> list[LineAnswer]:
    """Answer lines of text in a domain that has a `line_matcher`. Equal lines are answered once.

    `points` are the places that the lines' rows give of themselves.
    """
    matcher = _matcher_of(domain)
    threshold = accept or domain.accept

    def judge(search: LineSearch) -> Verdict:
        return judge_query(search.candidates, search.none_cost, threshold)

    answers_by_text = {}
    for some_texts in _in_parts(texts, _LINES_PER_TRANSACTION):
        with matcher.reading():
            for text in some_texts:
                answers_by_text[text] = _answer_line(domain, matcher, text, judge)
    matcher.complete(list(answers_by_text.values()))
    answers = [answers_by_text[text] for text in texts]
    return answers if points is None else matcher.beside_points(answers, points, judge)


def result_rows(
    domain: Domain, texts: Sequence[str], keep: Sequence[str], accept: float | None, points: Points | None = None
) -> ResultRows:
    """Return the `cbr_` columns of a results file for lines of text. `keep` names columns of the cases to add."""
    domain_columns = _matcher_of(domain).result_columns(keep)
    columns = {f"cbr_{name}": kind for name, kind in domain_columns.items()} | {EDITION: str, INPUT_CHECK: str}
    edition = domain.view.edition
    inputs = list(zip(texts, points or [None] * len(texts), strict=True))
    rows_by_input = {}
    for some_inputs in _in_parts(inputs, _LINES_HELD):
        some_texts, some_points = zip(*some_inputs, strict=True)
        answers = answer_lines(domain, some_texts, accept, some_points if points else None)
        for text_and_point, answer in zip(some_inputs, answers, strict=True):
            row = answer.result_row(keep)
            row.append(edition)
            row.append(input_check(answer.key) if answer.key else None)
            rows_by_input[text_and_point] = row
    return ResultRows(columns, [rows_by_input[text_and_point] for text_and_point in inputs])


def line_of(text: str) -> str:
    """Return a text as it can be stored and written: with `?` for the half of a surrogate pair."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _answer_line(domain: Domain, matcher: LineMatcher, text: str, judge: Judge) -> LineAnswer:
    search, verdict = matcher.search(text, judge)
    answer = matcher.answer(search, verdict)
    answer.key = domain.key({domain.text_field or "": text})
    memory = domain.memory
    if answer.key not in memory.latest:
        return answer
    decision = memory.overruling(answer.key, is_accepted=answer.accepted)
    if decision and decision.stale:
        answer.reopen(decision)
    elif decision:
        answer.remember(decision, memory.cases.get(decision.case_id or ""))
    return answer


def _matcher_of(domain: Domain) -> LineMatcher:
    assert domain.line_matcher is not None
    return domain.line_matcher


def _in_parts(inputs: Sequence[Input], size: int) -> Iterable[list[Input]]:
    """Return the distinct inputs, so many at a time."""
    distinct = list(dict.fromkeys(inputs))
    return [distinct[start : start + size] for start in range(0, len(distinct), size)]
