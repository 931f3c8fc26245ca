"""Runs blocking calls on a `Client` away from the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from lupanews.client import Client

_T = TypeVar("_T")

QUEUE = 256
"""Calls that may wait in one lane."""


class Busy(Exception):
    """A lane is full, or did not answer in time."""


class Lane:
    """Some threads, each with a client of its own, and a bounded queue in front of them."""

    def __init__(self, connect: Callable[[], Client], *, threads: int, patience: float) -> None:
        self._connect, self._patience = connect, patience
        self._pool = ThreadPoolExecutor(threads)
        self._own = threading.local()
        self._pending: set[Future[Any]] = set()

    def __len__(self) -> int:
        return len(self._pending)

    async def run(self, call: Callable[[Client], _T], *, queue: int = QUEUE) -> _T:
        """Return what a call returns. Raises `Busy` if `queue` calls are already waiting."""
        if len(self) >= queue:
            raise Busy
        try:
            async with asyncio.timeout(self._patience):
                return await asyncio.wrap_future(self.submit(call))
        except TimeoutError:
            raise Busy from None

    def submit(self, call: Callable[[Client], _T]) -> Future[_T]:
        future = self._pool.submit(lambda: call(self._client()))
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _client(self) -> Client:
        if not hasattr(self._own, "client"):
            self._own.client = self._connect()
        client: Client = self._own.client
        return client
