"""What another process does for a job: it opens the case base once, and answers the queries that it is sent.

In a domain that answers line by line, it needs neither Polars nor the cases in memory.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbr.cycle import lines
from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import domain_of
from cbr.cycle.lines import ResultRows
from cbr.cycle.protocols.line_matcher import Points
from cbr.cycle.study import Study
from cbr.cycle.view import View
from cbr.errors import StoreError
from cbr.store import Database

if TYPE_CHECKING:
    import polars as pl

_opening = threading.Lock()


@dataclass(frozen=True)
class Task:
    """What another process needs to answer a chunk. `version` is that of the base from which the job answers."""

    db: str
    keep: Sequence[str]
    accept: float | None
    version: tuple[str, int] | None
    study: Study = Study()
    level: str | None = None


class _LastTask(threading.local):
    """A thread's last task, and the domain that has worked for it. Its caches serve the task's next chunk too."""

    task: Task | None = None
    domain: Domain | None = None


_last = _LastTask()


def prepare(task: Task) -> None:
    """Open the case base and its search data, and check that it is the right one."""
    _ = _domain_for(task).line_matcher


def warm_up(task: Task, texts: Sequence[str]) -> None:
    """Answer some of a file's lines while it is studied, which fills the caches of their streets."""
    lines.answer_lines(_domain_for(task), texts)


def work(
    task: Task, query_columns: dict[str, list[Any]], count: int, points: Points | None = None
) -> "ResultRows | pl.DataFrame":
    """Return the `cbr_` columns of so many queries, given their values by field."""
    domain = _domain_for(task)
    if domain.line_matcher:
        return lines.result_rows(domain, query_columns[domain.text_field or ""], task.keep, task.accept, points)
    from cbr.cycle.answers import results_of
    from cbr.cycle.query_options import QueryOptions
    from cbr.schema import Queries

    return results_of(domain, Queries(query_columns, count), task.keep, QueryOptions(accept=task.accept))


def _domain_for(task: Task) -> Domain:
    if _last.domain is None or _last.task != task:
        with _opening:
            _last.domain = _opened(task.db, task.version).for_file(task.study, task.level)
        _last.task = task
    return _last.domain


@lru_cache(maxsize=1)
def _opened(db: str, version: tuple[str, int] | None) -> Domain:
    """Return the domain of one moment, which a later change to the base leaves as it is."""
    view = View.load(Database.open(Path(db)), {}, None)
    if view.version != version:
        raise StoreError(
            f"A worker's {db} is another revision of the case base. Nothing was written. "
            "If it was changed just now, run again. On a cluster, copy the current file to every worker."
        )
    return domain_of(view)
