"""The rules that choose a list from an article's candidates."""

from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints, kernel
from lupanews.measure.distributions import Distributions
from lupanews.measure.score import hold, score_held
from lupanews.settings import Settings

UNREAD, PINNED, COPY, SURPLUS, SHOWN, PADDING = range(6)
"""Verdicts. A candidate is unread if the list was full before it, and surplus if the list has
enough of its story. Padding is surplus that is shown after all."""


class Rules(NamedTuple):
    n: int
    copy_score: float
    story_score: float
    per_story: int

    @classmethod
    def of(cls, settings: Settings) -> "Rules":
        if settings.keep_copies:
            return cls(settings.n, np.inf, np.inf, settings.per_story)
        return cls(settings.n, settings.copy_score, settings.story_score, settings.per_story)


@kernel
def choose(
    starts: Ints,
    slots: Ints,
    scores: Floats,
    stored: Distributions,
    rules: Rules,
    spread: Floats,
    shown: Ints,
    verdicts: Ints,
    last: Ints,
) -> None:
    """Judge each query's candidates, which come best first.

    `last` gets the candidate that filled the list, or -1 if all had to be read.
    """
    for query in range(len(last)):
        count = 0
        last[query] = -1
        # The last round gives the places that are still free to the surplus.
        for turn in (PINNED, UNREAD, SURPLUS):
            for i in range(starts[query], starts[query + 1]):
                if count == rules.n or verdicts[i] != turn:
                    continue
                verdict = _judge(slots[i], scores[i], shown[:count], stored, rules, spread)
                if turn == PINNED:
                    verdict = SHOWN
                elif turn == SURPLUS and verdict != COPY:
                    verdict = PADDING
                verdicts[i] = verdict
                if verdict >= SHOWN:
                    shown[count] = slots[i]
                    count += 1
                    if count == rules.n and turn != SURPLUS:
                        last[query] = i


@kernel
def _judge(
    slot: int, score: float, shown: Ints, stored: Distributions, rules: Rules, spread: Floats
) -> int:
    if rules.copy_score > 1:
        return SHOWN
    if score >= rules.copy_score:
        return COPY
    closest, same_story = 0.0, 0
    hold(stored, slot, spread, 1.0)
    for other in shown:
        between = score_held(stored, slot, False, spread, stored, other)
        closest = max(closest, between)
        same_story += between >= rules.story_score
    hold(stored, slot, spread, 0.0)
    if closest >= rules.copy_score:
        return COPY
    return SURPLUS if same_story >= rules.per_story else SHOWN
