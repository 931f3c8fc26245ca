"""One language's tree: articles come and go, and full leaves split."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np
from xxhash import xxh32_intdigest

from lupanews.compiled import Floats, Ints
from lupanews.index.collection import Collection
from lupanews.measure.score import Queries, new_spread
from lupanews.settings import Settings
from lupanews.tree.centres import Centres
from lupanews.tree.node import Fork, Leaf, Node
from lupanews.tree.search import Found, Reach, default_budget, search
from lupanews.tree.shape import NONE, ROOT, Shape
from lupanews.tree.split import two_means

_SMALLEST_BATCH, _LARGEST_BATCH = 16, 256
_BATCH_SHARE = 8
"""A batch is placed by the same centres, so it is at most an eighth of the tree."""


class Tree:
    """The same articles in the same batches give the same tree, also across `restore`."""

    def __init__(self, collection: Collection, settings: Settings) -> None:
        self.collection = collection
        self.members: dict[int, dict[str, int]] = {ROOT: {}}
        """Each leaf's ids, with their digests."""
        self.comparisons = 0
        """With centres, by all the searches so far, those that placed articles included."""
        self._settings, self._capacity = settings, settings.leaf_capacity
        self._shape, self._centres = Shape(), Centres(collection.smoother)
        self._leaf_of: dict[str, int] = {}
        self._split_at: dict[int, int] = {}
        """For the leaves that could not be split, the size at which to try again."""
        self._changed: set[int] = set()

    def __len__(self) -> int:
        return len(self._leaf_of)

    @classmethod
    def restore(cls, collection: Collection, settings: Settings, nodes: Mapping[int, Node]) -> Self:
        tree = cls(collection, settings)
        tree._reserve(max(nodes, default=ROOT) + 1)
        for number, node in sorted(nodes.items()):
            if isinstance(node, Fork):
                tree.members.pop(number, None)
                tree._shape.attach(number, node.children)
            else:
                tree._fill(number, dict(zip(node.ids, node.digests, strict=True)))
                tree._centres.restore(number, node.centre)
                tree._split_at[number] = node.split_at
        tree._changed.clear()
        return tree

    def take_changes(self) -> dict[int, Node | None]:
        """Return the nodes that have changed since the last call, with `None` for those gone."""
        changed, self._changed = self._changed, set()
        return {number: self._node(number) for number in sorted(changed)}

    def update(self, ids: Iterable[str]) -> None:
        """Follow the collection for these articles. One that is in place already stays there."""
        digests = {id: self._digest(id) for id in ids}
        placed = {id: self.members[self._leaf_of[id]][id] for id in digests if id in self._leaf_of}
        self._remove([id for id, digest in placed.items() if digest != digests[id]])
        new = [(id, x) for id, x in digests.items() if x is not None and id not in self._leaf_of]
        done = 0
        while done < len(new):
            size = min(_LARGEST_BATCH, max(_SMALLEST_BATCH, len(self) // _BATCH_SHARE))
            self._insert(dict(new[done : done + size]))
            done += size

    def search(self, queries: Queries) -> list[list[int]]:
        """Return the leaves whose articles each query is to be compared with."""
        if self._settings.leaves is None and len(self) <= self._budget():
            return [sorted(self.members)] * len(queries.rows)
        return self._search(queries, self._settings.leaves or len(self.members)).leaves

    def _budget(self) -> int:
        return self._settings.budget or default_budget(len(self))

    def _search(self, queries: Queries, leaves: int) -> Found:
        reach = Reach(self._budget(), leaves, self._settings.leaves == 1)
        terms = self.collection.smoother.vocabulary.size
        found = search(self._shape, self._centres, queries, reach, terms)
        self.comparisons += found.centres
        return found

    def _insert(self, digests: dict[str, int]) -> None:
        found = self._search(self.collection.queries(self._slots(digests)), 1)
        arrivals: dict[int, dict[str, int]] = defaultdict(dict)
        for (id, digest), [leaf] in zip(digests.items(), found.leaves, strict=True):
            arrivals[leaf][id] = digest
        for leaf, new in arrivals.items():
            self._fill(leaf, self.members[leaf] | new)
            self._absorb(leaf, new, self._settings.forgetting)
        full, spread = list(arrivals), new_spread(self.collection.smoother.vocabulary.size)
        while full:
            leaf = full.pop()
            if len(self.members[leaf]) >= (self._split_at.get(leaf) or self._capacity):
                full += self._split(leaf, spread)

    def _split(self, leaf: int, spread: Floats) -> tuple[int, ...]:
        """Return the new leaves. Identical articles are left alone until they are twice as many."""
        members, halves = self.members[leaf], (self._shape.end, self._shape.end + 1)
        self._reserve(halves[1] + 1)
        present = [id for id in members if id in self.collection.slots]
        slots, stored = self._slots(present), self.collection.stored
        sides = two_means(self._centres, halves, stored, slots, spread, self._settings.seed)
        if sides is None:
            self._split_at[leaf] = 2 * len(members)
            return ()
        first = {id for id, side in zip(present, sides, strict=True) if side}
        self._fill(leaf, {})
        self._forget(leaf)
        self._shape.attach(leaf, halves)
        self._fill(halves[0], {id: x for id, x in members.items() if id in first})
        self._fill(halves[1], {id: x for id, x in members.items() if id not in first})
        return halves

    def _remove(self, ids: list[str]) -> None:
        """A streaming mean can't give an article back, so its leaf's centre is made anew."""
        leaving = set(ids)
        for id in ids:
            if (leaf := self._leaf_of.get(id)) is None:
                continue
            for gone in leaving.intersection(self.members[leaf]):
                del self.members[leaf][gone], self._leaf_of[gone]
            self._fill(leaf, self.members[leaf])
            if len(self.members[leaf]) < self._capacity:
                self._split_at.pop(leaf, None)
            if self.members[leaf] or leaf == ROOT:
                self._absorb(leaf, self.members[leaf], 0.0)
            else:
                self._prune(leaf)

    def _prune(self, leaf: int) -> None:
        sibling, parent = self._shape.prune(leaf)
        self._forget(leaf)
        self._changed |= {sibling, parent}
        if sibling in self.members:
            self._centres.copy(sibling, parent)
            self._split_at[parent] = self._split_at.get(sibling, 0)
            self._fill(parent, self.members[sibling])
            self._forget(sibling)

    def _fill(self, leaf: int, members: dict[str, int]) -> None:
        self.members[leaf] = members
        self._leaf_of.update(dict.fromkeys(members, leaf))
        self._shape.resize(leaf, len(members))
        self._changed.add(leaf)

    def _forget(self, leaf: int) -> None:
        del self.members[leaf]
        self._split_at.pop(leaf, None)

    def _absorb(self, leaf: int, ids: Iterable[str], kept: float) -> None:
        self._centres.absorb(leaf, self.collection.stored, self._slots(ids), kept)

    def _reserve(self, count: int) -> None:
        self._shape.reserve(count)
        self._centres.reserve(count)

    def _slots(self, ids: Iterable[str]) -> Ints:
        """The collection may be ahead of the tree, and lack some."""
        slots = self.collection.slots
        return np.array([slots[id] for id in ids if id in slots], np.int64)

    def _digest(self, id: str) -> int | None:
        if (slot := self.collection.slots.get(id)) is None:
            return None
        stored, hashes = self.collection.stored, self.collection.smoother.vocabulary.hashes
        span = slice(stored.starts[slot], stored.starts[slot + 1])
        return xxh32_intdigest(hashes[stored.terms[span]].tobytes() + stored.p[span].tobytes())

    def _node(self, number: int) -> Node | None:
        if (members := self.members.get(number)) is not None:
            centre = self._centres.to_bytes(number)
            return Leaf([*members], [*members.values()], self._split_at.get(number, 0), centre)
        first, second = self._shape.children[number].tolist()
        return None if first == NONE else Fork((first, second))
