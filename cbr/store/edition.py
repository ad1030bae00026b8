"""Writing a whole case base at once: a new file, or a new edition inside an old one."""

import secrets
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from sqlmodel import Session, delete

from cbr.errors import StoreError
from cbr.schema import Schema
from cbr.store import cases, derived, snapshot
from cbr.store.database import Database
from cbr.store.derived import Parts
from cbr.store.tables import Derived, Edit, read_setting, write_setting


@dataclass(frozen=True)
class Edition:
    """All that an import stores. It is worked out beforehand, so that the transaction is short."""

    schema: Schema
    cases: pl.DataFrame
    model: str = "{}"
    derived: Mapping[str, Parts] = field(default_factory=dict)


def require_room(path: Path, *, replace: bool) -> None:
    """Fail before any long work if the edition could not be published."""
    if path.exists():
        if not replace:
            raise StoreError(f"{path} exists already. Use --replace to swap its cases, or name another file.")
        Database.open(path).close()
    elif not path.parent.is_dir():
        raise StoreError(f"Cannot create {path}: the folder {path.parent} does not exist.")


def publish(path: Path, edition: Edition, *, replace: bool = False) -> None:
    """Store an edition as a new base, or with `replace` in an existing one."""
    require_room(path, replace=replace)
    if not path.exists():
        _publish_new(path, edition)
        return
    with closing(Database.open(path)) as database, database.writing() as session:
        if Schema.stored(read_setting(session, "schema")).domain != edition.schema.domain:
            raise StoreError(f"{path} holds another kind of case than this import. Name another file.")
        # Edits of the old cases cannot be undone on the new ones.
        session.exec(delete(Edit))
        write(session, edition)


def write(session: Session, edition: Edition) -> None:
    """Write an edition inside the caller's transaction."""
    write_setting(session, "schema", edition.schema.model_dump_json(exclude_defaults=True))
    write_setting(session, "model", edition.model)
    cases.replace_all(session, edition.schema, edition.cases)
    session.exec(delete(Derived))
    for name, parts in {snapshot.NAME: {snapshot.NAME: edition.cases}, **edition.derived}.items():
        derived.save(session, name, cases.revision(session), parts)


def save_model(database: Database, learned_on: Schema, model: str) -> None:
    """Store a learned model, unless the base has got another schema meanwhile."""
    with database.writing() as session:
        if Schema.stored(read_setting(session, "schema")) != learned_on:
            raise StoreError(f"{database.path} got another schema while learning. Nothing was changed; learn again.")
        write_setting(session, "model", model)


def _publish_new(path: Path, edition: Edition) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        with closing(Database(draft, shown_as=path)) as database, database.writing() as session:
            database.initialise(session)
            write(session, edition)
        require_room(path, replace=False)
        draft.rename(path)
    except OSError as error:
        raise StoreError(f"Cannot create {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
        Path(f"{draft}-journal").unlink(missing_ok=True)
