"""The table `cases`: a typed column for each field, and triggers that log every change, whoever makes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from cbr.errors import InputError, StoreError
from cbr.schema import KEY, Schema
from cbr.schema.rows import stored_types
from cbr.store.case_rows import select_statements
from cbr.store.session import Session, quoted, slots

_BATCH = 50_000
_TRIGGERS = {"INSERT": "(new.id)", "DELETE": "(old.id)", "UPDATE": "(old.id), (new.id)"}


def replace_all(session: Session, schema: Schema, parts: Iterable[pl.DataFrame]) -> None:
    """Make the table of cases anew, with the cases of these parts in it."""
    _create_anew(session, schema)
    for cases in parts:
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
    statement = f"INSERT INTO cases ({quoted(cases.columns)}) VALUES ({slots(cases.width)})"
    for batch in cases.iter_slices(_BATCH):
        session.run_many(statement, batch.rows())


def delete(session: Session, ids: Sequence[str]) -> None:
    """Remove cases."""
    if ids:
        session.run_many("DELETE FROM cases WHERE id = ?", [(key,) for key in ids])


def read(session: Session, schema: Schema, ids: Sequence[str] | None = None) -> pl.DataFrame:
    """Return all cases, or those of `ids` that exist."""
    frames: list[pl.DataFrame] = []
    for statement, parameters in select_statements(schema.columns, ids):
        frames += _frames(session, schema, statement, parameters)
    if not frames:
        return pl.DataFrame(schema=stored_types(schema))
    cases = pl.concat(frames)
    return in_order(cases) if cases.height > 1 else cases


def read_in_order(session: Session, schema: Schema) -> Iterator[pl.DataFrame]:
    """Yield all cases, some at a time, as `in_order` sorts them."""
    ((statement, _),) = select_statements(schema.columns, None)
    return _frames(session, schema, f"{statement} ORDER BY length(CAST(id AS BLOB)), id", ())


def _frames(session: Session, schema: Schema, statement: str, parameters: Sequence[str]) -> Iterator[pl.DataFrame]:
    types = stored_types(schema)
    cursor = session.run(statement, parameters)
    while rows := cursor.fetchmany(_BATCH):
        columns = zip(*rows, strict=True)
        yield pl.DataFrame([_series(name, types[name], values) for name, values in zip(types, columns, strict=True)])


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
