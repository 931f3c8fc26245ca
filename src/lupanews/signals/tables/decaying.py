"""Counts that decay exponentially, in a sorted set.

Scores are as of a landmark, and a later event weighs more (forward decay), so a batch touches only
its own members. Once in each half-life the landmark moves, and the small counts are dropped.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from lupanews.signals.bulk import ask
from lupanews.signals.ledger import Ledger, Writes

_SMALL = 0.25
ERROR = 2 * _SMALL
"""All that was ever dropped of one count has decayed to less than this."""


class Decaying:
    def __init__(
        self, ledger: Ledger, name: str, half_life: float, most: int | None = None
    ) -> None:
        """With `most` members, the smaller half is dropped too."""
        self._ledger, self._redis = ledger, ledger.store.redis
        self._key, self._field = ledger.store.keys.signal_of + name, f"landmark:{name}"
        self._half_life, self._most = half_life, most

    def halvings(self, now: float) -> int:
        """Return by how many half-lives the landmark moves at a time."""
        return max(0, int((now - self._ledger.number(self._field)) // self._half_life))

    def add(
        self, writes: Writes, events: Iterable[tuple[str, float]], weight: int
    ) -> dict[str, float]:
        """Count each member at its time. Return what is added to the scores."""
        key, landmark = self._key, self._ledger.number(self._field)
        if halvings := self.halvings(writes.now):
            landmark += halvings * self._half_life
            writes.note(self._field, landmark)
            writes.add("ZREMRANGEBYSCORE", key, "-inf", f"({_SMALL * 2.0 ** min(halvings, 999)}")
            writes.add("ZUNIONSTORE", key, 1, key, "WEIGHTS", 0.5**halvings)
        if self._most and self._redis.zcard(key) >= self._most:
            writes.add("ZREMRANGEBYRANK", key, 0, -1 - self._most // 2)
        added: dict[str, float] = defaultdict(float)
        for member, time in events:
            added[member] += weight * 2 ** ((time - landmark) / self._half_life)
        writes.increase(key, added)
        return added

    def tracked(self, members: Sequence[str]) -> set[str]:
        scores = ask(self._redis, ("ZMSCORE", self._key, *members))[0] if members else []
        return {member for member, score in zip(members, scores, strict=True) if score is not None}

    def top(self, now: float, count: int) -> dict[str, float]:
        """Return the largest counts as of a time, largest first."""
        pipe = self._redis.pipeline().zrevrange(self._key, 0, count - 1, withscores=True)
        found, factor = self._with_decay(pipe, now)
        return {member.decode(): score * factor for member, score in found}

    def count(self, now: float, member: str) -> float:
        score, factor = self._with_decay(self._redis.pipeline().zscore(self._key, member), now)
        return float(score or 0) * factor

    def _with_decay(self, pipe: Any, now: float) -> tuple[Any, float]:
        """Return one command's answer, and what turns its scores into counts as of a time."""
        found, landmark = pipe.hget(self._ledger.store.keys.signals, self._field).execute()
        return found, 0.5 ** max(0.0, (now - float(landmark or 0)) / self._half_life)
