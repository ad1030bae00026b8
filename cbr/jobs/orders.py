"""What another process needs to correct a chunk. It opens the case base once."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.errors import StoreError
from cbr.jobs.address_desk import AddressDesk
from cbr.jobs.desk import Columns

_opening = threading.Lock()


@dataclass(frozen=True)
class Order:
    """`version` is what a copy of the base must hold. A process that reads the very same file needs none."""

    db: str
    columns: Columns
    keep: Sequence[str]
    accept: float | None
    version: tuple[str, int] | None = None


@dataclass(frozen=True)
class Packed:
    """Arrives in another process as the frame itself, at a fifth of the size of Polars' own pickle."""

    frame: pl.DataFrame

    def __reduce__(self) -> tuple[Any, ...]:
        self.frame.write_ipc(buffer := io.BytesIO(), compression="lz4")
        return pl.read_ipc, (buffer.getvalue(),)


def work(order: Order, chunk: pl.DataFrame) -> Packed:
    prepare(order)
    return Packed(_opened(order.db, order.version, order.accept).results(chunk, order.columns, order.keep))


def prepare(order: Order) -> None:
    with _opening:
        version = _opened(order.db, order.version, order.accept).corrector._clerk().view.version
        if order.version not in (None, version):
            _opened.cache_clear()
            raise StoreError(
                f"A worker's {order.db} is another revision of the case base. "
                "Copy the current file to every worker. Nothing was written."
            )


@lru_cache(maxsize=1)
def _opened(db: str, _version: tuple[str, int] | None, accept: float | None) -> AddressDesk:
    return AddressDesk(CaseBase.open(db), accept)
