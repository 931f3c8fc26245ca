"""Small consecutive numbers, called terms, for hashes."""

import numpy as np

from lupanews.compiled import Ints, kernel

UNKNOWN = 0
"""The term of every hash that was not added."""


class Vocabulary:
    """An open-addressed table. Terms count from 1 in the order that their hashes were added."""

    def __init__(self) -> None:
        self.size = 1
        self._hashes = np.zeros(1024, np.int64)
        self._table = np.zeros(2048, np.int32)

    @property
    def hashes(self) -> Ints:
        """The hash of each term."""
        return self._hashes[: self.size]

    def terms(self, hashes: Ints, *, add: bool) -> Ints:
        terms = np.empty(len(hashes), np.int32)
        done = 0
        while True:
            count, self.size = _look_up(
                hashes[done:], terms[done:], self._table, self._hashes, self.size, add
            )
            done += count
            if done == len(hashes):
                return terms
            self._grow()

    def _grow(self) -> None:
        known = self.hashes[1:]
        self.size = 1
        self._hashes = np.zeros(4 * len(self._hashes), np.int64)
        self._table = np.zeros(2 * len(self._hashes), np.int32)
        self.terms(known, add=True)


@kernel
def _look_up(
    hashes: Ints, terms: Ints, table: Ints, known: Ints, size: int, add: bool
) -> tuple[int, int]:
    """Fill `terms` until `known` is full. Return how many were filled, and the new size."""
    mask = len(table) - 1
    for i in range(len(hashes)):
        place = hashes[i] & mask
        while table[place] != UNKNOWN and known[table[place]] != hashes[i]:
            place = (place + 1) & mask
        if table[place] == UNKNOWN and add:
            if size == len(known):
                return i, size
            table[place], known[size] = size, hashes[i]
            size += 1
        terms[i] = table[place]
    return len(hashes), size
