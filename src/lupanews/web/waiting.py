"""Waits for the lists to show a change. Unlike a client, it never does the work itself."""

import asyncio
import time

from lupanews.client import Client
from lupanews.errors import Refused
from lupanews.web.service import Service

_SHORTEST_NAP, _LONGEST_NAP = 0.002, 0.05


async def settled(service: Service, entry: str | None = None) -> bool:
    """Tell whether the lists came to show an inbox entry, and all that is logged, in time.

    Raises `Refused` if the entry is rejected.
    """
    target: int | None = None

    def is_settled(client: Client) -> bool:
        nonlocal target
        store = client.store
        if target is None and entry:
            if store.inbox.read([entry]):
                return False
            if rejected := store.rejects.among([entry]):
                raise Refused(rejected[0].reason)
        state = store.log.state()
        target = state.head if target is None else target
        return state.ranked >= target

    started = time.monotonic()
    while not await service.reads.run(is_settled):
        waited = time.monotonic() - started
        if waited >= service.options.wait_seconds:
            return False
        await asyncio.sleep(min(max(waited / 10, _SHORTEST_NAP), _LONGEST_NAP))
    return True
