"""The decisions in force: for each input the latest one not undone, while its case is still the same case."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
from sqlmodel import Session

from cbr.schema import KEY, Schema
from cbr.store.snapshot import Snapshot

Case = Mapping[str, Any]


class Lesson(NamedTuple):
    """A spelling that a decision confirmed, and where it holds."""

    kind: str
    scope: str
    typed: str
    meant: str


@dataclass(frozen=True)
class Decided:
    """What a person said that one input means. No case id means "none of these"."""

    query: dict[str, Any]
    case_id: str | None
    lessons: tuple[Lesson, ...] = ()
    number: int = 0
    action: int = 0
    case: Case | None = None

    @property
    def name(self) -> str:
        return f"decision {self.number}"


@dataclass(frozen=True)
class Identity:
    """A domain's idea of the same input, and of the same case."""

    keys: Callable[[Sequence[Case]], list[str]]
    of_case: Callable[[Case], object]

    @classmethod
    def plain(cls, schema: Schema) -> "Identity":
        """A case stays the same while its words do: a new price does not make it another product."""
        names = [name for name, field in schema.compared.items() if field.type == "text"] or list(schema.compared)
        return cls(lambda queries: list(map(as_json, queries)), lambda case: [case.get(name) for name in names])


def as_json(values: Case) -> str:
    return json.dumps({name: value for name, value in values.items() if value is not None}, sort_keys=True)


def read_decisions(session: Session) -> list[Decided]:
    run = session.connection().exec_driver_sql
    lessons: dict[int, list[Lesson]] = {}
    for decision, *parts in run("SELECT decision_id, kind, scope, typed, meant FROM rules ORDER BY id"):
        lessons.setdefault(decision, []).append(Lesson(*parts))
    rows = run(
        'SELECT d.id, d.action_id, d.query, d.case_id, d."case" FROM decisions d '
        "JOIN actions a ON a.id = d.action_id WHERE NOT a.undone ORDER BY d.id"
    )
    return [
        Decided(json.loads(query), case_id, tuple(lessons.get(number, ())), number, action, case and json.loads(case))
        for number, action, query, case_id, case in rows
    ]


class Memory:
    def __init__(self, decisions: Sequence[Decided], snapshot: Snapshot, identity: Identity) -> None:
        latest = dict(zip(identity.keys([decision.query for decision in decisions]), decisions, strict=True))
        ids = [decision.case_id for decision in latest.values() if decision.case_id is not None]
        cases = {case[KEY]: case for case in find_cases(snapshot, ids).iter_rows(named=True)}
        self.in_force: dict[str, Decided] = {}
        # Decisions that no longer apply, and why.
        self.stale: list[tuple[Decided, str]] = []
        for key, decision in latest.items():
            if decision.case_id is not None and decision.case_id not in cases:
                self.stale.append((decision, "its case is gone"))
            elif decision.case and identity.of_case(cases[decision.case[KEY]]) != identity.of_case(decision.case):
                self.stale.append((decision, "its id now names something else"))
            else:
                self.in_force[key] = decision


def find_cases(snapshot: Snapshot, ids: Sequence[str]) -> pl.DataFrame:
    if not ids:
        return snapshot.settled.clear()
    settled = snapshot.settled.filter(pl.col(KEY).is_in(list(set(ids) - set(snapshot.changed_ids))))
    return pl.concat([settled, snapshot.recent.filter(pl.col(KEY).is_in(list(ids)))])
