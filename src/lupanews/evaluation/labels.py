"""What counts as related: labelled pairs, a shared field, or an article's own start."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lupanews.article import Article
from lupanews.compiled import Floats
from lupanews.errors import LupaError
from lupanews.words.markup import plain_text

MOST_QUERIES = 5000
"""A larger set is judged on a sample, unless people labelled its pairs."""
LEAD_WORDS, BODY_FROM, _FEWEST_WORDS = 60, 100, 150

Pairs = Mapping[tuple[str, str], float]


class Task(NamedTuple):
    articles: list[Article]
    """In a seeded random order, so that ties favour no measure."""
    pool: int
    """So many of the first articles may be listed. Any others are drafts."""
    queries: Sequence[int]
    gains: Callable[[int], Floats]
    """For a query, how related each article of the pool is."""
    pairs: Mapping[tuple[int, int], float] = {}


class Overlap:
    """The Jaccard index between sets of labels, in any letter case."""

    def __init__(self, labels: Iterable[Iterable[str]]) -> None:
        self._labels = [{label.casefold() for label in each} for each in labels]
        self._sizes = np.array([len(each) for each in self._labels])
        holders = defaultdict(list)
        for place, each in enumerate(self._labels):
            for label in each:
                holders[label].append(place)
        self._holders = {label: np.array(places) for label, places in holders.items()}

    def __call__(self, query: int) -> Floats:
        shared = np.zeros(len(self._labels))
        for label in self._labels[query]:
            shared[self._holders[label]] += 1
        overlap: Floats = shared / np.maximum(self._sizes + self._sizes[query] - shared, 1)
        return overlap


def by_pairs(articles: Iterable[Article], pairs: Pairs) -> Task:
    """A pair that has no label counts as unrelated in a list, and not at all in a correlation."""
    shuffled = _shuffled(articles)
    places = {article.id: place for place, article in enumerate(shuffled)}
    if unknown := sorted({id for pair in pairs for id in pair} - places.keys()):
        more = f", nor {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        raise LupaError(f"the pairs name {unknown[0]!r}, but no article has that id{more}")
    numbered = {(places[a], places[b]): label for (a, b), label in pairs.items()}
    partners: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), label in numbered.items():
        partners[a][b] = partners[b][a] = label

    def gains(query: int) -> Floats:
        return _dense(partners[query], len(shuffled))

    return Task(shuffled, len(shuffled), sorted(partners), gains, numbered)


def by_field(articles: Iterable[Article], labels: Callable[[Article], Iterable[str]]) -> Task:
    """Articles with no label are left out: nothing says whether they are related."""
    shuffled = _shuffled(article for article in articles if any(labels(article)))
    count = len(shuffled)
    return Task(shuffled, count, range(min(count, MOST_QUERIES)), Overlap(map(labels, shuffled)))


def by_leads(articles: Iterable[Article]) -> Task:
    """Take each title and its first words as a draft, which should find the rest of its text."""
    bodies: list[Article] = []
    leads: list[Article] = []
    for article in _shuffled(articles):
        if len(words := plain_text(article.text).split()) >= _FEWEST_WORDS:
            bodies.append(replace(article, title="", text=" ".join(words[BODY_FROM:]), tags=()))
            if len(leads) < MOST_QUERIES:
                leads.append(replace(article, text=" ".join(words[:LEAD_WORDS]), tags=()))
    if not bodies:
        raise LupaError(f"no article has the {_FEWEST_WORDS} words that it takes to cut off a lead")
    pool, articles = len(bodies), bodies + leads
    return Task(articles, pool, range(pool, len(articles)), lambda x: _dense({x - pool: 1}, pool))


def _dense(gains: Mapping[int, float], size: int) -> Floats:
    dense = np.zeros(size)
    dense[list(gains)] = list(gains.values())
    return dense


def _shuffled(articles: Iterable[Article]) -> list[Article]:
    found = sorted({article.id: article for article in articles}.values(), key=lambda x: x.id)
    random.Random(0).shuffle(found)
    return found
