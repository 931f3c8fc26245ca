"""The distinct readers of the articles that were read most lately: one HyperLogLog each."""

from collections.abc import Mapping, Sequence

from lupanews.signals.ledger import Ledger, Writes

STANDARD_ERROR = 0.0081
"""Of Redis's HyperLogLog."""


class Audience:
    def __init__(self, ledger: Ledger) -> None:
        self._redis, self._most = ledger.store.redis, ledger.settings.max_articles
        self._index = ledger.store.keys.signal_of + "audiences"
        self._key_of = ledger.store.keys.signal_of + "audience:"

    def add(self, writes: Writes, readers: Mapping[str, Sequence[str]]) -> None:
        if not readers:
            return
        if (surplus := self._redis.zcard(self._index) - self._most) > 0:
            oldest = [id.decode() for id in self._redis.zrange(self._index, 0, surplus - 1)]
            for id in set(oldest) - readers.keys():
                writes.add("DEL", self._key_of + id)
            writes.add_many("ZREM", self._index, oldest)
        for id, found in readers.items():
            writes.add("PFADD", self._key_of + id, *found)
        now = str(int(writes.now))
        writes.add_many("ZADD", self._index, [x for id in readers for x in (now, id)])

    def counts(self, ids: Sequence[str]) -> list[int]:
        pipe = self._redis.pipeline(transaction=False)
        for id in ids:
            pipe.pfcount(self._key_of + id)
        return [int(count) for count in pipe.execute()]
