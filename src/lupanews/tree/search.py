"""The descent from the root to the leaves that are closest to an article."""

import heapq
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, kernel, on_all_cores, spans
from lupanews.index.tile import TILE_SIZE, build_tile, scan
from lupanews.measure.distributions import Distributions
from lupanews.measure.score import Queries, hold, new_spread
from lupanews.tree.centres import Centres, Table, closeness
from lupanews.tree.shape import NONE, Shape

_BUDGET_FACTOR = 135
_OPENED_SHARE = 0.22
"""Of the budget, for the nodes at which comparing starts."""
_BLOCK = 128


class Reach(NamedTuple):
    """How far a search may go."""

    budget: int
    """Comparisons, with centres and with the leaves' articles."""
    leaves: int
    is_greedy: bool
    """Follow the closer child from the root down, and never turn back."""


class Found(NamedTuple):
    leaves: list[list[int]]
    """For each query, in the order in which they were reached."""
    centres: int
    """The comparisons with centres that all the queries took."""


def default_budget(size: int) -> int:
    """Return the comparisons that an article gets in a tree of `size`."""
    return int(_BUDGET_FACTOR * size**0.25)


def search(shape: Shape, centres: Centres, queries: Queries, reach: Reach, terms: int) -> Found:
    """Descend best first, given the number of terms in the vocabulary.

    The mean of thousands of articles says little about any one, so the largest nodes are opened
    without a comparison.
    """
    count = 0 if reach.is_greedy else min(int(_OPENED_SHARE * reach.budget), TILE_SIZE - 1)
    opened = shape.largest(count)
    centres.merge(shape.take_stale(but=opened), shape.children)
    front = shape.below(opened)
    firsts = centres.distributions(front)
    tile, own = build_tile(firsts, 0, len(front)), firsts.own.astype(np.float32)
    reach = reach._replace(leaves=min(reach.leaves, shape.end))

    def descend_block(block: slice) -> Found:
        rows = queries.rows[block]
        strangers = Queries(queries.distributions, rows, np.full(len(rows), -1))
        hits = scan(tile, strangers, np.zeros(len(rows), np.float32), np.zeros_like(own), own)
        scores = np.zeros((len(rows), len(front)))
        scores[hits.queries, hits.slots] = hits.scores
        tree = _Arrays(centres.table, shape.children, shape.sizes, front)
        return _descend_all(tree, strangers, scores, reach, new_spread(terms))

    parts = on_all_cores(descend_block, spans(len(queries.rows), _BLOCK))
    return Found([x for part in parts for x in part.leaves], sum(part.centres for part in parts))


class _Arrays(NamedTuple):
    table: Table
    children: Ints
    sizes: Ints
    front: Ints


def _descend_all(
    tree: _Arrays, queries: Queries, scores: Floats, reach: Reach, spread: Floats
) -> Found:
    leaves = np.empty((len(scores), reach.leaves), np.int64)
    counts = np.empty(len(scores), np.int64)
    centres = _descend(
        tree, queries.distributions, queries.rows, scores, reach, spread, leaves, counts
    )
    return Found([row[:count].tolist() for row, count in zip(leaves, counts, strict=True)], centres)


@kernel
def _descend(
    tree: _Arrays,
    rows: Distributions,
    queries: Ints,
    scores: Floats,
    reach: Reach,
    spread: Floats,
    leaves: Ints,
    counts: Ints,
) -> int:
    centres = 0
    for query, row in enumerate(queries):
        hold(rows, row, spread, 1.0)
        counts[query], compared = _best_first(
            tree, scores[query], spread, rows.own[row], reach, leaves[query]
        )
        centres += compared
        hold(rows, row, spread, 0.0)
    return centres


@kernel
def _best_first(
    tree: _Arrays, scores: Floats, spread: Floats, own: float, reach: Reach, leaves: Ints
) -> tuple[int, int]:
    """Return the leaves found and the centres compared. The first leaf is taken at any cost."""
    heap = [(-scores[i], tree.front[i]) for i in range(len(scores))]
    heapq.heapify(heap)
    count, centres, articles = 0, len(heap), 0
    while len(heap) and count < reach.leaves:
        node = heapq.heappop(heap)[1]
        left = reach.budget - centres - articles
        if count and left < 2:
            break
        if tree.children[node, 0] != NONE:
            if reach.is_greedy:
                heap.clear()
            for child in tree.children[node]:
                heapq.heappush(heap, (-closeness(tree.table, child, spread, own), child))
            centres += 2
        elif count == 0 or tree.sizes[node] <= left:
            leaves[count] = node
            count, articles = count + 1, articles + tree.sizes[node]
    return count, centres
