"""A case base at one moment."""

import copy
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from cbr.cycle.case_set import CaseSet, Measures, damaged
from cbr.registry import READ_ON_DEMAND
from cbr.store import Database, change_log, decisions
from cbr.store.decisions import PAIR, Decision
from cbr.store.session import Session
from cbr.store.settings import areas_in_force, edition_name, layer_in_force, read_setting

if TYPE_CHECKING:
    import polars as pl

    from cbr.areas.layer import AreaLayer
    from cbr.learning.model import Model
    from cbr.retrieval import Index
    from cbr.schema import Schema
    from cbr.store.replacing import Moves
    from cbr.store.snapshot import Snapshot

T = TypeVar("T")
_MOST_DECIMALS = 4


class View:
    """The cases, the model and the decisions at one moment. It never changes, so threads can share it.

    Attributes:
        version: the base's version, or None while an import works out what it will store.
        file: what tells the file that it was read from apart from another at the same path.
        rule_sets: the rules that were stored with no decision behind them.
        pairs: the decisions on pairs of cases.
        layer: the action that stored street centrelines, if there are any.
        area_actions: the action that stored each layer of areas, by its name.
        learned_costs: the model's cost of each kind of evidence.
    """

    def __init__(self, cases: CaseSet, model_text: str = "{}", stored_decisions: Sequence[Decision] = ()) -> None:
        self.cases = cases
        self.database = cases.database
        self.edition = cases.edition
        self.file = cases.database.file
        self.version: tuple[str, int] | None = None
        self.layer: int | None = None
        self.area_actions: Mapping[str, int] = {}
        self.decisions = [decision for decision in stored_decisions if decision.query and PAIR not in decision.query]
        self.pairs = [decision for decision in stored_decisions if PAIR in decision.query]
        self.rule_sets = [decision for decision in stored_decisions if not decision.query]
        self._model_text = model_text
        stored_costs = json.loads(model_text).get("domain", {})
        self.learned_costs: Mapping[str, float] = {name: float(cost) for name, cost in stored_costs.items()}

    @classmethod
    def load(cls, database: Database, measures: Measures, previous: "View | None") -> "View":
        """Read the base as it is now, and reuse what still holds of the previous view."""
        with database.reading() as session:
            try:
                cases = _cases_now(session, database, measures, previous)
                view = cls(cases, read_setting(session, "model"), decisions.read(session))
            except (ValueError, LookupError, TypeError, AttributeError):
                raise damaged(database) from None
            view.version = read_setting(session, "stamp"), cases.revision
            view.layer = layer_in_force(session)
            view.area_actions = areas_in_force(session)
            is_read_on_demand = cases.domain_name in READ_ON_DEMAND
            if is_read_on_demand:
                cases.hold(session, [decision.case_id for decision in view.decisions if decision.case_id])
            else:
                cases.load(session)
        if not is_read_on_demand:
            # Whatever is wrong with them is said now, and not at the first query.
            _ = view.model, view.index
        return view

    def but(self, **changes: object) -> "View":
        """Return the view with another `schema` or `model`, other `decisions` or `rule_sets`, or another `layer`."""
        changed = copy.copy(self)
        vars(changed).pop("learned_schema", None)
        changed.has_list = self.has_list or changes.get("layer", self.layer) is None
        vars(changed).update(changes)
        if "model" in changes:
            changed.learned_costs = changed.model.domain
        return changed

    def with_schema(self, schema: "Schema") -> "View":
        """Return the same cases and pairs under a schema that is not stored, with nothing learned."""
        measures = self.index.settled.context.functions
        cases = CaseSet.unsaved(self.database, schema, self.whole.cases, measures)
        cases.edition = self.edition
        return View(cases, stored_decisions=self.pairs)

    @cached_property
    def schema(self) -> "Schema":
        """The schema, as it is stored."""
        return self.cases.schema

    @cached_property
    def model(self) -> "Model":
        """All that the base has learned."""
        from cbr.learning.model import Model

        try:
            return Model.model_validate_json(self._model_text)
        except ValueError:
            raise damaged(self.database) from None

    @property
    def snapshot(self) -> "Snapshot":
        """All cases in memory."""
        return self.cases.snapshot

    @property
    def index(self) -> "Index":
        """All cases, searchable by similarity."""
        return self.cases.index

    @property
    def count(self) -> int:
        """The number of cases."""
        return self.cases.count

    @cached_property
    def learned_schema(self) -> "Schema":
        """The schema, with the learned weights."""
        return self.model.applied(self.cases.schema)

    @cached_property
    def whole(self) -> "Index":
        """The index as one segment with no outdated cases, as learning and evaluation need it."""
        return self.index.subset(self.snapshot.current()) if self.snapshot.changed_ids else self.index

    @cached_property
    def past_editions(self) -> "list[Moves]":
        """The moves of ids from each earlier edition to the next, oldest first."""
        from cbr.store import replacing

        return replacing.past_editions(self.database)

    @property
    def layer_tables(self) -> "Mapping[str, pl.DataFrame] | None":
        """The tables that the domain keeps beside the cases, such as street centrelines."""
        from cbr.store import layers

        layer = self.layer
        if layer is None:
            return None
        return self.cached(f"layer {layer}", lambda: layers.read(self.database, layer))

    @property
    def areas(self) -> "list[AreaLayer]":
        """The layers of areas."""
        return [
            self.cached(f"areas {action}", partial(self._read_areas, name, action))
            for name, action in self.area_actions.items()
        ]

    def _read_areas(self, name: str, action: int) -> "AreaLayer":
        from cbr.areas.layer import AreaLayer
        from cbr.store import layers

        return AreaLayer(name, layers.read(self.database, action)[name])

    @cached_property
    def has_list(self) -> bool:
        """Whether it holds more than centrelines and the cases that decisions have added to those."""
        if self.layer is None or self.count > len(self.decisions):
            return True
        from cbr.store import history

        with self.database.reading() as session:
            listed_cases = history.originals(session, self.schema)
        added_count = sum(listed is None for listed in listed_cases.values())
        return self.count > added_count

    def decimals(self, name: str) -> int:
        """Return how many decimals a field's numbers have, up to 4."""

        def count_decimals() -> int:
            numbers = self.index.cases[name].drop_nulls().cast(float)
            for digits in range(_MOST_DECIMALS):
                if (numbers.round(digits) == numbers).all():
                    return digits
            return _MOST_DECIMALS

        return self.cached(f"decimals {name}", count_decimals)

    def cached(self, name: str, make: Callable[[], T]) -> T:
        """Return something that depends on the cases alone. It is made once, and outlives new decisions."""
        return self.cases.cached(name, make)


def _cases_now(session: Session, database: Database, measures: Measures, previous: View | None) -> CaseSet:
    """Return the base's cases: the previous view's if none has changed, and else a set that builds on those."""
    schema_text = read_setting(session, "schema")
    edition = edition_name(session)
    revision = change_log.revision(session)
    earlier = None
    if previous and (previous.cases.schema_text, previous.edition, previous.file) == (
        schema_text,
        edition,
        database.file,
    ):
        earlier = previous.cases
    if earlier and earlier.revision == revision:
        return earlier
    return CaseSet(database, schema_text, edition, revision, measures, earlier)
