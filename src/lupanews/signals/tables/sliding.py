"""Counts over a sliding window, which is cut into slices of one sorted set each."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from lupanews.signals.ledger import Ledger, Writes

KEPT = 1000
"""A slice that is over keeps its largest members, so each loses at most this part of its total."""
_TOTAL = ""


class Sliding:
    def __init__(self, ledger: Ledger, name: str, slices: int, width: int) -> None:
        self._ledger, self._redis = ledger, ledger.store.redis
        self._key_of, self._field = f"{ledger.store.keys.signal_of}{name}:", f"slice:{name}"
        self._slices, self._width = slices, width

    def add(self, writes: Writes, events: Iterable[tuple[str, float, int]]) -> None:
        """Count each member at its time, with its weight."""
        present = int(writes.now // self._width)
        self._slide(writes, present)
        added: dict[float, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for member, time, weight in events:
            added[time // self._width][member] += weight
        for number, counts in added.items():
            if number >= present - self._slices:
                key = f"{self._key_of}{int(number)}"
                writes.increase(key, {**counts, _TOTAL: sum(counts.values())})
                writes.add("EXPIRE", key, (self._slices + 1) * self._width)

    def counts(self, now: float) -> dict[str, float]:
        """Return the counts, largest first. The oldest slice counts by its part in the window."""
        pipe = self._redis.pipeline()
        for key in self._keys(now):
            pipe.zrevrange(key, 0, KEPT, withscores=True)
        sums, share = Counter[bytes](), 1 - now / self._width % 1
        for found in pipe.execute():
            for member, count in found:
                sums[member] += share * count
            share = 1
        return {member.decode(): count for member, count in sums.most_common() if member}

    def totals(self, now: float) -> list[int]:
        """Return each slice's total, up to the present one."""
        pipe = self._redis.pipeline()
        for key in self._keys(now)[1:]:
            pipe.zscore(key, _TOTAL)
        return [int(total or 0) for total in pipe.execute()]

    def _keys(self, now: float) -> list[str]:
        present = int(now // self._width)
        return [f"{self._key_of}{n}" for n in range(present - self._slices, present + 1)]

    def _slide(self, writes: Writes, present: int) -> None:
        if (before := int(self._ledger.number(self._field))) == present:
            return
        writes.note(self._field, present)
        kept = self._keys(writes.now)
        for key in self._keys(before * self._width):
            if key in kept:
                writes.add("ZREMRANGEBYRANK", key, 0, -2 - KEPT)
            else:
                writes.add("UNLINK", key)
