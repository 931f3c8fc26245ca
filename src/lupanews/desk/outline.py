"""A cluster tree with no centres: which node is under which, and the articles of each leaf."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lupanews.compiled import Flags, Ints
from lupanews.index.collection import Collection
from lupanews.measure.score import new_spread
from lupanews.tree.centres import Centres
from lupanews.tree.node import Fork, Node
from lupanews.tree.shape import ROOT
from lupanews.tree.split import two_means

_MOST_TRIES = 200
_EFFORT = 20_000
"""Articles times tries, for each level of a tree."""


@dataclass
class Outline:
    children: dict[int, tuple[int, int]] = field(default_factory=dict)
    leaves: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, nodes: Mapping[int, Node]) -> Self:
        outline = cls()
        for number, node in nodes.items():
            if isinstance(node, Fork):
                outline.children[number] = node.children
            else:
                outline.leaves[number] = node.ids
        return outline

    @classmethod
    def grow(cls, collection: Collection, capacity: int, seed: int) -> Self:
        """Split from the top down. With every article at hand, that gives the better top."""
        outline, centres = cls(), Centres(collection.smoother)
        pending, end = [(ROOT, np.arange(len(collection.ids)))], ROOT + 1
        while pending:
            node, slots = pending.pop()
            halves = end, end + 1
            if len(slots) < capacity or (sides := _split(collection, centres, slots, seed)) is None:
                outline.leaves[node] = [collection.ids[slot] for slot in slots]
            else:
                outline.children[node], end = halves, end + 2
                pending += zip(halves, (slots[sides], slots[~sides]), strict=True)
        return outline

    def __contains__(self, node: int) -> bool:
        return node in self.children or node in self.leaves

    def members(self, node: int) -> list[str]:
        ids, pending = [], [node]
        while pending:
            node = pending.pop()
            ids += self.leaves.get(node, [])
            pending += self.children.get(node, ())
        return ids

    def parts(self, node: int, count: int) -> dict[int, list[str]]:
        """Open the largest branches under a node until there are `count`. Keep the tree's order."""
        order, members = [node], {node: self.members(node)}
        while len(order) < count and (forks := [x for x in order if x in self.children]):
            largest = max(forks, key=lambda fork: len(members[fork]))
            place = order.index(largest)
            order[place : place + 1] = self.children[largest]
            members |= {child: self.members(child) for child in self.children[largest]}
        return {part: members[part] for part in order if members[part]}


def _split(collection: Collection, centres: Centres, slots: Ints, seed: int) -> Flags | None:
    """Return the best of some tries. Among few articles, 2-means seldom gets far from its start.

    The halves whose centres stand out most from the background have kept shared words together.
    """
    spread = new_spread(collection.smoother.vocabulary.size)
    best, most = None, 0.0
    for start in range(seed, seed + min(_EFFORT // len(collection.ids) + 1, _MOST_TRIES)):
        sides = two_means(centres, (0, 1), collection.stored, slots, spread, start)
        merit = float(centres.table.weights[:2] @ centres.table.own[:2])
        if sides is not None and merit > most:
            best, most = sides, merit
    return best
