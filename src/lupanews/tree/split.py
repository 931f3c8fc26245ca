"""2-means, which cuts a full leaf in two."""

import numpy as np

from lupanews.compiled import Flags, Floats, Ints, kernel
from lupanews.measure.distributions import Distributions
from lupanews.measure.score import hold
from lupanews.tree.centres import Centres, Table, closeness

_ROUNDS = 4
_SMALLEST_SHARE = 0.2
"""Of a leaf, for either half. Left alone, 2-means peels off outliers and the tree grows deep."""


def two_means(
    centres: Centres,
    halves: tuple[int, int],
    stored: Distributions,
    slots: Ints,
    spread: Floats,
    seed: int,
) -> Flags | None:
    """Set the halves' centres, and tell which articles go to the first.

    Return `None` if nothing tells the articles apart.
    """
    order = np.random.default_rng([seed, *halves]).permutation(slots)
    unlike = (slot for slot in order[1:] if not _are_alike(stored, order[0], slot))
    if (other := next(unlike, None)) is None:
        return None
    for half, slot in zip(halves, (order[0], other), strict=True):
        centres.absorb(half, stored, np.array([slot]), 0.0)
    sides, leanings = None, np.empty(len(slots))
    for _ in range(_ROUNDS):
        _lean(centres.table, *halves, stored, slots, spread, leanings)
        new = _cut(leanings)
        if new is None or (sides is not None and np.array_equal(new, sides)):
            break
        sides = new
        centres.absorb(halves[0], stored, slots[sides], 0.0)
        centres.absorb(halves[1], stored, slots[~sides], 0.0)
    return sides


def _are_alike(stored: Distributions, a: int, b: int) -> bool:
    first, second = (slice(stored.starts[slot], stored.starts[slot + 1]) for slot in (a, b))
    return all(np.array_equal(x[first], x[second]) for x in (stored.terms, stored.p))


def _cut(leanings: Floats) -> Flags | None:
    """Cut at zero, or as near to it as leaves both halves their share. Equals stay together."""
    ordered, fewest = np.sort(leanings), int(_SMALLEST_SHARE * len(leanings))
    bar = min(max(0.0, ordered[fewest]), ordered[-fewest - 2])
    sides: Flags = leanings > bar if bar < ordered[-1] else leanings >= bar
    return None if sides.all() else sides


@kernel
def _lean(
    table: Table, a: int, b: int, stored: Distributions, slots: Ints, spread: Floats, out: Floats
) -> None:
    """Say how much closer each article is to `a` than to `b`."""
    for i, slot in enumerate(slots):
        hold(stored, slot, spread, 1.0)
        own = stored.own[slot]
        out[i] = closeness(table, a, spread, own) - closeness(table, b, spread, own)
        hold(stored, slot, spread, 0.0)
