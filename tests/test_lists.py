"""One suite for the batch and the store, on planted data with obvious answers."""

import pytest

from news import article, ids, on, sample, words

FILLER = [on(f"other{n}x", f"other{n}") for n in range(10)]


def test_the_sample_lists_its_own_groups_first(lists_of):
    for id, entries in lists_of(sample()).items():
        assert entries, id
        assert entries[0]["id"].rpartition("-")[0] == id.rpartition("-")[0]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_archives_give_short_lists(lists_of, count):
    lists = lists_of([on("flood", n) for n in range(count)], n=10)
    assert [len(entries) for entries in lists.values()] == [count - 1] * count


def test_two_related_articles_and_one_other(lists_of):
    lists = lists_of([story for story in sample() if story["lang"] == "en"][2:5])
    first, second, other = lists if len(lists[next(iter(lists))]) else reversed(lists)
    assert (ids(lists[first]), ids(lists[second]), lists[other]) == ([second], [first], [])


def test_an_entry_is_ready_to_render(lists_of):
    fields = {"url": "https://example.org/b", "image": "b.png", "section": "World"}
    b = on("flood", "b", title='"Río" <b>\\', published="2025-03-01T12:00:00+02:00", **fields)
    [entry] = lists_of([on("flood", "a"), b])["a"]
    assert 0.1 < entry.pop("score") < 1
    assert entry.pop("distance") > 0
    assert entry == {"id": "b", "title": b["title"], "published": "2025-03-01T10:00:00Z", **fields}


@pytest.mark.parametrize(("name", "lang"), [("WHO", "en"), ("US", "en"), ("Podemos", "es")])
def test_a_name_that_looks_like_a_stop_word_links_stories(lists_of, name, lang):
    stories = [article(x, f"{name} {words(x, 6)}", title=name, lang=lang) for x in ("aa", "bb")]
    [entry] = lists_of(stories + [{**x, "lang": lang} for x in FILLER], explain=True)["aa"]
    assert entry["words"] == {name: pytest.approx(entry["score"], abs=2e-6)}


def test_the_words_parts_add_up_to_the_score(lists_of):
    for entries in lists_of(sample()[:8], explain=True).values():
        for entry in entries:
            parts = list(entry["words"].values())
            assert parts == sorted(parts, reverse=True)
            assert sum(parts) == pytest.approx(entry["score"], abs=1e-4)


def test_shared_markup_relates_nothing(lists_of):
    code = words("code", 60)
    markup = f'<script>{code}</script><style>{code}</style><!-- {code} -->[caption id="x"]'
    lists = lists_of([article(x, markup + words(x, 10)) for x in ("aa", "bb")], min_score=0)
    assert lists == {"aa": [], "bb": []}


@pytest.mark.parametrize("template", ["{}\n\n{}", "<p>{}</p><p>{}</p>", "{1}\n{0}"])
def test_a_footer_changes_no_list(lists_of, template):
    briefs = [on(f"subject{n // 4}x", f"brief{n}") for n in range(40)]
    with_footer = [{**x, "text": template.format(x["text"], words("footer", 60))} for x in briefs]
    lists = lists_of(briefs)
    assert all(len(entries) == 3 for entries in lists.values())
    assert lists_of(with_footer) == lists


def test_many_copies_of_a_story_are_not_boilerplate(lists_of):
    copies = [article(f"wire{n:02}", f"{words('flood')}\nBy desk{n}") for n in range(30)]
    assert len(lists_of([*copies, on("flood", "a", 20), *FILLER])["a"]) == 1


def test_a_live_blog_stays_out_of_most_lists(lists_of):
    stories = [on(f"subject{n // 2}x", f"story{n}") for n in range(50)]
    posts = [f"{story['text']} {words(f'chat{n}x', 160)}" for n, story in enumerate(stories)]
    lists = lists_of([*stories, article("live", "\n".join(posts))])
    assert sum("live" in ids(entries) for entries in lists.values()) <= 5


def test_stop_words_and_captions_relate_to_nothing(lists_of):
    texts = [
        "The and of it. It is so.",
        "And so it is. The of.",
        "Photo: Wire",
        "Photo: Archive",
        "Photo",
    ]
    scraps = [article(f"scrap{n}", text) for n, text in enumerate(texts)]
    lists = lists_of([*scraps, article("show", f"photo {words('show', 8)}", "Photo"), *FILLER])
    assert not any(lists.values())
    assert len(lists) == 16


def test_chinese_finds_the_right_pair(lists_of):
    texts = {
        "quake1": "山区今天凌晨发生六级地震，多处房屋倒塌，救援队伍已经赶往灾区搜救被困群众。",
        "quake2": "地震造成山区房屋倒塌，救援队伍连夜在灾区搜救，余震仍在持续。",
        "football": "主队昨晚在足球联赛中以三比一战胜对手，前锋打进两球，球迷十分兴奋。",
    }
    lists = lists_of([article(id, text, lang=None) for id, text in texts.items()])
    assert {id: ids(x) for id, x in lists.items()} == {
        "quake1": ["quake2"],
        "quake2": ["quake1"],
        "football": [],
    }


def test_a_story_is_listed_only_with_its_own_language(lists_of):
    texts = {
        "ca1": "El port de Valldemar tanca pel temporal i els pescadors es queden a terra.",
        "ca2": "Els pescadors de Valldemar demanen ajudes pels danys del temporal al port.",
        "es1": "El puerto de Valldemar cierra por el temporal y los pescadores no salen.",
        "es2": "Los pescadores de Valldemar piden ayudas por los daños del temporal en el puerto.",
    }
    lists = lists_of([article(id, text, lang=None) for id, text in texts.items()], min_score=0)
    assert {id: ids(x) for id, x in lists.items()} == {
        "ca1": ["ca2"],
        "ca2": ["ca1"],
        "es1": ["es2"],
        "es2": ["es1"],
    }


def test_copies_are_left_out_unless_kept(lists_of):
    wires = [article(x, f"{words('flood', 80)}\nReporting by {x}") for x in ("wire1", "wire2")]
    articles = [*wires, on("flood", "third", 25), *FILLER]
    lists = lists_of(articles)
    assert [ids(lists[x]) for x in ("wire1", "wire2", "third")] == [["third"], ["third"], ["wire1"]]
    kept = lists_of(articles, keep_copies=True)
    assert [ids(kept[x]) for x in ("wire1", "third")] == [["wire2", "third"], ["wire1", "wire2"]]


def test_hundreds_of_copies_do_not_crowd_out_the_rest(lists_of):
    copies = [article(f"wire{n:03}", words("flood")) for n in range(300)]
    lists = lists_of([*copies, on("flood", "a", 30), on("flood", "b", 14), *FILLER], min_score=0.01)
    assert ids(lists["wire299"]) == ["a", "b"]
    assert sorted(ids(lists["a"])) == ["b", "wire000"]


def test_background_pieces_get_past_the_updates_of_one_story(lists_of):
    updates = [on("flood", f"update{n}", 30) for n in range(6)]
    pieces = [on("flood", f"piece{n}", 12) for n in range(3)]
    lists = lists_of([*updates, *pieces, *FILLER])
    assert ids(lists["update0"]) == ["update1", "update2", "piece0", "piece1", "piece2"]


def test_updates_fill_the_places_that_nothing_else_can(lists_of):
    lists = lists_of([on("flood", f"update{n}", 30) for n in range(7)] + FILLER)
    assert ids(lists["update3"]) == ["update0", "update1", "update2", "update4", "update5"]


def test_ids_round_trip(lists_of):
    given = [
        7,
        "007",
        13811189083039875001,
        "https://example.org/a?b=1",
        "a:b",
        "a/b",
        "ñ 1",
        '"\\',
    ]
    lists = lists_of([on("flood", id) for id in given] + FILLER, n=20)
    for id in map(str, given):
        assert sorted([id, *ids(lists[id])]) == sorted(map(str, given))


def test_of_two_versions_the_newer_counts(lists_of):
    versions = [
        on("flood", 7, title="correction", updated="2025-01-02"),
        on("flood", 7, title="correction"),
        on("flood", "7", title="original", updated="2025-01-01"),
        on("flood", "b", title="first"),
        on("flood", "b", title="second"),
    ]
    lists = lists_of(versions + FILLER)
    assert [lists["b"][0]["title"], lists["7"][0]["title"]] == ["correction", "second"]


def test_embargoed_and_expired_articles_show_nowhere(lists_of):
    hidden = [
        on("flood", "early", published="2999-01-01"),
        on("flood", "late", expires="2001-01-01"),
    ]
    lists = lists_of([*hidden, on("flood", "a"), on("flood", "b", expires="2999-01-01")])
    assert {id: ids(entries) for id, entries in lists.items()} == {"a": ["b"], "b": ["a"]}
