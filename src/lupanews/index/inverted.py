"""Searches of a collection that miss nothing."""

from threading import Lock

import numpy as np

from lupanews.compiled import Flags, Floats, Ints, core_share, on_all_cores, spans
from lupanews.index.candidates import Best, Candidates, bars_for
from lupanews.index.collection import Collection
from lupanews.index.tile import TILE_SIZE, Tile, build_tile, scan
from lupanews.measure.score import Queries
from lupanews.progress import Progress, silent

_BLOCK = 512
"""Queries that go through a tile while it is in cache."""


class InvertedIndex:
    """Follows a collection: articles added to it are indexed at the next search."""

    def __init__(self, collection: Collection, floor: float) -> None:
        self.collection = collection
        self._floor = floor
        self._tiles: list[Tile] = []

    def search(self, queries: Queries, depth: int, allowed: Flags | None = None) -> Candidates:
        """Return about the `depth` best articles for each query, among the allowed slots."""
        return self.compare(queries, depth, np.full(len(self.collection.ids), np.inf), allowed)[0]

    def compare(
        self, queries: Queries, depth: int, needed: Floats, allowed: Flags | None = None
    ) -> tuple[Candidates, Ints]:
        """Search, and also return the pairs `(query, slot)` that may score what the slot needs."""
        tiles, own, slot_bars = self._current_tiles(), self.collection.rough_own, bars_for(needed)
        if allowed is not None:
            own = np.where(allowed, own, np.float32(np.inf))
        count = len(queries.rows)
        best = Best(count, depth, self.collection.order(self._floor))

        def compare_block(block: slice) -> list[Ints]:
            pairs, members = [], queries.only(block)
            for tile in reversed(tiles):
                rows, slots, scores = scan(tile, members, best.bars[block], slot_bars, own)
                rows += block.start
                best.offer(rows, slots, scores)
                pairs.append(np.array([rows, slots])[:, scores >= slot_bars[slots]])
            return pairs

        size = min(_BLOCK, core_share(count))
        parts = [
            part for pairs in on_all_cores(compare_block, spans(count, size)) for part in pairs
        ]
        return best.candidates(), np.hstack([np.zeros((2, 0), np.int32), *parts]).T

    def search_all(self, depth: int, progress: Progress = silent) -> Candidates:
        """Search for every slot at half the cost, since a pair's score serves both its articles."""
        tiles, own = self._current_tiles(), self.collection.rough_own
        count = len(own)
        best, lock = Best(count, depth, self.collection.order(self._floor)), Lock()
        scored = 0

        def search_block(block: slice) -> None:
            nonlocal scored
            slots = np.arange(block.start, block.stop, dtype=np.int32)
            queries = self.collection.queries(slots)
            for tile in reversed([tile for tile in tiles if tile.first <= block.start]):
                hits = scan(tile, queries, best.bars[block], best.bars, own[: block.stop])
                rows = slots[hits.queries]
                # Within the block, each pair also comes up the other way round.
                back = (hits.slots < block.start) & np.isfinite(own[rows])
                with lock:
                    best.offer(rows, hits.slots, hits.scores)
                    best.offer(hits.slots[back], rows[back], hits.scores[back])
            with lock:
                scored += block.stop**2 - block.start**2
                progress("Comparing", scored // count, count)

        blocks = [
            slice(tile.first + span.start, tile.first + span.stop)
            for tile in tiles
            for span in spans(tile.size, _BLOCK)
        ]
        on_all_cores(search_block, blocks)
        return best.candidates()

    def _current_tiles(self) -> list[Tile]:
        """Index the new slots, along with the last tiles if those are small beside them.

        So an insert costs little, and only a logarithmic number of tiles are not full.
        """
        end = len(self.collection.ids)
        first = sum(tile.size for tile in self._tiles)
        while self._tiles and self._tiles[-1].size < min(TILE_SIZE, 2 * (end - first)):
            first = self._tiles.pop().first
        stored = self.collection.stored
        self._tiles += on_all_cores(
            lambda span: build_tile(stored, first + span.start, span.stop - span.start),
            spans(end - first, TILE_SIZE),
        )
        return self._tiles
