"""What one reader has seen: their last articles, and a rotating Bloom filter of earlier ones.

Each reader has a filter of their own. So its error does not grow with the traffic, and erasing a
reader leaves nothing of them.
"""

from functools import lru_cache

import msgspec
from xxhash import xxh3_128_intdigest

RECENT = 10
GENERATION = 100
"""A filter takes this many articles. Then it becomes the older of the two."""
FALSE_POSITIVES = 0.01
"""Two full filters give `2 * (1 - exp(-_HASHES * GENERATION / _BITS)) ** _HASHES`, or 0.8%."""
_BITS, _HASHES = 1152, 8


@lru_cache(maxsize=20_000)
def _mask(article: str) -> int:
    digest, mask = xxh3_128_intdigest(article.encode()), 0
    for _ in range(_HASHES):
        digest, bit = divmod(digest, _BITS)
        mask |= 1 << bit
    return mask


class Trail(msgspec.Struct, array_like=True, gc=False):
    recent: list[str] = []
    """Oldest first."""
    filled: int = 0
    newer: bytes = b""
    older: bytes = b""

    def has_seen(self, article: str) -> bool:
        if article in self.recent:
            return True
        mask = _mask(article)
        return any(int.from_bytes(bits) & mask == mask for bits in (self.newer, self.older))

    def add(self, article: str) -> None:
        """An article enters the filter when it leaves `recent`, so most readers never need one."""
        if article in self.recent:
            self.recent.remove(article)
        self.recent.append(article)
        if len(self.recent) > RECENT:
            self._file(self.recent.pop(0))

    def _file(self, article: str) -> None:
        if self.filled == GENERATION:
            self.filled, self.newer, self.older = 0, b"", self.newer
        self.newer = (int.from_bytes(self.newer) | _mask(article)).to_bytes(_BITS // 8)
        self.filled += 1
