"""One doubt laid out for a person: the row, the others that share it, and the choices."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from cbr.advice import count
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.answer_batch import query_line
from cbr.cycle.answers import answer
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import QueryOptions
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.word_diff import Marked, marked, marked_fields
from cbr.retrieval.matches import shown
from cbr.schema import KEY, ROW, cell_text
from cbr.store.decisions import Case

CHOICES = 9
OTHERS_SHOWN = 12


@dataclass(frozen=True)
class Choice:
    """What a reviewer may choose.

    Attributes:
        typed: the row's words, with those marked that the choice lacks.
        listed: the choice's words, with those marked that the row lacks.
        fields: for a query of fields, each field with the case's value in full, as text and as marked words.
    """

    id: str
    label: str
    confidence: float | None
    typed: Marked
    listed: Marked
    fields: list[tuple[str, str, Marked]]


@dataclass(frozen=True)
class Group:
    """The card of one row, with the `rows` that share its `doubt`.

    Attributes:
        row: the row's position in the table.
        number: its number in the file.
        cells: its own columns and their values, less any that only repeats its `text`.
        answer: its answer, where that is accepted.
        has_default: whether Enter may take the first choice.
        others: the texts of the first few other inputs.
        inputs: the number of distinct inputs, its own included.
        place: its longitude and latitude, where it is located at no listed point.
        own_point: those that the row gives of itself.
        stamp: changes with its inputs, its answer and any decision on it, so that an outdated card decides nothing.
    """

    key: str
    doubt: str
    row: int
    number: int
    rows: int
    text: str
    cells: list[tuple[str, str]]
    status: str
    answer: str | None
    notes: list[str]
    choices: list[Choice]
    has_default: bool
    others: list[str]
    inputs: int
    edition: str
    place: tuple[float, float] | None
    own_point: tuple[float, float] | None
    stamp: str


def card(answered: AnsweredTable, inputs: Sequence[int], rows: int, doubt: str) -> Group:
    """Return the card of a group. `inputs` has one row for each distinct input, and `rows` counts all its rows."""
    domain = answered.domain
    row, *other_rows = inputs
    key = answered.keys[row]
    query = answered.queries.row(row)
    (row_answer,) = answer(domain, answered.queries.take([row]), QueryOptions(accept=answered.accept))
    offered = domain.review_hints.choices(query, row_answer)

    has_default = False
    # After a lapsed decision, the first choice may be the very one that she rejected.
    if offered and key not in domain.memory.out_of_force:
        has_default = domain.review_hints.is_safe_default(row_answer, offered[0])
    place = None
    if row_answer.lon is not None and row_answer.lat is not None and row_answer.located != "point":
        place = row_answer.lon, row_answer.lat

    cells = answered.table.row(row, named=True)
    shown_cells = []
    for name in answered.own_columns:
        text = cell_text(cells[name])
        if text and text.strip() != row_answer.text.strip():
            shown_cells.append((name, text))
    return Group(
        key=key,
        doubt=doubt,
        row=row,
        number=cells.get(ROW, row + 1),
        rows=rows,
        text=row_answer.text,
        cells=shown_cells,
        status=row_answer.status,
        answer=row_answer.label if row_answer.accepted else None,
        notes=_notes(row_answer, offered),
        choices=compared(answered, query, offered[:CHOICES]),
        has_default=has_default,
        others=[query_line(domain, answered.queries.row(other)) for other in other_rows[:OTHERS_SHOWN]],
        inputs=len(inputs),
        edition=domain.view.edition,
        place=place,
        own_point=answered.queries.points[row] if answered.queries.points else None,
        stamp=stamp(answered, inputs),
    )


def _notes(row_answer: Answer, offered: Sequence[Alternative]) -> list[str]:
    notes = list(row_answer.notes)
    if row_answer.message:
        notes.insert(0, row_answer.message)
    if row_answer.decided_by:
        notes.append(row_answer.decided_by)
    not_shown = [choice for choice in offered[CHOICES:] if choice.confidence]
    if not_shown:
        notes.append(f"A search finds the {count(len(not_shown), 'other candidate')}.")
    return notes


def stamp(answered: AnsweredTable, inputs: Sequence[int]) -> str:
    """Return the `stamp` of the card of these rows: a checksum of the first, a colon, and one of the group."""
    keys = answered.keys.gather(list(inputs)).to_list()
    decision = answered.domain.memory.in_force.get(keys[0])
    # A rule from another row's decision changes the answer too. A prediction moves with each added case.
    first_answer = answered.answers(whole=False).select("status", "id", "decided_by").row(inputs[0])
    is_predicted = bool(answered.domain.view.schema.target)
    first_row = (keys[0], decision.number if decision else None, None if is_predicted else first_answer)
    return f"{_checksum(first_row)}:{_checksum(sorted(keys))}"


def _checksum(value: object) -> int:
    return zlib.crc32(repr(value).encode())


def compared(answered: AnsweredTable, query: Case, offered: Sequence[Alternative]) -> list[Choice]:
    """Return the choices, each with the words marked in which it differs from the query."""
    domain = answered.domain
    typed_line = query_line(domain, query)
    marked_lines = marked(domain, [(typed_line, choice.label) for choice in offered])
    shows_fields = not (domain.text_field or domain.view.schema.target)
    cases = domain.view.cases.find([choice.id for choice in offered]) if shows_fields else {}

    choices = []
    for choice, (typed, listed) in zip(offered, marked_lines, strict=True):
        fields = _compared_fields(domain, query, cases[choice.id]) if choice.id in cases else []
        choices.append(Choice(choice.id, choice.label, choice.confidence, typed, listed, fields))
    return choices


def _compared_fields(domain: Domain, query: Case, case: Case) -> list[tuple[str, str, Marked]]:
    """Return `Choice.fields`, for each column that the query or the case fills."""
    schema = domain.view.schema
    query_values = shown(schema, query)
    case_values = shown(schema, case)
    texts_by_name = {}
    for name in schema.columns:
        typed = cell_text(query_values.get(name)) or ""
        listed = cell_text(case_values.get(name)) or ""
        if name != KEY and (typed or listed):
            texts_by_name[name] = typed, listed
    marks = marked_fields(domain, list(texts_by_name.values()))
    return [(name, listed, words) for (name, (_, listed)), words in zip(texts_by_name.items(), marks, strict=True)]
