"""Comparison of articles with the members of the leaves that their searches reached."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, core_share, kernel, on_all_cores, spans, starts_of
from lupanews.index.candidates import Best, Candidates, bars_for
from lupanews.index.collection import Collection
from lupanews.index.tile import Hits
from lupanews.measure.distributions import Distributions
from lupanews.measure.score import Queries

_LANES = 32
"""Members that are laid out side by side, and scored together by vector instructions."""
_PAIRS_A_BLOCK = 16_000_000
"""Bounds the room for hits, of which little is ever touched."""


class _Groups(NamedTuple):
    """Group `i` has `items[starts[i]:starts[i + 1]]`."""

    starts: Ints
    items: Ints


class _Lanes(NamedTuple):
    """Term `t` has the members' `p`, then their `u`, in `weights[rows[t]]`. Row 0 means none."""

    rows: Ints
    weights: Floats
    sums: Floats


class Leaves:
    """Some leaves' members, as far as a collection holds them."""

    def __init__(
        self, collection: Collection, members: Mapping[int, Iterable[str]], floor: float
    ) -> None:
        self._collection, self._floor = collection, floor
        slots = collection.slots
        held: list[list[int]] = [[] for _ in range(max(members, default=0) + 1)]
        for leaf, ids in members.items():
            held[leaf] = [slots[id] for id in ids if id in slots]
        self._members = _groups(held)

    def search(self, queries: Queries, leaves: Sequence[Sequence[int]], depth: int) -> Candidates:
        """Return about the `depth` closest articles in each query's leaves."""
        return self.compare(queries, leaves, depth, np.full(len(self._collection.ids), np.inf))[0]

    def compare(
        self, queries: Queries, leaves: Sequence[Sequence[int]], depth: int, cutoffs: Floats
    ) -> tuple[Candidates, Ints]:
        """Search, and also return the pairs `(query, slot)` that may reach the slot's cut-off."""
        count, slot_bars = len(leaves), bars_for(cutoffs)
        best, visits = Best(count, depth, self._collection.order(self._floor)), _groups(leaves)

        def compare_block(block: slice) -> Ints:
            visitors = self._visitors(visits, block)
            rows, slots, scores = self._scan(queries, visitors, best.bars, slot_bars)
            best.offer(rows, slots, scores)
            return np.array([rows, slots])[:, scores >= slot_bars[slots]]

        pairs = int(np.diff(self._members.starts)[visits.items].sum())
        size = min(core_share(count), _PAIRS_A_BLOCK * count // (pairs + 1))
        parts = on_all_cores(compare_block, spans(count, max(1, size)))
        return best.candidates(), np.hstack([np.zeros((2, 0), np.int32), *parts]).T

    def _visitors(self, visits: _Groups, block: slice) -> _Groups:
        """Turn some queries' leaves into each leaf's queries."""
        starts = visits.starts[block.start : block.stop + 1]
        leaves = visits.items[starts[0] : starts[-1]]
        queries = np.repeat(np.arange(block.start, block.stop), np.diff(starts))
        counts = np.bincount(leaves, minlength=len(self._members.starts) - 1)
        return _Groups(starts_of(counts), queries[np.argsort(leaves)])

    def _scan(self, queries: Queries, visitors: _Groups, bars: Floats, slot_bars: Floats) -> Hits:
        stored, terms = self._collection.stored, self._collection.smoother.vocabulary.size
        hits = Hits.room(int(np.diff(visitors.starts) @ np.diff(self._members.starts)))
        slots = self._members.items
        longest = int((stored.starts[slots + 1] - stored.starts[slots]).max(initial=0))
        weights = np.empty((_LANES * longest + 1, 2 * _LANES), np.float32)
        lanes = _Lanes(np.zeros(terms, np.int32), weights, np.empty(_LANES, np.float32))
        count = _scan(stored, self._members, visitors, queries, bars, slot_bars, lanes, hits)
        return hits.first(count)


def _groups(rows: Sequence[Sequence[int]]) -> _Groups:
    starts = starts_of([len(row) for row in rows])
    return _Groups(starts, np.fromiter(chain.from_iterable(rows), np.int64, starts[-1]))


@kernel
def _scan(
    stored: Distributions,
    members: _Groups,
    visitors: _Groups,
    queries: Queries,
    bars: Floats,
    slot_bars: Floats,
    lanes: _Lanes,
    hits: Hits,
) -> int:
    """Collect the pairs whose rough score is above the query's bar or the slot's."""
    count, rows = 0, queries.distributions
    for leaf in range(len(members.starts) - 1):
        guests = visitors.items[visitors.starts[leaf] : visitors.starts[leaf + 1]]
        end = members.starts[leaf + 1] if len(guests) else 0
        for start in range(members.starts[leaf], end, _LANES):
            slots = members.items[start : min(start + _LANES, end)]
            _lay_out(stored, slots, lanes)
            for query in guests:
                row = queries.rows[query]
                _sum_shared_terms(rows, row, lanes)
                for lane, slot in enumerate(slots):
                    score = lanes.sums[lane] / (rows.own[row] + stored.own[slot])
                    if score > min(bars[query], slot_bars[slot]) and slot != queries.slots[query]:
                        hits.queries[count], hits.slots[count] = query, slot
                        hits.scores[count] = score
                        count += 1
            for slot in slots:
                for i in range(stored.starts[slot], stored.starts[slot + 1]):
                    lanes.rows[stored.terms[i]] = 0
    return count


@kernel
def _lay_out(stored: Distributions, slots: Ints, lanes: _Lanes) -> None:
    rows, weights, used = lanes.rows, lanes.weights, 0
    for lane, slot in enumerate(slots):
        for i in range(stored.starts[slot], stored.starts[slot + 1]):
            term = np.uint32(stored.terms[i])
            if rows[term] == 0:
                used += 1
                rows[term] = used
                for place in range(2 * _LANES):
                    weights[used, place] = 0
            weights[rows[term], lane] = stored.p[i]
            weights[rows[term], _LANES + lane] = stored.u[i]


@kernel
def _sum_shared_terms(rows: Distributions, row: int, lanes: _Lanes) -> None:
    """Set `lanes.sums` to `<p,v> + <q,u>` for every member."""
    sums, weights = lanes.sums, lanes.weights
    for lane in range(len(sums)):
        sums[lane] = 0
    for i in range(rows.starts[row], rows.starts[row + 1]):
        at = np.uint32(lanes.rows[np.uint32(rows.terms[i])])
        if at:
            p, u = rows.p[i], rows.u[i]
            for lane in range(_LANES):
                sums[lane] += p * weights[at, _LANES + lane] + u * weights[at, lane]
