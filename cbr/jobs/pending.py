"""The decisions that were typed into a file, and that the case base has yet to take."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from cbr.cycle.result_columns import EDITION
from cbr.cycle.revise import Retained, is_in_force, read_decisions, retain_table, with_plain_names
from cbr.jobs.answered import AnsweredTable
from cbr.schema.headers import DECISION


@dataclass(frozen=True)
class PendingDecisions:
    """The `cbr_decision` of a table that was handed in at the time `since`, with `edition` in view.

    What has been decided on an input since then outranks it.
    """

    answered: AnsweredTable
    since: float
    edition: str

    def count(self) -> int:
        """Return how many are not in force."""
        table = self._table()
        if table is None:
            return 0
        domain = self.answered.domain
        rows = [row for row in read_decisions(domain, table) if row.key]
        in_force = [row for row in rows if row.decision and is_in_force(domain, row.key, row.decision)]
        return len(rows) - len(in_force)

    def retain(self, source: str) -> Retained:
        """Retain them all, or name every row that is wrong."""
        with self.answered.base.locked() as domain:
            table = self._table()
            if table is None:
                return Retained(0, None)
            # An upload does not say when its file was saved, so any earlier edition may have been in view.
            is_old = bool(domain.view.past_editions)
            return retain_table(domain, table, self.answered.domain.study.columns, source, is_old=is_old)

    def _table(self) -> pl.DataFrame | None:
        """Return the table without its outranked decisions, or None if it has no column of decisions."""
        table = with_plain_names(self.answered.table)
        if DECISION not in table.columns:
            return None
        is_outranked = self.answered.keys.is_in(self._keys_decided_since())
        table = table.with_columns(pl.when(~is_outranked).then(pl.col(DECISION)).alias(DECISION))
        is_outdated = self.edition not in ("", self.answered.domain.view.edition)
        if is_outdated and EDITION not in table.columns:
            return table.with_columns(pl.lit(self.edition).alias(EDITION))
        return table

    def _keys_decided_since(self) -> list[str]:
        # The history's times are whole seconds.
        since = int(self.since)
        history = self.answered.base.history()
        later_actions = {entry.id for entry in history if datetime.fromisoformat(entry.at).timestamp() >= since}
        latest = self.answered.domain.memory.latest
        return [key for key, decision in latest.items() if decision.action in later_actions]
