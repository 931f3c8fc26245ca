"""What articles are ranked by. Cut-offs are in the same terms, called keys."""

from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints

_OFFSET = 20.0
"""Keeps every key with recency above 1, and so above the floor, as scores have six decimals."""


class Order(NamedTuple):
    """The key is the score or, with a half-life, `log(score) + ln 2 × published / half-life`.

    That ranks as `score × 2^(-age / half-life)` does at any moment, so it never goes stale.
    """

    floor: float
    """The lowest score that is listed. As a cut-off, it means that no article is missing."""
    decay: float
    """`ln 2 / half-life`, or 0."""
    times: Floats

    def keys(self, scores: Floats, slots: Ints) -> Floats:
        if not self.decay:
            return scores
        logs = np.log(np.maximum(scores, self.floor, dtype=np.float64))
        return np.where(scores >= self.floor, logs + self.decay * self.times[slots] + _OFFSET, 0.0)

    def scores_for(self, cutoffs: Floats, newest: float) -> Floats:
        """Return what an article no newer than a time must score to reach each cut-off."""
        if not self.decay:
            return cutoffs
        logs = np.minimum(cutoffs - _OFFSET - self.decay * newest, 1.0)
        return np.asarray(np.maximum(np.exp(logs), self.floor))
