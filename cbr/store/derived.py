"""Search data kept beside the cases as Parquet tables, stamped with their revision and a checksum."""

import io
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from cbr.errors import StoreError
from cbr.store import change_log, orm
from cbr.store.database import Database
from cbr.store.session import Session

Parts = Mapping[str, pl.DataFrame]
# SQLite refuses a value above 1 GB, so a part is stored in pieces. All but the first have their offset in their name.
PIECE_BYTES = 256 * 1024**2


class Saved(NamedTuple):
    """Search data, and the revision of the cases that it was made from."""

    revision: int
    parts: dict[str, pl.DataFrame]


def load(session: Session, name: str) -> Saved | None:
    """Return the search data of that name, or None if any of it is absent or damaged."""
    statement = "SELECT part, revision, checksum, data FROM derived WHERE name = ? ORDER BY part"
    rows = session.run(statement, (name,)).fetchall()
    if not rows:
        return None
    piece_names = [piece_name for piece_name, *_ in rows]
    pieces_by_part: dict[str, list[bytes]] = {}
    for piece_name, revision, checksum, data in rows:
        if checksum != _checksum(data, revision, piece_names):
            return None
        part, _, _offset = piece_name.partition("\n")
        pieces_by_part.setdefault(part, []).append(data)
    try:
        parts = {part: pl.read_parquet(b"".join(pieces)).rechunk() for part, pieces in pieces_by_part.items()}
    except pl.exceptions.PolarsError:
        # Written by another release of Polars.
        return None
    return Saved(revision, parts)


def save(session: Session, name: str, revision: int, parts: Parts) -> None:
    """Store search data for one revision of the cases."""
    # A name's second word is the version of its layout, and the other versions are of no use now.
    is_any_version = orm.col(orm.Derived.name).startswith(name.split()[0])
    session.models.exec(orm.delete(orm.Derived).where(is_any_version))
    pieces: dict[str, memoryview] = {}
    for part, frame in parts.items():
        buffer = io.BytesIO()
        # One row group comes back as one block of memory, with no second copy.
        frame.write_parquet(buffer, compression="lz4", statistics=False, row_group_size=max(frame.height, 1))
        whole = buffer.getbuffer()
        for start in range(0, len(whole), PIECE_BYTES):
            piece_name = f"{part}\n{start:015}" if start else part
            pieces[piece_name] = whole[start : start + PIECE_BYTES]
    for piece, view in pieces.items():
        data = bytes(view)
        checksum = _checksum(data, revision, list(pieces))
        session.models.add(orm.Derived(name=name, part=piece, revision=revision, checksum=checksum, data=data))
        session.flush()


def offer(database: Database, name: str, revision: int | None, parts: Parts) -> None:
    """Save what a reader had to rebuild. A read-only or busy base is searched all the same.

    With no `revision`, the name alone says what the parts hold for. Otherwise the cases must still be at that revision.
    """
    with suppress(StoreError), database.writing(stamp=False, wait=False) as session:
        if revision is None or change_log.revision(session) == revision:
            save(session, name, revision or 0, parts)


def named(database: Database, name: str) -> Parts | None:
    """Return the parts that were saved under a name, for whatever revision."""
    with database.reading() as session:
        saved = load(session, name)
    return saved.parts if saved else None


def _checksum(data: object, revision: int, piece_names: list[str]) -> int:
    if not isinstance(data, bytes):
        return -1
    # Covering the revision and the names of all pieces also exposes a changed stamp or a lost piece.
    heading = repr((revision, sorted(piece_names))).encode()
    return zlib.crc32(data, zlib.crc32(heading))
