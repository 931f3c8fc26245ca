"""The one way in which a pair's score is worked out for a list.

The index sums in float32 and in whatever order suits it, so it only nominates pairs. Here the
terms are summed as integers, which gives the same digits in every order and on every engine.
"""

from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, kernel
from lupanews.measure.distributions import Distributions
from lupanews.vocabulary import UNKNOWN

DECIMALS = 6
_FIXED_POINT = 2.0**52
_FEW_LEMMAS = 5
"""An article with fewer, such as a caption, would score high on any one word by accident."""


class Queries(NamedTuple):
    """Some of the rows of `distributions`, to be compared with stored articles."""

    distributions: Distributions
    rows: Ints
    slots: Ints
    """Where each is stored itself, or -1."""
    are_drafts: bool = False
    """A draft of a word or two is a search, and is not held to the rule on few lemmas."""

    def only(self, chosen: Ints | slice) -> "Queries":
        return self._replace(rows=self.rows[chosen], slots=self.slots[chosen])


def new_spread(vocabulary_size: int) -> Floats:
    """Return room for one article's `p` and `u`, by term."""
    return np.zeros((vocabulary_size, 2), np.float32)


def distances(scores: Floats, own_parts: Floats, smoothing: float) -> Floats:
    """Return `J`, given the sum of each pair's two own parts."""
    return np.round((1 - smoothing) * own_parts * (1 - scores), DECIMALS)


@kernel
def score_candidates(
    queries: Queries, starts: Ints, slots: Ints, stored: Distributions, spread: Floats, out: Floats
) -> None:
    """Score query `i` against `slots[starts[i]:starts[i + 1]]`, for every `i`."""
    for query, row in enumerate(queries.rows):
        hold(queries.distributions, row, spread, 1.0)
        for i in range(starts[query], starts[query + 1]):
            out[i] = score_held(
                queries.distributions, row, queries.are_drafts, spread, stored, slots[i]
            )
        hold(queries.distributions, row, spread, 0.0)


@kernel
def hold(rows: Distributions, row: int, spread: Floats, factor: float) -> None:
    """Lay an article out in `spread` (factor 1), or clear it again (factor 0)."""
    for i in range(rows.starts[row], rows.starts[row + 1]):
        if rows.terms[i] != UNKNOWN:
            spread[rows.terms[i], 0] = rows.p[i] * factor
            spread[rows.terms[i], 1] = rows.u[i] * factor


@kernel
def score_held(
    rows: Distributions, row: int, is_draft: bool, spread: Floats, stored: Distributions, slot: int
) -> float:
    """Return `(<p,v> + <q,u>) / (<p,u> + <q,v>)` for the article that `spread` holds."""
    start, end = stored.starts[slot], stored.starts[slot + 1]
    terms, q, v = stored.terms[start:end], stored.p[start:end], stored.u[start:end]
    total, shared = 0, 0
    for i in range(len(terms)):
        term = np.uint32(terms[i])
        p, u = np.float64(spread[term, 0]), np.float64(spread[term, 1])
        total += int((p * v[i] + u * q[i]) * _FIXED_POINT)
        shared += int(p > 0)
    fewest = len(terms) if is_draft else min(len(terms), rows.starts[row + 1] - rows.starts[row])
    if shared == 0 or (fewest < _FEW_LEMMAS and shared < max(2, fewest // 2 + 1)):
        return 0.0
    score = total / _FIXED_POINT / (rows.own[row] + stored.own[slot])
    return float(np.rint(score * 10**DECIMALS) / 10**DECIMALS)
