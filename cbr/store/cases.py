"""The table `cases`: a typed column for each field, and triggers that log every change, whoever makes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from cbr.errors import InputError, StoreError
from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store.session import Session

_BATCH = 50_000
_IDS_PER_STATEMENT = 5_000
_TRIGGERS = {"INSERT": "(new.id)", "DELETE": "(old.id)", "UPDATE": "(old.id), (new.id)"}


def replace_all(session: Session, schema: Schema, cases: pl.DataFrame) -> None:
    """Make the table of cases anew, with these cases in it."""
    _create_anew(session, schema)
    insert(session, cases)
    session.run("CREATE INDEX counted_ids ON cases (CAST(id AS INTEGER))")
    for event, ids in _TRIGGERS.items():
        session.run(
            f"CREATE TRIGGER log_{event.lower()} AFTER {event} ON cases "
            f"BEGIN INSERT INTO changes (case_id) VALUES {ids}; END"
        )
    session.run("DELETE FROM changes")
    session.run("INSERT INTO changes (case_id) VALUES (NULL)")


def insert(session: Session, cases: pl.DataFrame) -> None:
    """Add cases."""
    statement = f"INSERT INTO cases ({_quoted(cases.columns)}) VALUES ({_slots(cases.width)})"
    for batch in cases.iter_slices(_BATCH):
        session.run_many(statement, batch.rows())


def delete(session: Session, ids: Sequence[str]) -> None:
    """Remove cases."""
    if ids:
        session.run_many("DELETE FROM cases WHERE id = ?", [(key,) for key in ids])


def read(session: Session, schema: Schema, ids: Sequence[str] | None = None) -> pl.DataFrame:
    """Return all cases, or those of `ids` that exist."""
    types = stored_types(schema)
    frames = []
    for statement, parameters in _select_statements(schema, ids):
        cursor = session.run(statement, parameters)
        while rows := cursor.fetchmany(_BATCH):
            columns = zip(*rows, strict=True)
            series = [_series(name, types[name], values) for name, values in zip(types, columns, strict=True)]
            frames.append(pl.DataFrame(series))
    if not frames:
        return pl.DataFrame(schema=types)
    cases = pl.concat(frames)
    return in_order(cases) if cases.height > 1 else cases


def _select_statements(schema: Schema, ids: Sequence[str] | None) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield statements with their parameters. SQLite limits how many parameters one statement may have."""
    columns = ", ".join(f"cases.{_quoted([name])}" for name in schema.columns)
    select = f"SELECT {columns} FROM cases"
    if ids is None:
        yield select, ()
        return
    for start in range(0, len(ids), _IDS_PER_STATEMENT):
        some_ids = tuple(ids[start : start + _IDS_PER_STATEMENT])
        yield f"{select} WHERE id IN ({_slots(len(some_ids))})", some_ids


def in_order(cases: pl.DataFrame) -> pl.DataFrame:
    """Sort cases into their one order: by the length of the id, then by the id, so that 9 comes before 10."""
    return cases.sort(pl.col(KEY).str.len_bytes(), KEY)


def numbered(cases: pl.DataFrame, after: int = 0) -> pl.DataFrame:
    """Give each case without an id the next free whole number."""
    if not cases[KEY].has_nulls():
        return cases
    highest = cases[KEY].cast(pl.Int64, strict=False).max()
    last_used = max(after, highest if isinstance(highest, int) else 0)
    missing_so_far = pl.col(KEY).is_null().cum_sum().cast(pl.Int64)
    next_number = (last_used + missing_so_far).cast(str)
    return cases.with_columns(pl.col(KEY).fill_null(next_number))


def counted_ids(cases: pl.DataFrame) -> list[str]:
    """Return the ids that `numbered` gives to the cases that have none."""
    return numbered(cases)[KEY].filter(cases[KEY].is_null()).to_list()


def highest_number(session: Session) -> int:
    """Return the highest counted id in use now or anywhere in the history, so that an undo finds its ids free."""
    statement = "SELECT max(CAST({column} AS INTEGER)) FROM {table} WHERE CAST({column} AS INTEGER) < 1e17"
    in_cases = session.value(statement.format(column="id", table="cases"))
    in_history = session.value(statement.format(column="case_id", table="edits"))
    return max(in_cases or 0, in_history or 0)


def with_free_ids(session: Session, schema: Schema, new: pl.DataFrame) -> pl.DataFrame:
    """Give new cases ids, and refuse one that is taken."""
    taken = read(session, schema, new[KEY].drop_nulls().to_list())[KEY]
    if len(taken):
        raise InputError(f"A case with the id {taken[0]!r} exists already. Update it, or give another id.")
    return numbered(new, highest_number(session)) if new[KEY].has_nulls() else new


def revision(session: Session) -> int:
    """Return the number of the last change to the cases."""
    return int(session.value("SELECT max(revision) FROM changes") or 0)


def changed_since(session: Session, since: int) -> list[str] | None:
    """Return the ids of the cases changed after a revision, or None where the log does not reach back to it."""
    statement = "SELECT revision, case_id FROM changes WHERE revision >= ? ORDER BY revision"
    log = session.run(statement, (since,)).fetchall()
    if not log or log[0][0] != since:
        return None
    ids = {case_id for _, case_id in log[1:]}
    # A change with no id stands for a whole new table.
    return None if None in ids else sorted(ids)


def changed_in_edition(session: Session) -> list[str]:
    """Return the ids of the cases that were added, changed or removed since the edition was stored."""
    log = "SELECT DISTINCT case_id FROM changes WHERE case_id IS NOT NULL"
    return [key for (key,) in session.run(log)]


def log_changes(session: Session, ids: Sequence[str]) -> None:
    """Mark cases of a new edition as the user's own changes to it."""
    if ids:
        session.run_many("INSERT INTO changes (case_id) VALUES (?)", [(key,) for key in ids])


def frame_of(schema: Schema, stored: Iterable[Mapping[str, object]]) -> pl.DataFrame:
    """Return stored cases as a frame. A value that does not fit its column is missing."""
    rows = list(stored)
    columns = []
    for name, dtype in stored_types(schema).items():
        values = [row.get(name) for row in rows]
        columns.append(pl.Series(name, values, dtype, strict=False))
    return pl.DataFrame(columns)


def _series(name: str, dtype: pl.DataType, values: Sequence[object]) -> pl.Series:
    try:
        if dtype == pl.String:
            return pl.Series(name, values, dtype=pl.String, strict=False)
        return pl.Series(name, values, dtype=pl.Float64).cast(dtype)
    except TypeError:
        raise StoreError(f"The stored column {name!r} holds a value of the wrong type. Mend it in SQLite.") from None


def _create_anew(session: Session, schema: Schema) -> None:
    from sqlalchemy import Boolean, Column, Float, MetaData, Numeric, Table, Text

    sql_types = {pl.Float64: Float, pl.Boolean: Boolean, pl.String: Text}
    columns: list[Column[Any]] = []
    for name, dtype in stored_types(schema).items():
        # SQLite keeps the numbers of a NUMERIC column as numbers, and its strays as text.
        lenient = name in schema.fields and schema.fields[name].lenient
        columns.append(Column(name, Numeric if lenient else sql_types[dtype], primary_key=name == KEY, quote=True))
    table = Table("cases", MetaData(), *columns)
    connection = session.models.connection()
    table.drop(connection, checkfirst=True)
    table.create(connection)


def _quoted(names: Sequence[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def _slots(count: int) -> str:
    return ", ".join("?" * count)
