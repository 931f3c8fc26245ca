"""How much of the exact lists the tree finds."""

import heapq
from collections.abc import Iterable, Mapping

from xxhash import xxh3_64_intdigest

from lupanews.index.candidates import Candidates
from lupanews.lists.maker import ListMaker
from lupanews.lists.row import Row
from lupanews.measure.score import Queries
from lupanews.tree.leaves import Leaves

_SAMPLE_SEED = 1
"""Not the seed by which articles are dealt to shards."""
_DEEPER = 4
"""A second scan for the few lists that run short would cost nearly as much as the first."""


def reservoir(ids: Iterable[str], size: int) -> list[str]:
    """Return a uniform sample: each id's hash is its priority, and the lowest ones are kept.

    So a newcomer enters with the chance `size / count`, and the next in line replaces a leaver.
    """
    return heapq.nsmallest(size, ids, key=lambda id: xxh3_64_intdigest(id.encode(), _SAMPLE_SEED))


def exact_rows(maker: ListMaker, ids: list[str]) -> dict[str, Row]:
    """Return a few exact lists, with no index: all the articles are scanned as one leaf."""
    collection = maker.collection
    everything = Leaves(collection, {0: collection.slots}, maker.floor)

    def search(queries: Queries, depth: int) -> Candidates:
        return everything.search(queries, [[0]] * len(queries.rows), _DEEPER * depth)

    queries = collection.queries([collection.slots[id] for id in ids])
    return dict(zip(ids, maker.rows(queries, search=search), strict=True))


def overlaps(exact: Mapping[str, Row], rows: Mapping[str, Row]) -> dict[str, tuple[int, int]]:
    """Return, for each exact list, how many of its entries the other list has, and of how many."""
    counts = {}
    for id, row in exact.items():
        found = {entry[0] for entry in rows[id].shown} if id in rows else set()
        counts[id] = sum(entry[0] in found for entry in row.shown), len(row.shown)
    return counts
