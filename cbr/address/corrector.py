"""Corrector: typed addresses against an official list."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from cbr.address.correction import Candidate, Correction
from cbr.address.domain import Addresses
from cbr.address.fields import TEXT
from cbr.casebase import CaseBase
from cbr.cycle import answers, refit
from cbr.cycle.acceptance import require_threshold
from cbr.cycle.domain_lookup import holds_no_list
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.refit import Learning
from cbr.cycle.retain import FROM_PYTHON, retain
from cbr.editions.table_import import import_opened, import_table
from cbr.files.frames import as_table, with_results
from cbr.files.reading import opened
from cbr.schema import Columns, ImportOptions, Rows, cell_text
from cbr.schema.listing import place_of
from cbr.source import Source
from cbr.store.decisions import Decision
from cbr.store.history import Entry


class Corrector:
    """Corrects typed addresses against an official list. Get one from `create` or `open`.

    Attributes:
        base: its `CaseBase`, with the history and `undo`.
        accept: the least confidence at which an answer is accepted.
        level: `unit`, or `building` to accept a building when only the unit is in doubt.

    Example:
        from cbr.address import Corrector

        with Corrector.create("town.db", "cases/town.csv") as corrector:
            print(corrector.correct("12 Mian Street").address)
    """

    def __init__(self, base: CaseBase, *, accept: float | None = None, level: str = "unit") -> None:
        if not isinstance(base.domain, Addresses):
            raise holds_no_list(base.domain)
        require_threshold(accept)
        # Refuses an unknown level now, and not at the first address.
        base.domain.at_level(level)
        self.base = base
        self.level = level
        self.accept: float = Addresses.accept if accept is None else accept

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        addresses: Rows,
        *,
        columns: Columns = None,
        city: str | None = None,
        state: str | None = None,
        replace: bool = False,
    ) -> Self:
        """Import a list into a new case base at `path`.

        Args:
            addresses: a file, a data frame or mappings.
            columns: the list's column for each field whose header is not recognised.
            city, state: those of the rows that name none.
            replace: swap the cases of an existing base, and keep its decisions and your own changes.
        """
        options = ImportOptions(columns=columns, replace=replace, place=place_of(city, state))
        if isinstance(addresses, str | PathLike):
            with opened(Source.of(addresses), Addresses.list_reader().hints(None)) as file:
                import_opened(Addresses, file, Path(path), None, options)
        else:
            import_table(Addresses, as_table(addresses), Path(path), None, options)
        return cls.open(path)

    @classmethod
    def open(cls, path: str | PathLike[str], *, accept: float | None = None, level: str = "unit") -> Self:
        """Open the case base of an address list. `accept` and `level` set the attributes of those names."""
        return cls(CaseBase.open(path), accept=accept, level=level)

    def close(self) -> None:
        """Close the case base."""
        self.base.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def correct(self, text: str) -> Correction:
        """Correct one address."""
        return self.correct_many([text])[0]

    def correct_many(self, texts: Iterable[str | None]) -> list[Correction]:
        """Correct many addresses, each by itself."""
        lines = [texts] if isinstance(texts, str) else list(texts)
        domain = self.base.domain.at_level(self.level)
        return answers.corrections(domain, lines, self.accept)

    def correct_table(
        self, table: Any, *, columns: Columns = None, keep: Sequence[str] = (), learn: bool = True
    ) -> Any:
        """Return a Polars or pandas frame with the `cbr_` columns added.

        Args:
            columns: the table's column for each field whose header is not recognised.
            keep: more of the list's columns to add, or fields of its areas. `all` adds every one.
            learn: let the table show what its places stand for, and how complete the list is.
        """
        rows = as_table(table)
        domain = answers.studied(self.base.domain, rows, columns, learn=learn, level=self.level)
        result_columns = answers.results(domain, rows, keep, QueryOptions(accept=self.accept))
        return with_results(table, result_columns)

    def search(self, text: str, k: int = 9) -> list[Candidate]:
        """Return up to `k` listed addresses that a person could have meant. They carry no confidence."""
        choices = self.base.domain.review_hints.search(cell_text(text) or "", k)
        return [Candidate(choice.id, choice.label, 0.0) for choice in choices]

    def retain(self, text: str, case_id: str | None, *, source: str = FROM_PYTHON) -> Entry:
        """Record which case a text means, or with None that it means none. Its spellings become rules."""
        return self.base.decide({TEXT: text}, case_id, source=source)

    def add(self, text: str, *, source: str = FROM_PYTHON) -> Entry:
        """Add a real address that the list lacks."""
        query = {TEXT: cell_text(text) or ""}
        with self.base.locked() as domain:
            decision = Decision(query, new_case=domain.new_case(query))
            return retain(domain, [decision], source)

    def learn(self, labelled: Rows | None = None, *, columns: Columns = None) -> Learning:
        """Refit the costs from rows with a column `truth`, or else from the decisions. Only better ones are kept."""
        return refit.learn(self.base.domain, labelled, columns)
