"""Reading cases as plain rows, for a base that is not held in memory."""

from collections.abc import Iterator, Sequence
from typing import Any

from cbr.store.session import Session, quoted, slots

_IDS_PER_STATEMENT = 5_000


def read(session: Session, columns: Sequence[str], ids: Sequence[str] | None = None) -> Iterator[tuple[Any, ...]]:
    """Yield some columns of all cases, or of those of `ids` that exist."""
    for statement, parameters in select_statements(columns, ids):
        yield from session.run(statement, parameters)


def count(session: Session) -> int:
    """Return the number of cases."""
    return int(session.value("SELECT count(*) FROM cases"))


def select_statements(columns: Sequence[str], ids: Sequence[str] | None) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield statements with their parameters. SQLite limits how many parameters one statement may have."""
    # Without its table's name, SQLite would take a column that is missing for a text.
    qualified = ", ".join(f"cases.{quoted([name])}" for name in columns)
    select = f"SELECT {qualified} FROM cases"
    if ids is None:
        yield select, ()
        return
    for start in range(0, len(ids), _IDS_PER_STATEMENT):
        # An id that is no Unicode text is nobody's, and SQLite would refuse it.
        some_ids = tuple(key.encode(errors="replace").decode() for key in ids[start : start + _IDS_PER_STATEMENT])
        yield f"{select} WHERE id IN ({slots(len(some_ids))})", some_ids
