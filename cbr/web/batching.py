"""Requests that wait at the same time, answered as one batch."""

import asyncio
from collections.abc import Callable
from typing import Any

from starlette.concurrency import run_in_threadpool


class Batcher:
    """Runs `answer_all` on one batch at a time. A lone request starts at once, and those behind it go together."""

    def __init__(self, answer_all: Callable[[list[str]], list[Any]]) -> None:
        self._answer_all = answer_all
        self._waiting: list[tuple[str, asyncio.Future[Any]]] = []
        self._task: asyncio.Task[None] | None = None

    async def answer(self, text: str) -> Any:
        """Return the answer to one text."""
        answered = asyncio.get_running_loop().create_future()
        self._waiting.append((text, answered))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        # A request that is given up must not cancel its batch.
        return await asyncio.shield(answered)

    async def _work(self) -> None:
        while batch := self._waiting:
            self._waiting = []
            try:
                answers = await run_in_threadpool(self._answer_all, [text for text, _ in batch])
            except Exception as error:
                for _, answered in batch:
                    answered.set_exception(error)
            else:
                for (_, answered), answer in zip(batch, answers, strict=True):
                    answered.set_result(answer)
