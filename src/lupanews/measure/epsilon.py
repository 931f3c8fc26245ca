"""The first Lupa's distance, kept as a baseline.

It takes plain frequencies. A word that an article lacks has the probability
`ε = 1 / (10 × the longer article's length)`, and the article's own words are scaled by
`β = 1 - ε × (words of the pair that it lacks)`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, kernel, starts_of
from lupanews.measure.frequencies import PLAIN_COUNTS, frequencies
from lupanews.words.lemmas import unpack


class Counts(NamedTuple):
    """Plain frequencies by article, and the same again by term."""

    starts: Ints
    terms: Ints
    p: Floats
    lengths: Floats
    sum_log_p: Floats
    sum_p_log_p: Floats
    posting_starts: Ints
    posting_slots: Ints
    posting_p: Floats
    posting_log_p: Floats


def count_words(articles: Sequence[bytes], boilerplate: Ints) -> Counts:
    starts, hashes, p, lengths = frequencies(unpack(articles), boilerplate, PLAIN_COUNTS)
    terms = np.unique(hashes, return_inverse=True)[1]
    slots = np.repeat(np.arange(len(articles)), np.diff(starts))
    log_p, by_term = np.log(p), np.argsort(terms, kind="stable")
    sums = (np.bincount(slots, x, len(articles)).astype(np.float64) for x in (log_p, p * log_p))
    postings = starts_of(np.bincount(terms)), slots[by_term], p[by_term], log_p[by_term]
    return Counts(starts, terms, p, lengths, next(sums), next(sums), *postings)


def epsilon_distances(counts: Counts, slot: int) -> Floats:
    """Return one article's distance to each other, or infinity where they share no word."""
    distances = np.full(len(counts.lengths), np.inf)
    _distances(counts, slot, np.zeros((len(distances), 6)), distances)
    return distances


@kernel
def _distances(counts: Counts, a: int, sums: Floats, distances: Floats) -> None:
    """`Σ (P-Q)·log(P/Q)` multiplies out into six sums over shared words, and each one's totals."""
    for i in range(counts.starts[a], counts.starts[a + 1]):
        term, p, log_p = counts.terms[i], counts.p[i], math.log(counts.p[i])
        for at in range(counts.posting_starts[term], counts.posting_starts[term + 1]):
            b, q, log_q = counts.posting_slots[at], counts.posting_p[at], counts.posting_log_p[at]
            sums[b, 0] += 1
            sums[b, 1] += p
            sums[b, 2] += q
            sums[b, 3] += p * log_q
            sums[b, 4] += q * log_p
            sums[b, 5] += log_p + log_q
    for b in range(len(distances)):
        shared, sum_p, sum_q = sums[b, 0], sums[b, 1], sums[b, 2]
        if shared == 0 or a == b:
            continue
        only_a = counts.starts[a + 1] - counts.starts[a] - shared
        only_b = counts.starts[b + 1] - counts.starts[b] - shared
        epsilon = 1 / (10 * max(counts.lengths[a], counts.lengths[b]))
        beta_a, beta_b = 1 - epsilon * only_b, 1 - epsilon * only_a
        gap_a, gap_b = math.log(beta_a / epsilon), math.log(beta_b / epsilon)
        distances[b] = (
            (gap_a - gap_b) * (beta_a * sum_p - beta_b * sum_q)
            + beta_a * (counts.sum_p_log_p[a] - sums[b, 3] + gap_a * (1 - sum_p))
            + beta_b * (counts.sum_p_log_p[b] - sums[b, 4] + gap_b * (1 - sum_q))
            - epsilon * (gap_a * only_a + gap_b * only_b)
            - epsilon * (counts.sum_log_p[a] + counts.sum_log_p[b] - sums[b, 5])
        )
