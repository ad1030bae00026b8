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
        if (table := self._table()) is None:
            return 0
        domain = self.answered.domain
        rows = [row for row in read_decisions(domain, table) if row.key]
        return sum(not (row.decision and is_in_force(domain, row.key, row.decision)) for row in rows)

    def retain(self, source: str) -> Retained:
        """Retain them all, or name every row that is wrong."""
        with self.answered.base.locked() as domain:
            if (table := self._table()) is None:
                return Retained(0, None)
            # An upload does not say when its file was saved, so any earlier edition may have been in view.
            is_old = bool(domain.view.past_editions)
            return retain_table(domain, table, self.answered.domain.study.columns, source, is_old=is_old)

    def _table(self) -> pl.DataFrame | None:
        answered, domain = self.answered, self.answered.domain
        if DECISION not in (table := with_plain_names(answered.table)).columns:
            return None
        later = {e.id for e in answered.base.history() if datetime.fromisoformat(e.at).timestamp() >= int(self.since)}
        is_outranked = answered.keys.is_in([key for key, own in domain.memory.latest.items() if own.action in later])
        table = table.with_columns(pl.when(~is_outranked).then(pl.col(DECISION)).alias(DECISION))
        is_outdated = self.edition not in ("", domain.view.edition) and EDITION not in table.columns
        return table.with_columns(pl.lit(self.edition).alias(EDITION)) if is_outdated else table
