"""A base's cases at one revision, and the search data that is made from them.

They are read only as far as they are needed, and what needs Polars or pydantic imports it only then.
"""

import json
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from cbr.errors import StoreError
from cbr.store import Database, case_rows, change_log, lookups
from cbr.store.decisions import Case
from cbr.store.lookups import DamagedError, Entries, Lookups
from cbr.store.session import Session
from cbr.store.settings import edition_name, read_setting

if TYPE_CHECKING:
    import polars as pl

    from cbr.retrieval import Index
    from cbr.schema import Schema
    from cbr.similarity import CustomMeasure
    from cbr.store.derived import Parts
    from cbr.store.snapshot import Snapshot

T = TypeVar("T")
Measures = Mapping[str, "CustomMeasure"]
# Takes a set of lookups and some changed cases by id, and returns the texts that change, or None if all may.
Update = Callable[[Lookups, Mapping[str, Case | None]], Mapping[str, str] | None]
# After more changes than this, search data is made anew.
_MOST_CHANGES_TAKEN_IN = 5_000


def damaged(database: Database) -> StoreError:
    """Return the error for a base whose settings or decisions are no sound JSON."""
    return StoreError(f"{database.path} is damaged: its settings or decisions cannot be read.")


class CaseSet:
    """The cases of one edition at one revision. `earlier` is the set of an earlier one, whose work may be reused.

    Attributes:
        columns: the id, the fields and the carried columns.
        domain_name: the domain that the schema names.
        unsaved_parts, unsaved_lookups: the search data that an import has built, by name.
    """

    def __init__(
        self,
        database: Database,
        schema_text: str,
        edition: str,
        revision: int,
        measures: Measures,
        earlier: "CaseSet | None" = None,
    ) -> None:
        self.database = database
        self.schema_text = schema_text
        self.edition = edition
        self.revision = revision
        self._settings = json.loads(schema_text)
        self.columns = _columns_in(self._settings)
        self.domain_name: str | None = self._settings.get("domain")
        self.unsaved_parts: dict[str, Parts] = {}
        self.unsaved_lookups: dict[str, Lookups] = {}
        self._is_stored = True
        self._measures = measures
        self._earlier: CaseSet | None = earlier if earlier is None or earlier._snapshot else earlier._earlier
        self._snapshot: Snapshot | None = None
        self._index: Index | None = None
        self._known_cases: dict[str, Case | None] = {}
        self._cache: dict[str, Any] = {}
        self._lock = threading.RLock()

    @classmethod
    def unsaved(cls, database: Database, schema: "Schema", cases: "pl.DataFrame", measures: Measures) -> "CaseSet":
        """Return cases that an import has read, and will store with whatever search data is made for them."""
        from cbr.retrieval import Index
        from cbr.similarity import Context
        from cbr.store import derived
        from cbr.store.snapshot import Snapshot

        case_set = cls(database, schema.model_dump_json(exclude_defaults=True), "", 0, measures)
        unsaved = case_set.unsaved_parts
        load = partial(derived.named, database) if database.path.exists() else unsaved.get
        case_set.schema = schema
        case_set._is_stored = False
        case_set._snapshot = Snapshot.of(cases)
        case_set._index = Index.of(schema, cases, Context(measures, load, unsaved.__setitem__))
        return case_set

    # Reading a few cases, or all of them one by one.

    @cached_property
    def schema(self) -> "Schema":
        """The schema, checked."""
        from cbr.schema import Schema

        if self._earlier:
            return self._earlier.schema
        try:
            return Schema.stored(self.schema_text)
        except ValueError:
            raise damaged(self.database) from None

    @cached_property
    def count(self) -> int:
        """The number of cases."""
        if self._snapshot:
            outdated = self.index.outdated
            return self.index.cases.height - (0 if outdated is None else len(outdated))
        with self.database.reading() as session:
            return case_rows.count(session)

    def find(self, ids: Sequence[str]) -> dict[str, Case]:
        """Return the cases of those ids that exist, by id."""
        if self._snapshot:
            return self._snapshot.find(ids)
        cases = {case_id: self._known_cases[case_id] for case_id in ids if case_id in self._known_cases}
        unread_ids = [case_id for case_id in ids if case_id not in cases]
        if unread_ids:
            with self.database.reading() as session:
                self._require_same_edition(session)
                cases |= self._read_cases(session, unread_ids)
        return {case_id: case for case_id, case in cases.items() if case}

    def hold(self, session: Session, ids: Sequence[str]) -> None:
        """Read some cases now, so that `find` has them as they are whatever becomes of the base."""
        self._known_cases |= self._read_cases(session, [key for key in ids if key not in self._known_cases])

    def changed_since(self, earlier: "CaseSet") -> list[str] | None:
        """Return the ids of the cases that have changed since an earlier set, or None if any may have."""
        if earlier.edition != self.edition:
            return None
        with self.database.reading() as session:
            return change_log.changed_since(session, earlier.revision)

    def rows(self, columns: Sequence[str]) -> Generator[Sequence[Any], None, None]:
        """Yield some columns of every case, without holding them all."""
        if self._snapshot:
            yield from self._snapshot.current()[list(columns)].iter_rows()
            return
        with self.database.reading() as session:
            self._require_same_edition(session)
            yield from case_rows.read(session, columns)

    def shown(self, case: Case) -> dict[str, Any]:
        """Return a stored case with the Python values that a caller expects."""
        if self._holds_only_text:
            return dict(case)
        from cbr.retrieval.matches import shown

        return shown(self.schema, case)

    # Holding all cases in memory.

    @property
    def snapshot(self) -> "Snapshot":
        """All cases in memory."""
        with self._lock:
            if self._snapshot is None:
                with self.database.reading() as session:
                    self._require_same_edition(session)
                    self.load(session)
            self._make_index()
        assert self._snapshot is not None
        return self._snapshot

    @property
    def index(self) -> "Index":
        """All cases, searchable by similarity."""
        if self._index is None:
            _ = self.snapshot
        assert self._index is not None
        return self._index

    def load(self, session: Session) -> None:
        """Read all cases into memory, unless they are there."""
        from cbr.store import snapshot

        if self._snapshot is None:
            self._snapshot = snapshot.load(session, self.schema, self._earlier._snapshot if self._earlier else None)

    # Search data.

    def cached(self, name: str, make: Callable[[], T]) -> T:
        """Return something that depends on the cases alone. It is made once, and outlives new decisions."""
        with self._lock:
            if name not in self._cache:
                self._cache[name] = make()
            return self._cache[name]

    def search_data(self, name: str, build: Callable[[], "Parts"]) -> "Parts":
        """Return tables derived from the cases: those saved in the base where they are current, or else new ones."""
        from cbr.store import derived

        if not self._is_stored:
            return self.unsaved_parts.setdefault(name, build())
        with self.database.reading() as session:
            saved = derived.load(session, name)
        if saved and saved.revision == self.revision:
            return saved.parts
        parts = build()
        derived.offer(self.database, name, self.revision, parts)
        return parts

    def lookups(self, name: str, first_key: str, build: Callable[[], Entries], update: Update | None = None) -> Lookups:
        """Return texts by key that are derived from the cases, and read on demand.

        The saved set is taken if it has its `first_key`. It is brought up to date by `update`, or else built anew.
        """
        if self._is_stored:
            try:
                saved = self._saved_lookups(name, first_key, update)
            except DamagedError:
                saved = None
            if saved:
                return saved
        built = Lookups.built(build())
        if self._is_stored:
            lookups.offer(self.database, name, self.revision, built)
        else:
            self.unsaved_lookups[name] = built
        return built

    def _saved_lookups(self, name: str, first_key: str, update: Update | None) -> Lookups | None:
        with self.database.reading() as session:
            saved = lookups.find(session, name, self.revision)
            if saved is None:
                return None
            changed_ids = [] if saved.revision == self.revision else change_log.changed_since(session, saved.revision)
            if changed_ids is None or len(changed_ids) > _MOST_CHANGES_TAKEN_IN:
                return None
            changed_cases = self._read_cases(session, changed_ids)

        stored = Lookups.saved_in(self.database, saved)
        with stored.held():
            if not stored.text(first_key):
                raise DamagedError(f"The search data has no {first_key}.")
            if not changed_cases:
                return stored
            changes = update(stored, changed_cases) if update else None
        if changes is None:
            return None
        lookups.offer_changes(self.database, saved, self.revision, changes)
        return stored.with_changes(changes)

    def _read_cases(self, session: Session, ids: Sequence[str]) -> dict[str, Case | None]:
        """Return the case of each id, or None."""
        cases: dict[str, Case | None] = dict.fromkeys(ids)
        for row in case_rows.read(session, self.columns, ids):
            cases[row[0]] = dict(zip(self.columns, row, strict=True))
        return cases

    def _require_same_edition(self, session: Session) -> None:
        """Cases that are read late may have had a few changes since, but must not be another list."""
        columns_now = _columns_in(json.loads(read_setting(session, "schema")))
        if edition_name(session) != self.edition or columns_now != self.columns:
            raise StoreError(f"The cases in {self.database.path} were replaced meanwhile. Try again.")

    @cached_property
    def _holds_only_text(self) -> bool:
        fields = self._settings["fields"].values()
        are_fields_text = all(field["type"] in ("text", "symbol") and "python_type" not in field for field in fields)
        return are_fields_text and not self._settings.get("carried_types")

    def _make_index(self) -> None:
        """Make the index of the loaded cases, and save them in one piece if that spares the next reader work."""
        if self._index is not None or self._snapshot is None:
            return
        from cbr.retrieval import Index
        from cbr.similarity import Context
        from cbr.store import derived, snapshot

        def save(name: str, parts: "Parts") -> None:
            derived.offer(self.database, name, None, parts)

        loaded = self._snapshot
        if not loaded.is_saved and loaded.settled.height >= snapshot.SMALL:
            derived.offer(self.database, snapshot.NAME, loaded.revision, {snapshot.NAME: loaded.settled})
        if self._earlier and self._earlier.snapshot.settled is loaded.settled:
            settled_index = self._earlier.index
        else:
            context = Context(self._measures, partial(derived.named, self.database), save)
            settled_index = Index.of(self.schema, loaded.settled, context)
        self._index = settled_index.with_changes(loaded.changed_ids, loaded.recent)
        self._earlier = None


def _columns_in(schema_settings: Mapping[str, Any]) -> list[str]:
    """Return `Schema.columns` for a schema that has not been checked."""
    return ["id", *schema_settings["fields"], *schema_settings.get("carried", ())]
