"""The distribution stage: lemmas in, smoothed distributions out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, kernel
from lupanews.measure.background import Background
from lupanews.measure.frequencies import Frequencies, frequencies
from lupanews.vocabulary import UNKNOWN, Vocabulary
from lupanews.words.lemmas import unpack


class Distributions(NamedTuple):
    """Article `i` has the entries from `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    terms: Ints
    p: Floats
    """The lemma's frequency in the article."""
    u: Floats
    """`log(1 + (1-λ)p / (λc))`: how far the lemma stands out from the background."""
    own: Floats
    """For each article, `<p,u>`: its own part of every distance."""


class Smoother:
    """Makes distributions under one background. Only those of one smoother can be compared."""

    def __init__(self, background: Background, smoothing: float) -> None:
        self.background = background
        self.smoothing = smoothing
        self.vocabulary = Vocabulary()
        self.vocabulary.terms(background.hashes, add=True)
        self.scales = (1 - smoothing) / (smoothing * background.shares())
        """`(1-λ) / (λc)` for each term of the background."""

    def distributions(self, articles: Sequence[bytes], *, add: bool) -> Distributions:
        """Without `add`, new lemmas get no term: they match nothing, and leave no trace."""
        return self.smoothed(frequencies(unpack(articles), self.background.boilerplate), add=add)

    def smoothed(self, found: Frequencies, *, add: bool) -> Distributions:
        terms = self.vocabulary.terms(found.hashes, add=add)
        p = found.shares.astype(np.float32)
        result = Distributions(
            found.starts, terms, p, np.empty_like(p), np.zeros_like(found.totals)
        )
        _smooth(result, self.scales)
        return result


@kernel
def _smooth(rows: Distributions, scales: Floats) -> None:
    for article in range(len(rows.own)):
        for i in range(rows.starts[article], rows.starts[article + 1]):
            term = rows.terms[i] if rows.terms[i] < len(scales) else UNKNOWN
            rows.u[i] = math.log1p(rows.p[i] * scales[term])
            rows.own[article] += np.float64(rows.p[i]) * rows.u[i]
