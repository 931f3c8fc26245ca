"""Cuts the events into stretches, for stages that run apart and may lose or repeat any of them."""

import time

from lupanews.signals import stream
from lupanews.signals.ledger import Ledger
from lupanews.signals.worker import GATHER
from lupanews.store import Store
from lupanews.store.entry import position_of

MAX_PENDING = 4
_BUSY = 0.002


class EventFeeder:
    """Runs ahead of the cursor, and goes back to it once a stretch has not been counted."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pending: set[str] = set()
        self._after: str | None = None
        self._next_look = 0.0

    def next(self) -> tuple[str, str] | None:
        """Return a stretch's `after` and `last`, or pause briefly. It is known by its `last`."""
        if not self._pending:
            time.sleep(max(0, self._next_look - time.monotonic()))
            self._after = Ledger(self._store).cursor
        is_free = len(self._pending) < MAX_PENDING and time.monotonic() >= self._next_look
        if not (is_free and (after := self._after)):
            time.sleep(_BUSY)
            return None
        entries = stream.read(self._store, after)
        self._next_look = time.monotonic() + GATHER * (len(entries) < stream.BATCH)
        if not entries:
            return None
        self._after = last = entries[-1][0].decode()
        self._pending.add(last)
        return after, last

    def returned(self, last: str) -> None:
        """Take back a stretch that was acknowledged or has failed. The cursor says what counts."""
        self._pending.discard(last)
        if position_of(Ledger(self._store).cursor) < position_of(last):
            self._after = None
