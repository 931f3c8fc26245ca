"""How much of an article each of its lemmas is."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lupanews.batches import batches
from lupanews.compiled import Flags, Floats, Ints, ahead, kernel
from lupanews.measure.boilerplate import paragraphs_of
from lupanews.words.lemmas import Lemmas, unpack
from lupanews.words.tokens import BREAK

COUNTED_LEMMAS = 500
"""Of the text. Without a cut, one live blog would be close to every article."""
AT_ONCE = 1024
"""Articles whose lemmas are unpacked together."""
_TABLE = 4096
"""A power of two, well above the number of lemmas that are kept."""


class Weighting(NamedTuple):
    title: float
    """The weight of a lemma in the title."""
    half_at: float
    """The i-th lemma of the text weighs `1 / (1 + i / half_at)`."""


LEAD_FIRST = Weighting(2.0, 150.0)
PLAIN_COUNTS = Weighting(1.0, np.inf)


class Frequencies(NamedTuple):
    """Article `i` has the distinct lemmas `hashes[starts[i]:starts[i + 1]]`."""

    starts: Ints
    hashes: Ints
    shares: Floats
    """`p`, which sums to 1 in each article."""
    totals: Floats
    """Each article's sum of weights."""


def frequencies(
    lemmas: Lemmas, boilerplate: Ints, weighting: Weighting = LEAD_FIRST
) -> Frequencies:
    skipped = paragraphs_of(lemmas).among(boilerplate)
    starts = np.zeros(len(lemmas.starts), np.int64)
    hashes = np.empty(len(lemmas.hashes), np.int64)
    shares = np.empty(len(lemmas.hashes), np.float64)
    totals = np.zeros(len(starts) - 1)
    table = np.full(_TABLE, -1, np.int64)
    _weigh(*lemmas, skipped, *weighting, table, starts, hashes, shares, totals)
    return Frequencies(starts, hashes[: starts[-1]], shares[: starts[-1]], totals)


def all_frequencies(articles: Iterable[bytes], boilerplate: Ints) -> Iterator[Frequencies]:
    """Yield the frequencies of many articles, a part at a time."""
    return ahead(lambda part: frequencies(unpack(part), boilerplate), batches(articles, AT_ONCE))


@kernel
def _weigh(
    lemma_starts: Ints,
    lemmas: Ints,
    skipped: Flags,
    title_weight: float,
    half_at: float,
    table: Ints,
    starts: Ints,
    hashes: Ints,
    shares: Floats,
    totals: Floats,
) -> None:
    """`table` leads from a hash to its place in `hashes`. Earlier articles' places are free."""
    size, paragraph = 0, 0
    for article in range(len(totals)):
        first, title, position = size, paragraph, 0
        for lemma in lemmas[lemma_starts[article] : lemma_starts[article + 1]]:
            if lemma == BREAK:
                paragraph += 1
            if lemma == BREAK or skipped[paragraph] or position == COUNTED_LEMMAS:
                continue
            weight = title_weight if paragraph == title else 1 / (1 + position / half_at)
            position += paragraph != title
            place = lemma & (_TABLE - 1)
            while table[place] >= first and hashes[table[place]] != lemma:
                place = (place + 1) & (_TABLE - 1)
            if table[place] < first:
                table[place], hashes[size], shares[size] = size, lemma, 0.0
                size += 1
            shares[table[place]] += weight
            totals[article] += weight
        for i in range(first, size):
            shares[i] /= totals[article]
        starts[article + 1] = size
