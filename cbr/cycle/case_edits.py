"""Adding, changing and removing cases from Python, each inside the caller's transaction."""

from collections.abc import Mapping

from cbr.cycle.view import View
from cbr.retrieval.matches import shown
from cbr.schema import KEY, GivenRows, Schema, typed_cases
from cbr.schema.type_records import with_python_types
from cbr.store import cases, history
from cbr.store.history import Entry
from cbr.store.session import Session
from cbr.store.settings import write_setting


def add(session: Session, view: View, rows: GivenRows) -> list[str]:
    """Store new cases, and return their ids. A row with no id gets a free one."""
    schema = note_python_types(session, view, rows)
    new_cases, _ = typed_cases(schema, rows)
    new_cases = cases.with_free_ids(session, schema, new_cases)
    cases.insert(session, new_cases)
    return new_cases[KEY].to_list()


def update(session: Session, view: View, case_id: str, changes: Mapping[str, object], source: str) -> Entry:
    """Change some values of a case, as one action."""
    schema = note_python_types(session, view, GivenRows([changes]))
    stored_case = history.require_cases(session, schema, [case_id])[case_id]
    values = {**shown(schema, stored_case), **changes, KEY: case_id}
    changed_cases, _ = typed_cases(schema, [values])

    action = history.begin(session, "update", source)
    history.edit(session, schema, action, changed_cases)
    return history.entries(session, action)[0]


def remove(session: Session, view: View, case_ids: list[str], action_kind: str, source: str) -> Entry:
    """Remove cases, as one action of that kind."""
    history.require_cases(session, view.schema, case_ids)
    no_new_cases = cases.frame_of(view.schema, [])

    action = history.begin(session, action_kind, source)
    history.edit(session, view.schema, action, no_new_cases, case_ids)
    return history.entries(session, action)[0]


def note_python_types(session: Session, view: View, rows: GivenRows) -> Schema:
    """Store the Python types of new rows in the schema, so that a `Decimal` comes back as one. Return that schema."""
    schema = with_python_types(view.schema, rows, lambda column: view.snapshot.current()[column])
    if schema != view.schema:
        write_setting(session, "schema", schema.model_dump_json(exclude_defaults=True))
    return schema
