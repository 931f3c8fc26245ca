"""Paragraphs that many different articles share, such as footers and disclaimers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Flags, Ints, kernel, mixed
from lupanews.words.lemmas import Lemmas
from lupanews.words.tokens import BREAK

MIN_ARTICLES = 20
_OWN_LEMMAS = 8
_OWN_SHARE = 0.1
"""With less text of its own than these, an article is a copy with another credit line."""


class Paragraphs(NamedTuple):
    """Every paragraph of some articles, titles included, in order."""

    hashes: Ints
    sizes: Ints
    articles: Ints
    is_title: Flags

    def among(self, boilerplate: Ints) -> Flags:
        return np.isin(self.hashes, boilerplate) & ~self.is_title


def paragraphs_of(lemmas: Lemmas) -> Paragraphs:
    """Find the paragraphs. Two are the same if their lemmas are, whatever the markup."""
    count = np.count_nonzero(lemmas.hashes == BREAK)
    hashes, sizes, articles = np.zeros((3, count), np.int64)
    _hash_paragraphs(lemmas.starts, lemmas.hashes, hashes, sizes, articles)
    return Paragraphs(hashes, sizes, articles, np.diff(articles, prepend=-1) > 0)


def find_boilerplate(parts: Sequence[Paragraphs]) -> Ints:
    """Return the hashes of the paragraphs found in enough articles that otherwise differ."""
    if not parts:
        return np.zeros(0, np.int64)
    paragraphs = Paragraphs(*map(np.concatenate, zip(*parts, strict=True)))
    paragraphs = paragraphs._replace(articles=np.cumsum(paragraphs.is_title) - 1)
    body = ~paragraphs.is_title
    frequent = _frequent(paragraphs, body, _signatures(paragraphs, body))
    shared = paragraphs.among(frequent)
    own = body & ~shared
    own_size = np.bincount(paragraphs.articles, paragraphs.sizes * own)
    size = np.bincount(paragraphs.articles, paragraphs.sizes * body)
    differs = own_size >= np.maximum(_OWN_LEMMAS, _OWN_SHARE * size)
    return _frequent(
        paragraphs, shared & differs[paragraphs.articles], _signatures(paragraphs, own)
    )


def _signatures(paragraphs: Paragraphs, chosen: Flags) -> Ints:
    """Return, for each paragraph, a hash of its article's chosen paragraphs."""
    sums = np.zeros(np.count_nonzero(paragraphs.is_title), np.int64)
    np.add.at(sums, paragraphs.articles[chosen], paragraphs.hashes[chosen])
    return sums[paragraphs.articles]


def _frequent(paragraphs: Paragraphs, chosen: Flags, signatures: Ints) -> Ints:
    """Return the chosen paragraphs that are found under enough different signatures."""
    hashes = paragraphs.hashes[chosen]
    _, once = np.unique(hashes * 3 + signatures[chosen], return_index=True)
    distinct, counts = np.unique(hashes[once], return_counts=True)
    frequent: Ints = distinct[counts >= MIN_ARTICLES]
    return frequent


@kernel
def _hash_paragraphs(starts: Ints, lemmas: Ints, hashes: Ints, sizes: Ints, articles: Ints) -> None:
    paragraph = 0
    for article in range(len(starts) - 1):
        for lemma in lemmas[starts[article] : starts[article + 1]]:
            hashes[paragraph] = mixed(hashes[paragraph], lemma)
            if lemma == BREAK:
                articles[paragraph] = article
                paragraph += 1
            else:
                sizes[paragraph] += 1
