"""Search data kept beside the cases as Parquet tables, stamped with their revision and a checksum."""

import io
import zlib
from collections.abc import Mapping
from contextlib import suppress

import polars as pl

from cbr.errors import StoreError
from cbr.store import cases, orm
from cbr.store.database import Database
from cbr.store.session import Session

Parts = Mapping[str, pl.DataFrame]
# SQLite refuses a value above 1 GB, so a part is stored in pieces. All but the first have their offset in their name.
PIECE_BYTES = 256 * 1024**2


def load(session: Session, name: str) -> tuple[int, dict[str, pl.DataFrame]] | None:
    """The revision and the parts, or None if anything is absent or damaged."""
    rows = session.run(
        "SELECT part, revision, checksum, data FROM derived WHERE name = ? ORDER BY part", (name,)
    ).fetchall()
    names = [part for part, *_ in rows]
    if not rows or any(checksum != _checksum(data, revision, names) for _, revision, checksum, data in rows):
        return None
    pieces: dict[str, list[bytes]] = {}
    for part, _, _, data in rows:
        pieces.setdefault(part.partition("\n")[0], []).append(data)
    try:
        return rows[0][1], {part: pl.read_parquet(b"".join(own)).rechunk() for part, own in pieces.items()}
    except pl.exceptions.PolarsError:
        # Written by another release of Polars.
        return None


def save(session: Session, name: str, revision: int, parts: Parts) -> None:
    """Store search data for one revision of the cases."""
    # A name's second word is the version of its layout, and the other versions are of no use now.
    session.models.exec(orm.delete(orm.Derived).where(orm.col(orm.Derived.name).startswith(name.split()[0])))
    pieces: dict[str, memoryview] = {}
    for part, frame in parts.items():
        buffer = io.BytesIO()
        # One row group comes back as one block of memory, with no second copy.
        frame.write_parquet(buffer, compression="lz4", statistics=False, row_group_size=max(frame.height, 1))
        for start in range(0, len(whole := buffer.getbuffer()), PIECE_BYTES):
            pieces[f"{part}\n{start:015}" if start else part] = whole[start : start + PIECE_BYTES]
    for piece, view in pieces.items():
        checksum = _checksum(data := bytes(view), revision, list(pieces))
        session.models.add(orm.Derived(name=name, part=piece, revision=revision, checksum=checksum, data=data))
        session.flush()


def offer(database: Database, name: str, revision: int | None, parts: Parts, seen: int | None = None) -> None:
    """Save what a reader had to rebuild. A read-only or busy base is searched all the same.

    With no `revision`, the name alone says what the parts hold for. Otherwise the cases must still be at that
    revision, or at the later one that the reader has `seen`.
    """
    with suppress(StoreError), database.writing(stamp=False, wait=False) as session:
        if revision is None or cases.revision(session) == (seen or revision):
            save(session, name, revision or 0, parts)


def named(database: Database, name: str) -> Parts | None:
    """Return the parts that were saved under a name, for whatever revision."""
    with database.reading() as session:
        saved = load(session, name)
    return saved[1] if saved else None


def _checksum(data: object, revision: int, parts: list[str]) -> int:
    # Covering the revision and the names of all parts also exposes a changed stamp or a lost part.
    return zlib.crc32(data, zlib.crc32(repr((revision, sorted(parts))).encode())) if isinstance(data, bytes) else -1
