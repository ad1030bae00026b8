"""A crew of Dask workers. The client reads and writes; each worker opens the case base once."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.errors import CbrError, StoreError, require_extra
from cbr.jobs.address_desk import AddressDesk
from cbr.jobs.batch import Crew
from cbr.jobs.desk import Columns

CONNECT_SECONDS = 10
_opening = threading.Lock()


@dataclass(frozen=True)
class Order:
    db: str
    version: tuple[str, int]
    columns: Columns
    keep: Sequence[str]
    accept: float | None


@contextmanager
def dask_crew(scheduler: str, order: Order) -> Iterator[Crew]:
    require_extra("dask", "distributed")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CbrError(f"Cannot reach a Dask scheduler at {scheduler}: {error}. Nothing was written.") from None
    with client:
        _require_workers(client)
        client.run(_require_same_base, order)

        def submit(chunk: pl.DataFrame) -> _Watched:
            return _Watched(client, client.submit(_work, order, chunk, pure=False))

        yield Crew(submit, 2 * sum(client.nthreads().values()))


@dataclass(frozen=True)
class _Watched:
    """Dask would wait for ever for a worker to come back."""

    client: Any
    future: Any

    def result(self) -> pl.DataFrame:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        while True:
            try:
                return self.future.result(timeout=CONNECT_SECONDS)
            except TimeoutError:
                _require_workers(self.client)
            except (KilledWorker, FutureCancelledError, OSError) as error:
                raise CbrError(f"The Dask cluster failed: {error}. Nothing was written.") from None


def _require_workers(client: Any) -> None:
    deadline = time.monotonic() + CONNECT_SECONDS
    while client.status != "running" or not client.nthreads():
        if time.monotonic() > deadline:
            raise CbrError("The Dask scheduler is gone or has no workers. Nothing was written.")
        time.sleep(0.2)


def _work(order: Order, chunk: pl.DataFrame) -> pl.DataFrame:
    _require_same_base(order)
    return _opened(order.db, order.version, order.accept).results(chunk, order.columns, order.keep)


def _require_same_base(order: Order) -> None:
    with _opening:
        version = _opened(order.db, order.version, order.accept).base._view().version
        if version != order.version:
            _opened.cache_clear()
            raise StoreError(
                f"A worker's {order.db} is another revision of the case base ({version[0]}, not {order.version[0]}). "
                "Copy the current file to every worker. Nothing was written."
            )


@lru_cache(maxsize=1)
def _opened(db: str, _version: tuple[str, int], accept: float | None) -> AddressDesk:
    return AddressDesk(CaseBase.open(db), accept)
