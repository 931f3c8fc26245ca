"""Which node is under which, and how many articles each has."""

import numpy as np

from lupanews.compiled import Flags, Ints, kernel

ROOT = 0
NONE = -1


class Shape:
    """Nodes are numbered, and a child's number is above its parent's."""

    def __init__(self) -> None:
        self.children = np.full((1, 2), NONE)
        self.parents = np.full(1, NONE)
        self.sizes = np.zeros(1, np.int64)
        self.stale = np.zeros(1, np.bool_)
        """Marks the nodes under which something has changed."""
        self.end = 1
        """One more than the highest number in use."""

    def reserve(self, count: int) -> None:
        if count > len(self.sizes):
            self.children = np.pad(self.children, ((0, count), (0, 0)), constant_values=NONE)
            self.parents = np.pad(self.parents, (0, count), constant_values=NONE)
            self.sizes = np.pad(self.sizes, (0, count))
            self.stale = np.pad(self.stale, (0, count))

    def attach(self, node: int, children: tuple[int, int]) -> None:
        self.children[node] = children
        self.parents[list(children)] = node
        self.end = max(self.end, max(children) + 1)

    def resize(self, leaf: int, size: int) -> None:
        _resize(self.parents, self.sizes, self.stale, leaf, size - self.sizes[leaf])

    def prune(self, leaf: int) -> tuple[int, int]:
        """Drop an empty leaf. Its sibling moves into their parent: return those two numbers."""
        parent = int(self.parents[leaf])
        sibling = int(self.children[parent].sum()) - leaf
        self.children[parent] = below = self.children[sibling]
        self.parents[below[below != NONE]] = parent
        for node in (leaf, sibling):
            self.children[node], self.parents[node], self.sizes[node] = NONE, NONE, 0
        while self.end > 1 and self.parents[self.end - 1] == NONE:
            self.end -= 1
        return sibling, parent

    def is_inner(self) -> Flags:
        inner: Flags = self.children[:, 0] != NONE
        return inner

    def largest(self, count: int) -> Ints:
        """Return the inner nodes with most articles. Each one's parent is among them too."""
        inner = np.flatnonzero(self.is_inner())
        return inner[np.argsort(-self.sizes[inner], kind="stable")[:count]]

    def below(self, opened: Ints) -> Ints:
        """Return the nodes that a search has before it once it has opened these."""
        return np.setdiff1d(np.append(self.children[opened], ROOT), opened)

    def take_stale(self, but: Ints) -> Ints:
        """Unmark and return the stale inner nodes, children first, apart from some."""
        chosen = self.stale & self.is_inner()
        chosen[but] = False
        self.stale[chosen] = False
        return np.flatnonzero(chosen)[::-1].copy()


@kernel
def _resize(parents: Ints, sizes: Ints, stale: Flags, node: int, change: int) -> None:
    while node != NONE:
        sizes[node] += change
        stale[node] = True
        node = parents[node]
