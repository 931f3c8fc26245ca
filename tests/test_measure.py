import math
from collections import Counter

import numpy as np
import pytest

import reference
from lupanews import InvalidArticle, InvalidSetting, related
from lupanews.article import parse_article
from lupanews.index import inverted
from lupanews.measure.background import Background
from lupanews.settings import Settings
from lupanews.words.analyser import Analyser
from news import Newsroom, article, sample, words


def lemmas_of(records):
    analyses = Analyser(Settings()).analyse([parse_article(record) for record in records])
    return [analysis.lemmas for analysis in analyses]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n": 1},
        {"n": 12, "min_score": 0},
        {"keep_copies": True, "smoothing": 0.3},
        {"half_life": "30d"},
    ],
    ids=str,
)
def test_a_batch_equals_brute_force(settings, monkeypatch):
    monkeypatch.setattr(inverted, "TILE_SIZE", 96)
    newsroom = Newsroom(seed=1)
    records = [
        newsroom.write(f"a{n}", published=f"2024-{n % 12 + 1:02}-01") for n in range(400)
    ] + sample()
    records.append(article("long", words("subject1x", 900)))
    lists = related(records, **settings)
    assert [each["id"] for each in lists] == [record["id"] for record in records]
    reference.check(lists, records, Settings(**settings), lambda _, all: Background.learn(all))


def test_the_order_of_the_articles_changes_no_digit():
    newsroom = Newsroom(seed=2)
    records = [newsroom.write(f"a{n}") for n in range(2500)]
    assert related(records) == related(records[::-1])[::-1]


def test_the_background_counts_articles_and_survives_storage():
    lemmas = lemmas_of([article("a", "cat cat dog"), article("b", "cat fish")])
    background = Background.from_bytes(Background.learn(lemmas).to_bytes())
    assert background.shares().tolist() == [0.125, 0.5, 0.25, 0.25]


@pytest.mark.parametrize(("count", "expected"), [(19, 0), (20, 1)])
def test_boilerplate_takes_twenty_articles(count, expected):
    briefs = [article(n, f"{words(f'own{n}x')}\n{words('footer')}") for n in range(count)]
    assert len(Background.learn(lemmas_of(briefs * 3)).boilerplate) == expected


def epsilon_distance(a: Counter, b: Counter):
    epsilon = 1 / (10 * max(a.total(), b.total()))

    def probability(word, counts, other):
        beta = 1 - epsilon * len(set(other) - set(counts))
        return beta * counts[word] / counts.total() if word in counts else epsilon

    pairs = [(probability(word, a, b), probability(word, b, a)) for word in a | b]
    return sum((p - q) * math.log(p / q) for p, q in pairs)


def test_epsilon_equals_its_formula():
    records = [story for story in sample() if story["lang"] == "ca"]
    counts = [reference.weights(x, title_weight=1, half_at=np.inf) for x in lemmas_of(records)]
    by_id = {record["id"]: each for record, each in zip(records, counts, strict=True)}
    for each in related(records, measure="epsilon", min_score=0):
        own = by_id[each["id"]]
        others = {id: x for id, x in by_id.items() if id != each["id"] and own & x}
        best = sorted((epsilon_distance(own, x), id) for id, x in others.items())[:5]
        assert [(x["distance"], x["score"], x["id"]) for x in each["related"]] == [
            (pytest.approx(j, abs=1e-6), pytest.approx(1 / (1 + j), abs=1e-6), id) for j, id in best
        ]


def test_epsilon_leaves_out_copies_too():
    copies = [article(f"wire{n:02}", words("flood")) for n in range(40)]
    lists = related(
        [*copies, article("a", words("flood", start=20)), article("b", "of")], measure="epsilon"
    )
    assert [[x["id"] for x in each["related"]] for each in lists[-3:]] == [["a"], ["wire00"], []]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": 0}, "n can't be 0"),
        ({"n": 101}, "<= 100"),
        ({"min_score": "high"}, "min_score can't be 'high'"),
        ({"min_score": float("nan")}, "min_score can't be nan"),
        ({"lang": "Catalan"}, "a code such as"),
        ({"top": 3}, "unknown setting 'top'"),
        ({"measure": "cosine"}, "kl, epsilon"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InvalidSetting, match=message):
        related([], **settings)


def test_a_bad_record_is_named():
    with pytest.raises(InvalidArticle, match="article 2: missing field 'text'"):
        related([article("a", "cat"), {"id": "b", "title": ""}])
