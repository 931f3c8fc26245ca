"""The words that set each of some groups of articles apart from the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from lupanews.article import Article
from lupanews.compiled import Floats, Ints
from lupanews.measure.distributions import Smoother
from lupanews.words.analyser import Analyser
from lupanews.words.lemmas import unpack

_CANDIDATES = 12
"""More than are shown, since numbers are left out once the lemmas are spelt."""
_SHOWN = 6


def telling_words(
    groups: Sequence[Mapping[str, bytes]],
    smoother: Smoother,
    read: Callable[[Iterable[str]], dict[str, Article]],
    analyser: Analyser,
    lang: str,
) -> list[list[str]]:
    """Each group maps ids to lemmas. Only hashes are stored, so a few texts are analysed again."""
    best = _telling_hashes(groups, smoother)
    witnesses = read(_witnesses(groups, best))
    analyser.analyse([replace(article, lang=lang) for article in witnesses.values()])
    spellings = analyser.lexicon(lang).spellings
    spelt = ([spellings.get(hashed, "") for hashed in hashes.tolist()] for hashes in best)
    return [[word for word in words if any(map(str.isalpha, word))][:_SHOWN] for words in spelt]


def _telling_hashes(groups: Sequence[Mapping[str, bytes]], smoother: Smoother) -> list[Ints]:
    """Rank by a lemma's part of the KL divergence of a group from the rest and the background.

    That is weighed by the members that have the lemma, or one article would name the group, and
    by the group's share of its uses, or the archive's main subject would name them all.
    """
    rows = [smoother.distributions(list(group.values()), add=True) for group in groups]
    size, shares = smoother.vocabulary.size, smoother.background.shares()
    background = np.pad(shares, (0, size - len(shares)), constant_values=shares[0] or 1)
    means = [np.bincount(x.terms, x.p, size) / max(len(x.own), 1) for x in rows]
    total: Floats = np.sum(means, axis=0)
    best = []
    for group, mean in zip(rows, means, strict=True):
        terms, holders = np.unique(group.terms, return_counts=True)
        rest = (total[terms] - mean[terms]) / max(len(rows) - 1, 1)
        gains = mean[terms] * np.log(2 * mean[terms] / (rest + background[terms]))
        gains *= holders * (mean[terms] / total[terms]) ** 2
        order = np.argsort(-gains, kind="stable")[:_CANDIDATES]
        best.append(smoother.vocabulary.hashes[terms[order[gains[order] > 0]]])
    return best


def _witnesses(groups: Sequence[Mapping[str, bytes]], best: Sequence[Ints]) -> Iterable[str]:
    """Yield articles that have all those lemmas between them."""
    for group, wanted in zip(groups, best, strict=True):
        for id, lemmas in group.items():
            if (found := np.isin(wanted, unpack([lemmas]).hashes)).any():
                wanted = wanted[~found]
                yield id
