"""Candidates for lists, and the heaps that collect them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lupanews.compiled import Floats, Ints, kernel, starts_of
from lupanews.index.order import Order

ROUGHNESS = 1e-4
"""A bound on the error of a rough score: a float32 sum of some hundreds of positive terms."""


class Candidates(NamedTuple):
    """Query `i` has the candidates `slots[starts[i]:starts[i + 1]]`, each once.

    Every article whose key is `cutoffs[i]` or more is among them. Others may be.
    """

    starts: Ints
    slots: Ints
    cutoffs: Floats

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], cutoffs: Sequence[float] | Floats) -> Self:
        slots = np.array([slot for row in rows for slot in row], np.int64)
        return cls(starts_of([len(row) for row in rows]), slots, np.array(cutoffs, np.float64))

    def only(self, block: slice) -> "Candidates":
        starts = self.starts[block.start : block.stop + 1]
        return Candidates(
            starts - starts[0], self.slots[starts[0] : starts[-1]], self.cutoffs[block]
        )

    def along_with(self, more: Sequence[Sequence[int]]) -> "Candidates":
        """Return these candidates with some more for each query."""
        rows = np.split(self.slots, self.starts[1:-1])
        merged = [list({*row.tolist(), *others}) for row, others in zip(rows, more, strict=True)]
        return Candidates.of(merged, self.cutoffs)

    def owners(self) -> Ints:
        """Return each candidate's query."""
        return np.repeat(np.arange(len(self.cutoffs)), np.diff(self.starts))


def bars_for(cutoffs: Floats) -> Floats:
    """Return rough scores that every pair which reaches the cut-off is above."""
    return np.asarray(np.maximum(cutoffs - ROUGHNESS, cutoffs / 4), np.float32)


class Best:
    """The `depth` best rough keys of each query, in min-heaps."""

    def __init__(self, count: int, depth: int, order: Order) -> None:
        self.bars = bars_for(np.full(count, order.floor))
        """The rough score to beat for each query. It only rises."""
        # With recency, a low score may be enough for a new article, so the bars stay at the floor.
        self._worst = self.bars.astype(np.float64) if order.decay else self.bars
        self._order = order
        self._keys = np.repeat(self._worst[:, None], depth, axis=1)
        self._slots = np.full((count, depth), -1, np.int32)

    def offer(self, queries: Ints, slots: Ints, scores: Floats) -> None:
        keys = self._order.keys(scores + ROUGHNESS, slots) if self._order.decay else scores
        _offer(self._keys, self._slots, self._worst, queries, slots, keys)

    def candidates(self) -> Candidates:
        taken, floor = self._slots >= 0, self._order.floor
        full = np.maximum(self._worst.astype(np.float64) + ROUGHNESS, floor)
        cutoffs = np.where(taken.all(axis=1), full, floor)
        return Candidates(
            starts_of(taken.sum(axis=1)), self._slots[taken].astype(np.int64), cutoffs
        )


@kernel
def _offer(
    heaps: Floats, members: Ints, bars: Floats, queries: Ints, slots: Ints, scores: Floats
) -> None:
    depth = heaps.shape[1]
    for i, query in enumerate(queries):
        if scores[i] <= bars[query]:
            continue
        at = 0
        while 2 * at + 1 < depth:
            child = 2 * at + 1
            if child + 1 < depth and heaps[query, child + 1] < heaps[query, child]:
                child += 1
            if heaps[query, child] >= scores[i]:
                break
            heaps[query, at], members[query, at] = heaps[query, child], members[query, child]
            at = child
        heaps[query, at], members[query, at] = scores[i], slots[i]
        bars[query] = heaps[query, 0]
