"""Which words are in more articles than usual, by two exponentially decaying counts."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Floats, Ints

LEAD = 30
"""An article is about its first lemmas: the title and the lead."""
HALF_LIVES = 4
"""After so many, an article leaves the present level for the usual one."""
SMALL = 0.05
"""A usual count below this is dropped."""
_MOST_RECENT = 5_000
_UNSEEN = 0.5
"""Is added to every usual count."""
_FEWEST_USUAL = 10
_FEWEST_ARTICLES = 3
_LEAST_RATIO = 3
_LEAST_SCORE = 5
_CANDIDATES = 300


class Rise(NamedTuple):
    lemma: int
    score: float
    """The log-likelihood ratio of `level` under Poisson laws with the means `level` and `usual`."""
    level: float
    usual: float
    """What the usual counts would give among the same articles."""
    articles: dict[str, float]
    """What each adds to the level."""


class Rising:
    """One language's. Recent articles are kept apart, so that any of them can be taken back."""

    def __init__(self, half_life: float, usual_half_life: float) -> None:
        self._half_life, self._usual_half_life = half_life, usual_half_life
        self._recent: dict[str, tuple[float, Ints]] = {}
        self._settled: dict[str, float] = {}
        """The articles in the usual level, so that an edit does not count one again."""
        self._lemmas: Ints = np.zeros(0, np.int64)
        self._counts: Floats = np.zeros(0)
        self._total, self._now = 0.0, -np.inf

    @property
    def size(self) -> int:
        """The number of lemmas with a usual count."""
        return len(self._lemmas)

    def recent(self) -> list[str]:
        return list(self._recent)

    def put(self, id: str, time: float, lemmas: Ints) -> None:
        if id not in self._settled:
            self._recent[id] = time, np.unique(lemmas[:LEAD])

    def drop(self, id: str) -> None:
        self._recent.pop(id, None)

    def advance(self, now: float) -> None:
        """Let the usual level decay, and add the articles that are no longer recent."""
        now = max(now, self._now)
        order = sorted(self._recent, key=lambda id: self._recent[id][0], reverse=True)
        start = now - HALF_LIVES * self._half_life
        ids = [x for n, x in enumerate(order) if n >= _MOST_RECENT or self._recent[x][0] < start]
        old = [self._recent.pop(id) for id in ids]
        weights, lemmas, each = _weighed(old, now, self._usual_half_life)
        decay = 0.5 ** ((now - self._now) / self._usual_half_life)
        lemmas, counts = _summed(np.r_[self._lemmas, lemmas], np.r_[self._counts * decay, each])
        self._lemmas, self._counts = lemmas[counts >= SMALL], counts[counts >= SMALL]
        self._total, self._now = self._total * decay + float(weights.sum()), now
        self._settled |= {id: time for id, (time, _) in zip(ids, old, strict=True)}
        faded = now + np.log2(SMALL) * self._usual_half_life
        self._settled = {id: time for id, time in self._settled.items() if time > faded}

    def rises(self, shown: Container[str]) -> list[Rise]:
        """Return the words that rise most among some recent articles, as of the last `advance`."""
        recent = {id: self._recent[id] for id in sorted(self._recent) if id in shown}
        if self._total < _FEWEST_USUAL or not recent or not self.size:
            return []
        weights, found, each = _weighed(list(recent.values()), self._now, self._half_life)
        lemmas, counts = _summed(found, each)
        places = np.searchsorted(self._lemmas, lemmas).clip(max=self.size - 1)
        known = np.where(self._lemmas[places] == lemmas, self._counts[places], 0)
        usual = (known + _UNSEEN) * weights.sum() / self._total
        scores = counts * np.log(counts / usual) - counts + usual
        # A faded article is still one article's worth of evidence: count in typical weights.
        scores *= weights.sum() / (weights**2).sum()
        holders = np.unique(found, return_counts=True)[1]
        scores *= (holders >= _FEWEST_ARTICLES) & (counts >= _LEAST_RATIO * usual)
        best = [
            i for i in np.argsort(-scores, kind="stable")[:_CANDIDATES] if scores[i] >= _LEAST_SCORE
        ]
        found_rises = zip(*(x[best].tolist() for x in (lemmas, scores, counts, usual)), strict=True)
        rises = {x: Rise(x, score, level, mean, {}) for x, score, level, mean in found_rises}
        for (id, (_, own)), weight in zip(recent.items(), weights.tolist(), strict=True):
            for lemma in rises.keys() & own.tolist():
                rises[lemma].articles[id] = weight
        return list(rises.values())


def stories(rises: Sequence[Rise]) -> list[tuple[str, list[Rise]]]:
    """Group words, best first, by the articles that they share. Give each group its best article.

    A word joins the first group whose leading word shares half of the rarer one's articles with it.
    """
    groups: list[list[Rise]] = []
    for rise in rises:
        group = next((x for x in groups if _overlap(rise, x[0]) >= 0.5), None)
        if group is None:
            groups.append(group := [])
        group.append(rise)
    found: dict[str, list[Rise]] = {}
    for group in groups:
        found.setdefault(_best_article(group), []).extend(group)
    return list(found.items())


def _overlap(rise: Rise, other: Rise) -> float:
    shared = sum(weight for id, weight in rise.articles.items() if id in other.articles)
    return shared / min(rise.level, other.level)


def _best_article(group: Sequence[Rise]) -> str:
    """It has the most of the words, and is new."""
    sums = defaultdict[str, float](float)
    for rise in group:
        for id, weight in rise.articles.items():
            sums[id] += rise.score * weight
    return max(group[0].articles, key=lambda id: (sums[id], id))


def _weighed(
    articles: Sequence[tuple[float, Ints]], now: float, half_life: float
) -> tuple[Floats, Ints, Floats]:
    """Return the articles' weights, all their lemmas, and each lemma's article's weight."""
    weights = 0.5 ** ((now - np.array([time for time, _ in articles])).clip(0) / half_life)
    lemmas = np.concatenate([np.zeros(0, np.int64), *(lemmas for _, lemmas in articles)])
    return weights, lemmas, np.repeat(weights, [len(lemmas) for _, lemmas in articles])


def _summed(lemmas: Ints, weights: Floats) -> tuple[Ints, Floats]:
    distinct, places = np.unique(lemmas, return_inverse=True)
    return distinct, np.bincount(places, weights, len(distinct)).astype(np.float64)
