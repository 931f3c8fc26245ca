"""What is learnt from the articles: rising words and stories, and sections."""

import csv
import json
import time
from datetime import UTC, datetime, timedelta

from lupanews.article import Article
from lupanews.signals.news.rising import Rise, stories
from lupanews.signals.news.sections import Sections
from lupanews.signals.news.trends import Trends
from news import article, ids, on, words
from readership import box, breaking_news, queue, view


def rising(trends):
    return {row["word"]: row["articles"] for row in trends.trending(20).words}


def test_a_new_subject_rises_as_one_story_and_its_words_go_with_its_articles(client):
    trends, now, news = Trends(client.store), datetime.now(UTC), breaking_news()
    assert trends.trending(5) == ([], [])
    client.import_articles(news[:-4])
    assert rising(trends) == {}
    embargoed = {"published": now + timedelta(days=1)}
    client.import_articles(news[-4:] + [on("secret", f"s{n}", **embargoed) for n in range(5)])
    assert rising(trends) == {"quake0": 4, "quake1": 4, "quake2": 3}
    [story] = trends.trending(5).stories
    assert (story["id"], story["title"], len(story["words"])) == ("quake-3", "Tremor3", 3)
    assert trends.trending(5, "es") == ([], [])

    client.import_articles([{**each, "url": "/moved"} for each in news[-8:]])
    assert trends.trending(20).words == Trends(client.store).trending(20).words
    client.put({**news[-1], "expires": datetime.now(UTC) + timedelta(seconds=1)})
    assert ids(trends.trending(5).stories) == ["quake-3"]
    time.sleep(1)
    assert rising(trends) == {"quake0": 3, "quake1": 3}
    assert ids(trends.trending(5).stories) == ["quake-2"]
    client.remove("quake-0", wait=False)
    assert trends.trending(5) == ([], [])


def test_a_small_newsroom_s_story_still_rises_a_day_later_and_is_spelt_as_written(client):
    now = datetime.now(UTC)
    news = [
        article(f"{day}-{n}", words(f"usual{n}x", 9), published=now - timedelta(days=day))
        for day in range(3, 30)
        for n in range(3)
    ]
    texts = ["Huracanes en los Estados Unidos", *["Los huracanes de Florida"] * 4]
    news += [
        article(n, f"{text} {words(f'own{n}x', 9)}", published=now - timedelta(hours=36))
        for n, text in enumerate([*texts, *["Los Estados Unidos y Florida"] * 3, *[""] * 12])
    ]
    client.import_articles({**each, "lang": "es"} for each in news)
    trends = Trends(client.store)
    assert rising(trends) == {"Florida": 7, "huracanes": 5, "Estados": 4, "Unidos": 4}
    assert len(trends.trending(5).stories) == 1


def test_a_rare_word_and_the_common_one_that_it_comes_with_are_one_story():
    def rise(lemma, articles):
        return Rise(lemma, 9, len(articles), 0.1, dict.fromkeys(articles, 1))

    found = stories([rise(1, "abc"), rise(2, "abcdefgh"), rise(3, "hxyz")])
    assert [[each.lemma for each in group] for _, group in found] == [[1, 2], [3]]


def test_a_section_is_suggested_from_the_articles_so_far_and_goes_with_them(client):
    def suggested(subject):
        draft = Article("-", "", words(subject, 6), lang="en")
        return [row["section"] for row in sections.suggest(draft)]

    sections = Sections(client.store)
    assert suggested("goal") == []
    kinds = {"goal": "Sport", "vote": "Politics", "plain": None}
    client.import_articles(on(x, f"{x}{n}", section=kinds[x]) for n in range(4) for x in kinds)
    assert (suggested("goal")[0], suggested("vote")[0]) == ("Sport", "Politics")
    assert suggested("plain") == []
    client.import_articles(on("leak", n, section="Exclusive") for n in range(3))
    assert suggested("leak")[0] == "Exclusive"
    client.remove(*range(3), wait=False)
    assert "Exclusive" not in suggested("leak")


def test_the_commands_show_a_past_moment_and_count_what_waits(client, lupa):
    client.import_articles(breaking_news(datetime(2008, 9, 15, 12, tzinfo=UTC)))
    client.put(article("odd", "text", "=1+1", section="News"))
    table = lupa("trending", "--at", "2008-09-15T12:00", "--format", "table").stdout
    assert all(text in table for text in ("Words", "quake0", "Stories", "Tremor3"))

    links = [box(type, None, "odd", "ann", position=2) for type in ("impression", "click")]
    queue(client, [view(None, "odd", "ann"), view(None, "odd", "bob"), *links])
    printed = lupa("trending", "--only", "most_read", "--period", "day", "--format", "csv").stdout
    assert list(csv.reader(printed.splitlines()))[1] == ["most_read", "odd", "2.0", "2", "'=1+1"]
    first = json.loads(lupa("signals", "clicks").stdout.splitlines()[0])
    assert first == {
        "part": "sections",
        "section": "News",
        "impressions": 1,
        "clicks": 1,
        "rate": 1,
    }
    lupa("signals", "config", "sample=3")
    assert json.loads(lupa("signals", "status").stdout)["one_in"] == 3
    assert "like 90s" in lupa("signals", "config", "lateness=soon", status=1).stderr


def test_the_commands_explain_an_empty_answer_and_refuse_a_bad_id(client, lupa):
    client.put(article("a", "text"))
    answer = lupa("trending")
    assert (answer.stdout, "--at" in answer.stderr, "No views" in answer.stderr) == ("", True, True)
    assert "'typo'" in lupa("trending", "--id", "typo", status=1).stderr
    assert "1 to 200" in lupa("signals", "forget", "", status=1).stderr
