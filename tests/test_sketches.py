"""Each summary of a stream against an exact count, on skewed and seeded streams."""

import random
from bisect import bisect_right
from collections import Counter

import numpy as np
import pytest

from lupanews.signals.news import logistic, rising
from lupanews.signals.sketches import ams, dgim, trail
from readership import zipf

HOUR = 3600


@pytest.mark.parametrize("seed", range(3))
def test_dgim_is_always_within_its_error_and_stays_small(seed):
    chance, sketch, ones, errors = random.Random(seed), dgim.Dgim(), [], []
    for place in range(1, 250_001):
        sketch.clock += 1
        if chance.random() < (0.4 if place // 7000 % 5 == 0 else 0.02):
            sketch.add_one()
            ones.append(place)
        for length in (100, 1000, 10_000, dgim.LONGEST) if place % 997 == 0 else ():
            exact = len(ones) - bisect_right(ones, place - length)
            errors.append(abs(sketch.count(length) - exact) / max(exact, 1))
    assert 0 < max(errors) <= dgim.ERROR
    assert sum(map(len, sketch.buckets)) < 150


@pytest.mark.parametrize("items", [3, 300, 30_000])
@pytest.mark.parametrize("seed", range(5))
def test_ams_finds_the_second_moment(seed, items):
    counts = Counter(f"{seed}-{x}" for x in zipf(random.Random(seed), items, 20_000))
    sketch = ams.Ams()
    assert sketch.concentration() is None
    sketch.add(counts)
    exact = sum(count**2 for count in counts.values()) / counts.total() ** 2
    assert ams.Ams(sketch.to_text()).concentration() == pytest.approx(exact, rel=ams.ERROR)


def test_a_trail_misses_nothing_lately_seen_and_errs_as_seldom_as_stated():
    wrong, asked = 0, 0
    for reader in range(40):
        seen, own = (
            [f"{reader}-{n}" for n in range(trail.RECENT + 4 * trail.GENERATION)],
            trail.Trail(),
        )
        for count, id in enumerate(seen, 1):
            own.add(id)
            assert own.has_seen(seen[max(0, count - trail.RECENT - trail.GENERATION)])
        assert own.recent == seen[-trail.RECENT :]
        assert own.filled == trail.GENERATION  # Both filters are full, which is the worst case.
        assert sum(map(own.has_seen, seen[: trail.GENERATION])) < 10
        wrong, asked = wrong + sum(own.has_seen(f"other-{n}") for n in range(1000)), asked + 1000
    assert 0 < wrong / asked <= trail.FALSE_POSITIVES


def test_a_word_s_levels_equal_those_counted_from_all_the_articles():
    chance, model = random.Random(0), rising.Rising(12 * HOUR, 5 * 24 * HOUR)
    written, end = [], 60 * 24 * HOUR
    for n, time in enumerate(range(HOUR, end + 1, HOUR)):
        lemmas = {*zipf(chance, 5000, 12), *([70, 6000] if time > end - 9 * HOUR else [])}
        written.append((time, lemmas))
        model.put(str(n), time, np.array(list(lemmas)))
        if n % 24 == 23:
            model.advance(time)

    def level(lemma, is_recent, half_life):
        return sum(
            0.5 ** ((end - time) / half_life)
            for time, lemmas in written
            if (end - time <= 48 * HOUR) == is_recent and (lemma is None or lemma in lemmas)
        )

    rises = model.rises(set(model.recent()))
    assert [rise.lemma for rise in rises[:2]] == [6000, 70]
    scale = level(None, True, 12 * HOUR) / level(None, False, 120 * HOUR)
    for rise in rises:
        assert rise.level == pytest.approx(level(rise.lemma, True, 12 * HOUR))
        exact = level(rise.lemma, False, 120 * HOUR)
        assert rise.usual / scale - 0.5 == pytest.approx(exact, abs=2 * rising.SMALL)
    assert model.size < 0.7 * len(set().union(*(lemmas for _, lemmas in written)))


def test_the_classifier_learns_planted_sections_as_they_come():
    chance, model, right = random.Random(0), logistic.Classifier(), []
    for _ in range(600):
        section = zipf(chance, 4, 1)[0]
        own = [10_000 * (section + 1) + x for x in zipf(chance, 200, 8)]
        lemmas = np.array(own + zipf(chance, 5000, 60))
        right.append(next(iter(model.predict(lemmas)), None) == str(section))
        model.learn(lemmas, str(section))
    assert not right[0]
    assert np.mean(right[300:]) > 0.95
    assert sum(model.predict(lemmas).values()) == pytest.approx(1)
    assert model.predict(np.array([60_001])) == {}


def test_the_classifier_gives_a_new_label_the_place_of_the_least_lately_used(monkeypatch):
    monkeypatch.setattr(logistic, "MAX_LABELS", 3)
    model = logistic.Classifier()
    for label in "abcad":
        model.learn(np.array([ord(label)]), label)
    found = list(model.predict(np.array([ord("d")])))
    assert (found[0], set(found)) == ("d", set("acd"))
