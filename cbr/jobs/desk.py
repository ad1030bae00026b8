"""What batches, decisions and reviews need of a case base, whatever its cases are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.memory import Case, Decided, Memory
from cbr.cycle.refine import Learning
from cbr.cycle.retain import Entry
from cbr.files.grid import Headless

Columns = Mapping[str, str] | None
DECISION = "cbr_decision"
OK, NONE, NEW = "ok", "none", "new"


@dataclass(frozen=True)
class Choice:
    """`value` is what goes into `cbr_decision` to choose it."""

    value: str
    label: str
    confidence: float | None = None


@dataclass(frozen=True)
class Card:
    """One input, laid out for a person to decide."""

    text: str
    status: str
    notes: list[str]
    choices: list[Choice]


@dataclass(frozen=True)
class Ruling:
    """A decision ready to keep. With a `new` case, the case id is empty."""

    decided: Decided
    new: Case = field(default_factory=dict)


class Desk(ABC):
    headless: Headless | None = None

    def __init__(self, base: CaseBase) -> None:
        self.base = base

    @property
    @abstractmethod
    def memory(self) -> Memory: ...

    @abstractmethod
    def columns_used(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        """From each field to the table's column that holds it."""

    @abstractmethod
    def queries(self, table: pl.DataFrame, columns: Columns) -> list[dict[str, Any]]: ...

    @abstractmethod
    def keys(self, queries: Sequence[Case]) -> list[str]:
        """Equal for inputs that count as the same, and empty for an empty one."""

    @abstractmethod
    def results(self, table: pl.DataFrame, columns: Columns, keep: Sequence[str] = ()) -> pl.DataFrame:
        """The `cbr_` columns."""

    @abstractmethod
    def doubts(self, queries: Sequence[Case]) -> list[str | None]:
        """None for a settled query. Queries that one decision could settle together get the same text."""

    @abstractmethod
    def card(self, query: Case) -> Card: ...

    @abstractmethod
    def search(self, text: str) -> list[Choice]: ...

    @abstractmethod
    def ruling(self, query: Case, value: str, row: Case, known: Mapping[str, Case]) -> Ruling:
        """What a `cbr_decision` means, given the rest of its row and the cases that it could name."""

    @abstractmethod
    def learn(self, table: pl.DataFrame | None, columns: Columns, weights: str) -> Learning: ...

    def keep(self, rulings: Sequence[Ruling], source: str) -> Entry:
        return self.base._keep([r.decided for r in rulings], [r.new for r in rulings if r.new], source)

    def words(self, text: str) -> list[str]:
        """Each word of a text in the form in which two spellings of it are equal."""
        return [word.strip(",").casefold() for word in text.split()]


def desk_for(base: CaseBase, *, accept: float | None = None) -> Desk:
    from cbr.jobs.address_desk import AddressDesk
    from cbr.jobs.general_desk import GeneralDesk

    return AddressDesk(base, accept) if base._view().schema.domain == "address" else GeneralDesk(base, accept)
