"""The compare stage, for the share of the articles that one task holds."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
from xxhash import xxh3_64_intdigest

from lupanews.column import Column
from lupanews.compiled import Floats
from lupanews.flow.job import Job, Part
from lupanews.flow.replica import Replica, read_leaves
from lupanews.index.catalogue import time_of
from lupanews.index.collection import Collection
from lupanews.store import Store


def share(number: int, count: int) -> Callable[[str], bool]:
    """Return a test for the ids that one of `count` shards holds."""
    return lambda id: xxh3_64_intdigest(id.encode()) % count == number


class Shard:
    def __init__(self, store: Store, replica: Replica) -> None:
        self._store, self._replica = store, replica
        self._cutoffs: WeakKeyDictionary[Collection, _Cutoffs] = WeakKeyDictionary()

    def compare(self, job: Job) -> Part:
        """Find both the job's articles' candidates, and the lists that they may enter."""
        maker = self._replica.maker(job.lang)
        collection = maker.collection
        found = self._store.archive.lemmas(job.lang, job.ids)
        lemmas = {id: value for id, value in found.items() if value is not None}
        if job.is_renewal:
            cutoffs = np.full(len(collection.ids), np.inf)
        else:
            known = self._cutoffs.setdefault(collection, _Cutoffs())
            cards = self._store.archive.all_cards(lemmas).values() if collection.decay else ()
            cutoffs = collection.order(maker.floor).scores_for(
                known.catch_up(self._store, collection), max(map(time_of, cards), default=0.0)
            )
        queries = collection.visitors(lemmas)
        if job.leaves is None:
            candidates, pairs = maker.index.compare(queries, maker.depth, cutoffs)
        else:
            reached = [job.leaves.get(id, []) for id in lemmas]
            leaves = read_leaves(self._store, job.lang, maker, reached)
            candidates, pairs = leaves.compare(queries, reached, maker.depth, cutoffs)

        ids, names = list(lemmas), [collection.ids[slot] for slot in candidates.slots.tolist()]
        members = (names[start:end] for start, end in pairwise(candidates.starts.tolist()))
        newcomers: dict[str, list[str]] = defaultdict(list)
        for query, slot in pairs.tolist():
            newcomers[collection.ids[slot]].append(ids[query])
        rows = zip(candidates.cutoffs.tolist(), members, strict=True)
        return Part(dict(zip(ids, rows, strict=True)), dict(newcomers))


class _Cutoffs:
    """The stored cut-off of each slot's row. An article with no row yet needs no newcomers."""

    def __init__(self) -> None:
        self._column = Column(np.float64)
        self._position = 0

    def catch_up(self, store: Store, collection: Collection) -> Floats:
        position, moved = store.lists.moved_cutoffs(self._position)
        if moved is None:
            self._column, moved = Column(np.float64), {}
        covered = len(self._column.values)
        for id, cutoff in moved.items():
            if (slot := collection.slots.get(id, covered)) < covered:
                self._column.values[slot] = cutoff
        self._position = position
        self._column.extend(np.array(store.lists.cutoffs(collection.ids[covered:])))
        return self._column.values
