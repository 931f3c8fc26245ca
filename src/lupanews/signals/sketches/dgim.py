"""The ones among a stream's last N places, after Datar, Gionis, Indyk and Motwani (2002)."""

import msgspec

LONGEST = 100_000
_PER_SIZE = 11
ERROR = 1 / (2 * (_PER_SIZE - 1))
"""An estimate is never further than this share from the truth."""


class Dgim(msgspec.Struct, array_like=True):
    clock: int = 0
    """The places so far."""
    buckets: list[list[int]] = []
    """List `i` has the place of the last one in each bucket of `2**i` ones, oldest first."""

    def add_one(self) -> None:
        """Put a one at the present place, which may have several."""
        place = self.clock
        for ends in self.buckets:
            ends[:] = [end for end in ends if end > self.clock - LONGEST]
            ends.append(place)
            if len(ends) <= _PER_SIZE:
                return
            place = ends[1]
            del ends[:2]
        self.buckets.append([place])

    def count(self, places: int) -> float:
        """Only the oldest bucket in reach may lie partly outside, so about half of it counts."""
        start = self.clock - places
        sizes = [2**i for i, ends in enumerate(self.buckets) for end in ends if end > start]
        return sum(sizes) - (sizes[-1] - 1) / 2 if sizes else 0
