"""One doubt laid out for a person: the row, the others that share it, and the choices."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from cbr.advice import count
from cbr.cycle.answer import Alternative
from cbr.cycle.answer_batch import query_line
from cbr.cycle.answers import answer
from cbr.cycle.query_options import QueryOptions
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.word_diff import Marked, marked, marked_fields
from cbr.retrieval.matches import shown
from cbr.schema import ROW, cell_text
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
        place: its longitude and latitude, where it is located.
        stamp: changes with its inputs and with any decision on it, so that an outdated card decides nothing.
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
    stamp: str


def card(answered: AnsweredTable, inputs: Sequence[int], rows: int, doubt: str) -> Group:
    """Return the card of the first of some rows, each of which stands for one input."""
    domain, (row, *others) = answered.domain, inputs
    query, (first,) = (
        answered.queries.row(row),
        answer(domain, answered.queries.take([row]), QueryOptions(accept=answered.accept)),
    )
    offered, cells = domain.review_hints.choices(query, first), answered.table.row(row, named=True)
    hidden = sum(bool(own.confidence) for own in offered[CHOICES:])
    more = f"A search finds the {count(hidden, 'other candidate')}." if hidden else None
    texts = ((name, cell_text(cells[name])) for name in answered.own_columns)
    return Group(
        key=answered.keys[row],
        doubt=doubt,
        row=row,
        number=cells.get(ROW, row + 1),
        rows=rows,
        text=first.text,
        cells=[(name, text) for name, text in texts if text and text.strip() != first.text.strip()],
        status=first.status,
        answer=first.label if first.accepted else None,
        notes=[*filter(None, [first.message]), *first.notes, *filter(None, [first.decided_by, more])],
        choices=compared(answered, query, offered[:CHOICES]),
        has_default=bool(offered)
        and answered.keys[row] not in domain.memory.out_of_force
        and domain.review_hints.is_safe_default(first, offered[0]),
        others=[query_line(domain, answered.queries.row(other)) for other in others[:OTHERS_SHOWN]],
        inputs=len(inputs),
        edition=domain.view.edition,
        place=None if first.lon is None or first.lat is None else (first.lon, first.lat),
        stamp=stamp(answered, inputs),
    )


def stamp(answered: AnsweredTable, inputs: Sequence[int]) -> str:
    """Return the `stamp` of the card of these rows: one part for the first, and one for the group."""
    keys = answered.keys.gather(list(inputs)).to_list()
    decision = answered.domain.memory.in_force.get(keys[0])
    parts = (keys[0], decision and decision.number), sorted(keys)
    return ":".join(str(zlib.crc32(repr(part).encode())) for part in parts)


def compared(answered: AnsweredTable, query: Case, offered: Sequence[Alternative]) -> list[Choice]:
    """Return the choices, each beside the query."""
    domain, schema = answered.domain, answered.domain.view.schema
    words = marked(domain, [(query_line(domain, query), one.label) for one in offered])
    cases = {} if domain.text_field or schema.target else domain.view.snapshot.find([one.id for one in offered])

    def fields(case: Case) -> list[tuple[str, str, Marked]]:
        sides = shown(schema, query), shown(schema, case)
        texts = ((name, *(cell_text(own.get(name)) or "" for own in sides)) for name in schema.columns[1:])
        pairs = {name: (typed, listed) for name, typed, listed in texts if typed or listed}
        marks = marked_fields(domain, list(pairs.values()))
        return [(name, listed, own) for (name, (_, listed)), own in zip(pairs.items(), marks, strict=True)]

    return [
        Choice(one.id, one.label, one.confidence, *both, fields(cases[one.id]) if one.id in cases else [])
        for one, both in zip(offered, words, strict=True)
    ]
