"""The inverted index of a run of consecutive slots, small enough for its sums to stay in cache.

Reading the weights is what takes the time, so each `p` and `u` share 32 bits: the upper halves
of their float32 forms. Both are rounded up, so a rough score is never too low by that, and is too
high by 2% at most.
"""

import threading
from typing import Any, NamedTuple, Self

import numpy as np

from lupanews.compiled import Floats, Ints, kernel, rough_kernel, starts_of
from lupanews.measure.distributions import Distributions
from lupanews.measure.score import Queries

TILE_SIZE = 4096
_DENSE_SHARE = 0.06
"""A term in more of the tile's articles is cheaper as a column, which takes vector instructions."""
_STRIP = 256
"""So many articles' part of all the columns stays in cache while the queries go by."""


class Tile(NamedTuple):
    first: int
    size: int
    starts: Ints
    """Term `t` has the postings from `starts[t]` to `starts[t + 1]`."""
    places: Ints
    """Each posting's slot, less `first`."""
    weights: Ints
    column_of: Ints
    """Each term's column, or 0 if it has postings."""
    columns: Ints
    """Weights by strip, column and place in the strip. Column 0 is empty."""


class _Common(NamedTuple):
    """Each query's terms that have columns, made up to a multiple of four with column 0."""

    starts: Ints
    columns: Ints
    p: Floats
    u: Floats


class Hits(NamedTuple):
    """Pairs of a query (by its place among the queries) and a slot, with rough scores."""

    queries: Ints
    slots: Ints
    scores: Floats

    @classmethod
    def room(cls, size: int) -> Self:
        return cls(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32))

    def first(self, count: int) -> "Hits":
        return Hits(self.queries[:count], self.slots[:count], self.scores[:count])


class _Scratch(threading.local):
    """Each thread's room for sums. Fresh memory would cost as much as the postings do."""

    _room = np.zeros(0, np.float32)

    def floats(self, rows: int, width: int) -> Floats:
        if rows * width > len(self._room):
            self._room = _aligned(rows * width).view(np.float32)
        return self._room[: rows * width].reshape(rows, width)


_scratch = _Scratch()


def build_tile(stored: Distributions, first: int, size: int) -> Tile:
    counts = np.bincount(stored.terms[stored.starts[first] : stored.starts[first + size]])
    dense_terms = np.flatnonzero(counts > _DENSE_SHARE * max(size, _STRIP))
    counts[dense_terms] = 0
    starts = starts_of(counts).astype(np.uint32)
    column_of = np.zeros(len(counts), np.uint16)
    column_of[dense_terms] = np.arange(len(dense_terms)) + 1
    tile = Tile(
        first,
        size,
        starts,
        np.empty(starts[-1], np.uint16),
        np.empty(starts[-1], np.uint32),
        column_of,
        _aligned(-(-size // _STRIP), len(dense_terms) + 1, _STRIP),
    )
    _fill(tile, stored, starts.copy())
    return tile


def scan(tile: Tile, queries: Queries, bars: Floats, slot_bars: Floats, own: Floats) -> Hits:
    """Return the pairs whose rough score is above the query's bar or the slot's.

    `own` has each slot's own part of a distance, or infinity if the slot is not to be found.
    Slots past its end are not scanned.
    """
    count, starts = len(queries.rows), queries.distributions.starts
    room = int((starts[queries.rows + 1] - starts[queries.rows]).sum()) + 3 * count
    common = _Common(
        np.zeros(count + 1, np.int64), np.zeros(room, np.uint16), *np.zeros((2, room), np.float32)
    )
    sums = _scratch.floats(count, len(tile.columns) * _STRIP)
    _add_postings(tile, queries, sums, common)
    hits = Hits.room(count * tile.size)
    span = slice(tile.first, tile.first + tile.size)
    strip = _aligned(_STRIP).view(np.float32)
    found = _scan(tile, queries, common, bars, slot_bars[span], own[span], sums, strip, hits)
    return hits.first(found)


def _aligned(*shape: int) -> Ints:
    """Return 32-bit zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    room = np.zeros(size + 16, np.uint32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + size].reshape(shape)


@kernel
def _packed(p: float, u: float) -> int:
    high, low = np.float32(p).view(np.uint32), np.float32(u).view(np.uint32)
    return int((high + 0xFFFF) >> 16 << 16 | (low + 0xFFFF) >> 16)


@rough_kernel
def _part(p: Any, u: Any, weight: Any) -> Any:
    """Return a shared term's `p·v + q·u`. The bits of `v` under `q` only raise it a little."""
    return p * np.uint32(weight << 16).view(np.float32) + u * np.uint32(weight).view(np.float32)


@kernel
def _fill(tile: Tile, stored: Distributions, free: Ints) -> None:
    """`free` has each term's next posting."""
    for place in range(tile.size):
        slot = tile.first + place
        for i in range(stored.starts[slot], stored.starts[slot + 1]):
            term, weight = stored.terms[i], _packed(stored.p[i], stored.u[i])
            if tile.column_of[term]:
                tile.columns[place // _STRIP, tile.column_of[term], place % _STRIP] = weight
            else:
                tile.places[free[term]], tile.weights[free[term]] = place, weight
                free[term] += 1


@rough_kernel
def _add_postings(tile: Tile, queries: Queries, sums: Floats, common: _Common) -> None:
    """Add up the terms that have postings, and list the others in `common`."""
    rows, size = queries.distributions, 0
    for query, row in enumerate(queries.rows):
        for place in range(sums.shape[1]):
            sums[query, place] = 0
        for i in range(rows.starts[row], rows.starts[row + 1]):
            term, p, u = rows.terms[i], rows.p[i], rows.u[i]
            if term >= len(tile.column_of):
                continue
            if tile.column_of[term]:
                common.columns[size], common.p[size], common.u[size] = tile.column_of[term], p, u
                size += 1
                continue
            for at in range(np.uint64(tile.starts[term]), np.uint64(tile.starts[term + 1])):
                sums[query, tile.places[at]] += _part(p, u, tile.weights[at])
        size += -size % 4
        common.starts[query + 1] = size


@rough_kernel
def _scan(
    tile: Tile,
    queries: Queries,
    common: _Common,
    bars: Floats,
    slot_bars: Floats,
    own: Floats,
    all_sums: Floats,
    sums: Floats,
    hits: Hits,
) -> int:
    """Add the columns to the sums, a strip at a time, and collect the hits."""
    count = 0
    numbers, p, u = common.columns, common.p, common.u
    for strip in range(-(-len(own) // _STRIP)):
        first, columns = np.uint64(strip * _STRIP), tile.columns[strip]
        width = np.uint64(min(_STRIP, len(own) - strip * _STRIP))
        for query, row in enumerate(queries.rows):
            for i in range(np.uint64(_STRIP)):
                sums[i] = all_sums[query, first + i]
            for at in range(common.starts[query], common.starts[query + 1], 4):
                a, pa, ua = numbers[at], p[at], u[at]
                b, pb, ub = numbers[at + 1], p[at + 1], u[at + 1]
                c, pc, uc = numbers[at + 2], p[at + 2], u[at + 2]
                d, pd, ud = numbers[at + 3], p[at + 3], u[at + 3]
                for j in range(_STRIP):
                    two = _part(pa, ua, columns[a, j]) + _part(pb, ub, columns[b, j])
                    sums[j] += two + _part(pc, uc, columns[c, j]) + _part(pd, ud, columns[d, j])
            bar, own_part = bars[query], np.float32(queries.distributions.own[row])
            # Counting first takes vector instructions, and most strips have no hit.
            found = 0
            for i in range(width):
                found += sums[i] > min(bar, slot_bars[first + i]) * (own_part + own[first + i])
            for i in range(width if found else np.uint64(0)):
                whole, slot = own_part + own[first + i], tile.first + np.int64(first + i)
                if (
                    sums[i] > min(bar, slot_bars[first + i]) * whole
                    and slot != queries.slots[query]
                ):
                    hits.queries[count], hits.slots[count] = query, slot
                    hits.scores[count] = sums[i] / whole
                    count += 1
    return count
