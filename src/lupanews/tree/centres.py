"""Mean distributions, cut to the lemmas that say most about them."""

import math
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, kernel, starts_of
from lupanews.measure.distributions import Distributions, Smoother
from lupanews.vocabulary import UNKNOWN

WIDTH = 256
"""The lemmas that a centre keeps, so that it costs about as much to compare as an article."""


class Table(NamedTuple):
    """Node `i` has the first `lengths[i]` entries of row `i`, named as in `Distributions`."""

    terms: Ints
    p: Floats
    u: Floats
    lengths: Ints
    own: Floats
    weights: Floats
    """The articles that the mean stands for, less what it has forgotten."""


class Scratch(NamedTuple):
    """Where a mean is summed: `sums` by term, all zero between uses, and the terms that it has."""

    sums: Floats
    terms: Ints
    scales: Floats


class Centres:
    """The centre of each node, under one smoother."""

    def __init__(self, smoother: Smoother) -> None:
        self._smoother = smoother
        self._scratch = Scratch(np.zeros(0, np.float32), np.zeros(0, np.int32), smoother.scales)
        self.table = _new_table(16)

    def reserve(self, count: int) -> None:
        """Make room for the nodes below `count`."""
        if count > len(self.table.own):
            old, self.table = self.table, _new_table(2 * count)
            for source, target in zip(old, self.table, strict=True):
                target[: len(source)] = source

    def absorb(self, node: int, stored: Distributions, slots: Ints, kept: float) -> None:
        """Move a centre towards some articles. Its past keeps the share `kept` of its weight."""
        _absorb(self.table, node, stored, slots, kept, self._room())

    def merge(self, nodes: Ints, children: Ints) -> None:
        """Make each node, in turn, the mean of its two children."""
        _merge(self.table, nodes, children, self._room())

    def copy(self, source: int, target: int) -> None:
        for column in self.table:
            column[target] = column[source]

    def distributions(self, nodes: Ints) -> Distributions:
        table, lengths = self.table, self.table.lengths[nodes]
        used = np.arange(WIDTH) < lengths[:, None]
        entries = table.terms[nodes][used], table.p[nodes][used], table.u[nodes][used]
        return Distributions(starts_of(lengths), *entries, table.own[nodes])

    def to_bytes(self, node: int) -> bytes:
        """Return a centre by lemma hash, since each process numbers terms in its own way."""
        table, length = self.table, self.table.lengths[node]
        hashes = self._smoother.vocabulary.hashes[table.terms[node, :length]]
        return b"".join(
            [
                table.weights[node : node + 1].astype("<f8").tobytes(),
                hashes.astype("<i8").tobytes(),
                table.p[node, :length].astype("<f4").tobytes(),
            ]
        )

    def restore(self, node: int, stored: bytes) -> None:
        length = (len(stored) - 8) // 12
        hashes = np.frombuffer(stored, "<i8", length, 8).copy()
        terms = self._smoother.vocabulary.terms(hashes, add=True)
        scratch = self._room()
        scratch.terms[:length] = terms
        scratch.sums[terms] = np.frombuffer(stored, "<f4", length, 8 + 8 * length)
        self.table.weights[node] = np.frombuffer(stored, "<f8", 1)[0]
        _keep(self.table, node, scratch, length)

    def _room(self) -> Scratch:
        if (size := self._smoother.vocabulary.size) > len(self._scratch.sums):
            room = np.zeros(2 * size, np.float32), np.zeros(2 * size, np.int32)
            self._scratch = Scratch(*room, self._smoother.scales)
        return self._scratch


def _new_table(count: int) -> Table:
    shape = (count, WIDTH)
    entries = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    return Table(*entries, np.zeros(count, np.int64), np.zeros(count), np.zeros(count))


@kernel
def closeness(table: Table, node: int, spread: Floats, own: float) -> float:
    """Return the score between a centre and the article that `spread` holds."""
    terms, q, v = table.terms[node], table.p[node], table.u[node]
    total = np.float32(0)
    for i in range(table.lengths[node]):
        term = np.uint32(terms[i])
        total += spread[term, 0] * v[i] + spread[term, 1] * q[i]
    return float(total / (own + table.own[node])) if total > 0 else 0.0


@kernel
def _absorb(
    table: Table, node: int, stored: Distributions, slots: Ints, kept: float, scratch: Scratch
) -> None:
    """Streaming k-means: `m ← (α·N·m + n·x) / (α·N + n)`."""
    past = kept * table.weights[node]
    weight, count = past + len(slots), 0
    if past > 0:
        count = _add_centre(table, node, past / weight, scratch, count)
    for slot in slots:
        start, end = stored.starts[slot], stored.starts[slot + 1]
        count = _add(stored.terms[start:end], stored.p[start:end], 1 / weight, scratch, count)
    table.weights[node] = weight
    _keep(table, node, scratch, count)


@kernel
def _merge(table: Table, nodes: Ints, children: Ints, scratch: Scratch) -> None:
    for node in nodes:
        weight, count = table.weights[children[node, 0]] + table.weights[children[node, 1]], 0
        for child in children[node]:
            if table.weights[child] > 0:
                count = _add_centre(table, child, table.weights[child] / weight, scratch, count)
        table.weights[node] = weight
        _keep(table, node, scratch, count)


@kernel
def _add_centre(table: Table, node: int, share: float, scratch: Scratch, count: int) -> int:
    return _add(table.terms[node, : table.lengths[node]], table.p[node], share, scratch, count)


@kernel
def _add(terms: Ints, p: Floats, share: float, scratch: Scratch, count: int) -> int:
    """Add to the sums, and return how many terms they now have."""
    sums, present = scratch.sums, scratch.terms
    for i in range(len(terms)):
        term, part = np.uint32(terms[i]), np.float32(share * p[i])
        present[count] = term
        count += (sums[term] == 0) & (part > 0)
        sums[term] += part
    return count


@kernel
def _keep(table: Table, node: int, scratch: Scratch, count: int) -> None:
    """Move the sums into a node's row: those with the largest `p·u`, if they don't all fit."""
    sums, terms, scales = scratch.sums, scratch.terms[:count], scratch.scales
    u, parts = np.empty(count, np.float32), np.empty(count, np.float32)
    for i, term in enumerate(terms):
        u[i] = math.log(1 + sums[term] * scales[term if term < len(scales) else UNKNOWN])
        parts[i] = sums[term] * u[i]
    bar = np.partition(parts, count - WIDTH)[count - WIDTH] if count > WIDTH else np.float32(-1)
    ties, length, own = WIDTH - np.count_nonzero(parts > bar), 0, 0.0
    for i, term in enumerate(terms):
        ties -= parts[i] == bar
        if parts[i] > bar or (parts[i] == bar and ties >= 0):
            table.terms[node, length], table.p[node, length] = term, sums[term]
            table.u[node, length] = u[i]
            length, own = length + 1, own + parts[i]
        sums[term] = 0
    table.lengths[node], table.own[node] = length, own
