"""nDCG@5 and correlation for each measure, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lupanews.batches import tracked
from lupanews.compiled import Floats, Ints, on_all_cores
from lupanews.errors import LupaError
from lupanews.evaluation.labels import Overlap, Task
from lupanews.evaluation.measures import Measure, word_measures
from lupanews.progress import Progress, silent
from lupanews.settings import Settings
from lupanews.words.analyser import Analyser

DEFAULT = "kl"
RESAMPLES = 1000
_DISCOUNTS = 1 / np.log2(np.arange(5) + 2)


class Figure(NamedTuple):
    value: float
    resampled: Floats
    """The same on each resample. All measures get the same resamples, so these can be compared."""

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.percentile(self.resampled, [2.5, 97.5])
        return float(low), float(high)

    def less(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.resampled - other.resampled)

    @property
    def verdict(self) -> str:
        """Of a difference."""
        low, high = self.interval
        return "ahead" if low > 0 else "behind" if high < 0 else "tie"


def judge(
    task: Task, settings: Settings, *, with_tags: bool = True, progress: Progress = silent
) -> dict[str, dict[str, Figure]]:
    """Return each measure's figure under `ndcg5` and, for graded pairs, under `pearson`."""
    measures = _measures(task, settings, progress)
    if with_tags and any(article.tags for article in task.articles):
        measures["tags"] = Overlap(article.tags for article in task.articles)
    pairs = np.array(list(task.pairs), np.int64).reshape(-1, 2)
    pair_scores = np.zeros((len(measures), *pairs.shape))

    def one_query(query: int) -> list[float]:
        others = np.arange(task.pool) != query
        gains = task.gains(query) * others
        ideal = _discounted(gains, gains)
        rows, sides = np.nonzero(pairs == query)
        found = []
        for number, measure in enumerate(measures.values()):
            scores = measure(query)
            pair_scores[number, rows, sides] = scores[pairs[rows, 1 - sides]]
            found.append(_discounted(scores[: task.pool] * others, gains))
        return [each / ideal for each in found] if ideal else []

    blocks = tracked(task.queries, "Comparing", progress)
    ndcg = np.array([x for block in blocks for x in on_all_cores(one_query, block) if x])
    if not len(ndcg):
        raise LupaError("the labels make no two articles related")
    figures = {"ndcg5": _figures(len(ndcg), lambda chosen: ndcg[chosen].mean(axis=0))}
    if len(set(task.pairs.values())) > 1:
        table = np.array([list(task.pairs.values()), *pair_scores.mean(axis=2)])
        figures["pearson"] = _figures(len(pairs), lambda chosen: _pearson(table[:, chosen]))
    return {name: dict(zip(measures, each, strict=True)) for name, each in figures.items()}


def _measures(task: Task, settings: Settings, progress: Progress) -> dict[str, Measure]:
    """Articles in different languages score 0."""
    batches = tracked(task.articles, "Analysing", progress)
    analyses = list(Analyser(settings).analyse_all(batches, None))
    by_language = defaultdict(list)
    for place, analysis in enumerate(analyses):
        by_language[analysis.lang].append(place)
    members = {lang: np.array(places) for lang, places in by_language.items()}
    measures = {
        lang: word_measures([analyses[x].lemmas for x in places], sum(places < task.pool), settings)
        for lang, places in members.items()
    }

    def everywhere(name: str) -> Measure:
        def measure(query: int) -> Floats:
            lang, scores = analyses[query].lang, np.zeros(len(analyses))
            scores[members[lang]] = measures[lang][name](int(members[lang].searchsorted(query)))
            return scores

        return measure

    return {name: everywhere(name) for each in measures.values() for name in each}


def _discounted(scores: Floats, gains: Floats) -> float:
    """Return the DCG of the five best articles that score at all."""
    count = min(len(_DISCOUNTS), len(scores))
    best = np.flatnonzero((scores >= np.partition(scores, -count)[-count]) & (scores > 0))
    best = best[np.argsort(-scores[best], kind="stable")[:count]]
    return float(gains[best] @ _DISCOUNTS[: len(best)])


def _pearson(table: Floats) -> Floats:
    """Correlate the first row with each of the others. What never varies correlates with none."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.asarray(np.corrcoef(table))[0, 1:])


def _figures(count: int, statistic: Callable[[Ints], Floats]) -> list[Figure]:
    random = np.random.default_rng(0)
    resampled = np.array([statistic(random.integers(count, size=count)) for _ in range(RESAMPLES)])
    return list(map(Figure, statistic(np.arange(count)).tolist(), resampled.T))
