"""The measures that are judged. All of them get the same lemmas, less the same boilerplate."""

from collections.abc import Callable, Sequence

import numpy as np

from lupanews.compiled import Floats, kernel
from lupanews.index.candidates import Candidates
from lupanews.lists.maker import ListMaker
from lupanews.measure.background import Background
from lupanews.measure.epsilon import Counts, count_words, epsilon_distances
from lupanews.settings import Settings

Measure = Callable[[int], Floats]
"""Scores every article against one."""

_K1, _B = 1.2, 0.75
"""BM25's parameters, as Lucene sets them."""


def word_measures(lemmas: Sequence[bytes], pool: int, settings: Settings) -> dict[str, Measure]:
    """Only the first `pool` articles make the background."""
    background = Background.learn(lemmas[:pool])
    maker = ListMaker({str(n): each for n, each in enumerate(lemmas)}, background, settings, {})
    everything = Candidates.of([range(len(lemmas))], [0.0])
    counts = count_words(lemmas, background.boilerplate)
    return {
        "kl": lambda query: maker.measure(maker.collection.queries([query]), everything).scores,
        "epsilon": lambda query: 1 / (1 + epsilon_distances(counts, query)),
        **_classic(counts, pool),
    }


def _classic(counts: Counts, pool: int) -> dict[str, Measure]:
    size = len(counts.lengths)
    owners = np.repeat(np.arange(size), np.diff(counts.starts))
    tf = counts.p * counts.lengths[owners]
    df = np.bincount(counts.terms[: counts.starts[pool]], minlength=len(counts.posting_starts))
    df = df[counts.terms]
    by_term = np.argsort(counts.terms, kind="stable")

    def product(asking: Floats, stored: Floats) -> Measure:
        """Scaled so that an article scores 1 with itself, without which BM25 can't correlate."""
        asking = asking / np.bincount(owners, asking * stored, size)[owners]
        postings = stored[by_term]
        return lambda query: _products(counts, query, asking, postings)

    tfidf = (1 + np.log(tf)) * (1 + np.log((1 + pool) / (1 + df)))
    tfidf /= np.sqrt(np.bincount(owners, tfidf**2, size))[owners]
    lengths = counts.lengths[owners] / max(counts.lengths[:pool].sum() / max(pool, 1), 1)
    bm25 = np.log1p((pool - df + 0.5) / (df + 0.5)) * tf / (tf + _K1 * (1 - _B + _B * lengths))
    return {"tfidf": product(tfidf, tfidf), "bm25": product(tf, bm25)}


@kernel
def _products(counts: Counts, query: int, weights: Floats, postings: Floats) -> Floats:
    sums = np.zeros(len(counts.lengths))
    for i in range(counts.starts[query], counts.starts[query + 1]):
        term = counts.terms[i]
        for at in range(counts.posting_starts[term], counts.posting_starts[term + 1]):
            sums[counts.posting_slots[at]] += weights[i] * postings[at]
    return sums
