"""What is usual in one language's articles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lupanews.batches import batches
from lupanews.compiled import Floats, Ints, on_all_cores
from lupanews.measure.boilerplate import find_boilerplate, paragraphs_of
from lupanews.measure.frequencies import AT_ONCE, all_frequencies
from lupanews.vocabulary import Vocabulary
from lupanews.words.lemmas import unpack

_UNSEEN = 0.5
"""The document frequency of a lemma that the background lacks."""


def _nothing() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Background:
    """Document frequencies and boilerplate, frozen so that scores stay comparable."""

    hashes: Ints = field(default_factory=_nothing)
    """Lemmas, commonest first."""
    counts: Ints = field(default_factory=_nothing)
    boilerplate: Ints = field(default_factory=_nothing)

    @classmethod
    def learn(cls, articles: Sequence[bytes]) -> Self:
        """Return the background of some articles' lemmas. Their order does not matter."""
        parts = list(batches(articles, AT_ONCE))
        boilerplate = find_boilerplate(on_all_cores(lambda x: paragraphs_of(unpack(x)), parts))
        vocabulary, counts = Vocabulary(), np.zeros(1, np.int64)
        for found in all_frequencies(articles, boilerplate):
            more = np.bincount(vocabulary.terms(found.hashes, add=True), minlength=vocabulary.size)
            more[: len(counts)] += counts
            counts = more
        order = np.lexsort((vocabulary.hashes[1:], -counts[1:])) + 1
        return cls(vocabulary.hashes[order], counts[order], boilerplate)

    def shares(self) -> Floats:
        """Return `c` for an unseen lemma, then for each of `hashes`."""
        shares: Floats = np.append(_UNSEEN, self.counts) / max(int(self.counts.sum()), 1)
        return shares

    def to_bytes(self) -> bytes:
        parts = [np.array([len(self.hashes)]), self.hashes, self.counts, self.boilerplate]
        return np.concatenate(parts, dtype="<i8").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        values = np.frombuffer(stored, "<i8").copy()
        return cls(*np.split(values[1:], [values[0], 2 * values[0]]))
