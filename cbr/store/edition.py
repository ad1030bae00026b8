"""Writing a whole case base at once: the cases, and all that was worked out for them."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cbr.advice import advised
from cbr.errors import StoreError
from cbr.schema import Schema
from cbr.store import cases, change_log, derived, lookups, orm, snapshot
from cbr.store.database import Database
from cbr.store.derived import Parts
from cbr.store.lookups import Lookups
from cbr.store.session import Session
from cbr.store.settings import read_setting, write_setting

IN_MEMORY = ":memory:"


@dataclass(frozen=True)
class Edition:
    """All that an import stores. It is worked out beforehand, so that the transaction is short."""

    schema: Schema
    cases: pl.DataFrame
    model: str = "{}"
    derived: Mapping[str, Parts] = field(default_factory=dict)
    lookups: Mapping[str, Lookups] = field(default_factory=dict)
    # The user's choices of columns and spellings as JSON, for the next edition.
    choices: str = "{}"
    name: str = field(default_factory=lambda: f"e{secrets.token_hex(5)}")
    # The ids of the cases that are the user's own changes to the list.
    changed_ids: Sequence[str] = ()


def name_of(parts: Iterable[pl.DataFrame]) -> str:
    """Return the name of the edition with these cases, in order: the same in every base, and never like a number."""
    digest = hashlib.sha256()
    for position, listed in enumerate(parts):
        digest.update(listed.write_csv(include_header=position == 0).encode())
    return f"e{digest.hexdigest()[:10]}"


def require_room(path: Path, *, replace: bool) -> None:
    """Fail before any long work if the edition could not be published."""
    if str(path) == IN_MEMORY:
        raise StoreError(
            f"A case base is a file, so it cannot be {IN_MEMORY}. Name one, perhaps in a temporary folder."
        )
    if path.exists():
        if not replace:
            raise StoreError(advised(f"{path} exists already.", "base_exists"))
        Database.open(path).close()
    elif not path.parent.is_dir():
        raise StoreError(f"Cannot create {path}: the folder {path.parent} does not exist.")


def write(session: Session, edition: Edition) -> None:
    """Write an edition inside the caller's transaction."""
    write_setting(session, "schema", edition.schema.model_dump_json(exclude_defaults=True))
    write_setting(session, "model", edition.model)
    write_setting(session, "choices", edition.choices)
    write_setting(session, "edition", edition.name)
    cases.replace_all(session, edition.schema, [edition.cases])
    change_log.log_changes(session, edition.changed_ids)
    # A text's vector holds for any edition, and is costly to make again.
    session.models.exec(orm.delete(orm.Derived).where(~orm.col(orm.Derived.name).startswith("vectors")))
    for name, parts in {snapshot.NAME: {snapshot.NAME: edition.cases}, **edition.derived}.items():
        derived.save(session, name, change_log.revision(session), parts)
    for name, built in edition.lookups.items():
        lookups.save(session, name, change_log.revision(session), built.starting_with(""))


def save_model(database: Database, learned_on: Schema, model: str) -> None:
    """Store a learned model, unless the base has got another schema meanwhile."""
    with database.writing() as session:
        if Schema.stored(read_setting(session, "schema")) != learned_on:
            raise StoreError(f"{database.path} got another schema while learning. Nothing was changed; learn again.")
        write_setting(session, "model", model)


def write_in_parts(database: Database, schema: Schema, parts: Iterable[pl.DataFrame], choices: str) -> None:
    """Write the first edition of a draft, from cases that need not fit in memory. It has no model yet."""
    with database.writing(stamp=False, spill=True) as session:
        database.initialise(session)
        cases.replace_all(session, schema, parts)
        write_setting(session, "schema", schema.model_dump_json(exclude_defaults=True))
        write_setting(session, "model", "{}")
        write_setting(session, "choices", choices)
        write_setting(session, "edition", name_of(cases.read_in_order(session, schema)))


def publish(path: Path, edition: Edition) -> None:
    """Store an edition as a new base."""
    with drafting(path) as database, database.writing(spill=True) as session:
        write(session, edition)


@contextmanager
def drafting(path: Path) -> Iterator[Database]:
    """Yield an empty file that becomes the base at a path if all goes well, and is else removed."""
    require_room(path, replace=False)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        with closing(Database(draft, shown_as=path)) as database:
            yield database
        require_room(path, replace=False)
        draft.rename(path)
    except OSError as error:
        raise StoreError(f"Cannot create {path}: {error.strerror}.") from error
    finally:
        for leftover in (draft, Path(f"{draft}-journal")):
            with suppress(OSError):
                leftover.unlink()
