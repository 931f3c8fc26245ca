"""Clustered mode: the tree in memory, and in a store on a real Redis."""

import json
from collections import Counter
from contextlib import suppress

import msgspec
import numpy as np
import pytest

import lupanews
import reference
from changes import SETTINGS
from lupanews.article import parse_article
from lupanews.flow import planner, recall, worker
from lupanews.flow.descent import Descent
from lupanews.flow.intake import Intake
from lupanews.flow.job import Job, Part
from lupanews.flow.mender import Mender
from lupanews.flow.replica import Replica
from lupanews.flow.shard import Shard, share
from lupanews.index.inverted import InvertedIndex
from lupanews.lists.maker import ListMaker
from lupanews.progress import silent
from lupanews.settings import Settings
from lupanews.store.lists import Deposed, Turn
from lupanews.store.trees import Trees
from lupanews.tree import tree as tree_module
from lupanews.tree.node import Fork, Leaf
from lupanews.tree.tree import Tree
from lupanews.words.analyser import Analyser
from news import Newsroom, article, ids, on, until, words
from test_exactness import SEEDS, Crash, Run

CLUSTERED = {"clustered": True, "leaf_capacity": 6, "budget": 40}
WHOLE = 10**6


def news(count, seed=0):
    newsroom = Newsroom(seed)
    return [{**newsroom.write(f"a{number}"), "lang": "en"} for number in range(count)]


def new_tree(records, **settings):
    """Return an empty tree over a collection of these articles."""
    articles, settings = [*map(parse_article, records)], Settings().changed(CLUSTERED | settings)
    analyses = Analyser(settings).analyse(articles)
    lemmas = {each.id: x.lemmas for each, x in zip(articles, analyses, strict=True)}
    return Tree(ListMaker.learn(lemmas, settings).collection, settings)


def grown(records, **settings):
    tree = new_tree(records, **settings)
    tree.update(ids(records))
    return tree


def stored_tree(client, lang="en"):
    return client.store.trees.load(lang)[1]


def members_below(nodes):
    """Return the ids under the root, having checked that every node is there exactly once."""
    found, seen, waiting = [], [], [0] if nodes else []
    while waiting:
        seen.append(number := waiting.pop())
        if isinstance(node := nodes[number], Fork):
            waiting += node.children
        else:
            assert node.ids or number == 0
            found += node.ids
    assert sorted(seen) == sorted(nodes)
    return found


@pytest.fixture
def frozen(monkeypatch):
    """As in a large store, most changes come under a frozen background."""
    monkeypatch.setattr(planner, "SMALL_STORE", 0)
    monkeypatch.setattr(planner, "RENEWAL_SHARE", 0.6)


def test_the_same_seed_gives_the_same_tree_and_another_gives_another():
    first, again, other = (grown(news(300), seed=seed).take_changes() for seed in (1, 1, 2))
    assert first == again != other
    assert sorted(members_below(first)) == sorted(ids(news(300)))


def test_a_restored_tree_goes_on_as_the_original_does():
    records = news(400)
    tree = new_tree(records)
    tree.update(ids(records[:300]))
    tree.collection.update(dict.fromkeys(ids(records[100:250])), {})
    tree.update(ids(records[100:250]))
    nodes = {number: node for number, node in tree.take_changes().items() if node}
    restored = Tree.restore(tree.collection, Settings().changed(CLUSTERED), nodes)
    for each in (tree, restored):
        each.update(ids(records[300:]))
    assert restored.take_changes() == tree.take_changes() != {}


def test_a_split_parts_two_subjects():
    tree = grown(
        [on(x, f"{x}{n}", 30) for n in range(4) for x in ("port", "vote")], leaf_capacity=8
    )
    subjects = sorted(sorted({id[:4] for id in leaf}) for leaf in tree.members.values())
    assert subjects == [["port"], ["vote"]]


@pytest.mark.parametrize("forgetting", [1.0, 0.5])
def test_a_centre_follows_the_news_by_its_forgetting_factor(forgetting):
    records = [article(id, id[:-1]) for id in ("port1", "port2", "port3", "vote1")]
    tree = new_tree(records, forgetting=forgetting)
    tree.update(ids(records[:3]))
    tree.update(["vote1"])
    shares = np.frombuffer(tree.take_changes()[0].centre[-8:], "<f4")
    assert shares == pytest.approx(np.array([3 * forgetting, 1]) / (3 * forgetting + 1))


@pytest.mark.parametrize("text", [words("port"), "the"], ids=["copies", "no lemmas"])
def test_identical_articles_share_a_leaf_that_is_seldom_tried_again(text, monkeypatch):
    tries, two_means = [], tree_module.two_means
    monkeypatch.setattr(tree_module, "two_means", lambda *x: tries.append(1) or two_means(*x))
    copies, others = [article(f"c{n}", text) for n in range(100)], news(100)
    tree = new_tree(copies + others)
    for id in ids(copies):
        tree.update([id])
    assert (len(tree.members), len(tries)) == (1, 5)  # At 6, 12, 24, 48 and 96 articles.
    tree.update(ids(others))
    assert len(tree.members) > 1


def test_a_search_keeps_to_its_budget_counting_centres():
    tree = grown(news(600), budget=60)
    for slot in range(0, 600, 7):
        before = tree.comparisons
        [leaves] = tree.search(tree.collection.queries([slot]))
        members = sum(len(tree.members[leaf]) for leaf in leaves)
        assert len(leaves) > 1
        assert tree.comparisons - before + members <= 60


def test_with_one_leaf_a_search_follows_one_path_from_the_root():
    tree = grown(news(300), leaves=1, budget=WHOLE)
    nodes, depths = tree.take_changes(), {0: 0}
    for number, node in nodes.items():
        if isinstance(node, Fork):
            depths |= dict.fromkeys(node.children, depths[number] + 1)
    for slot in range(300):
        before = tree.comparisons
        [[leaf]] = tree.search(tree.collection.queries([slot]))
        assert tree.comparisons - before == 1 + 2 * depths[leaf]


def test_with_one_leaf_a_list_comes_from_one_leaf(client):
    client.configure(CLUSTERED | {"leaves": 1, "leaf_capacity": 20})
    client.import_articles(news(200))
    leaves = {n: node for n, node in stored_tree(client).items() if isinstance(node, Leaf)}
    leaf_of = {id: number for number, leaf in leaves.items() for id in leaf.ids}
    assert {len({leaf_of[id] for id in ids(x["related"])}) for x in client.lists()} - {0} == {1}


def test_a_small_budget_finds_planted_neighbours_with_no_exact_index(client, frozen, monkeypatch):
    monkeypatch.delattr(InvertedIndex, "_current_tiles")
    client.configure(CLUSTERED | {"budget": 100, "leaf_capacity": 10})
    client.import_articles(on(f"s{s}x", f"{s}-{n}", 20) for s in range(40) for n in range(8))
    client.remove(*(gone := ids(client.related("3-7")["related"])[:2]))
    lists = {each["id"]: ids(each["related"]) for each in client.lists()}
    assert sum(map(len, lists.values())) >= 0.95 * 5 * len(lists)
    assert len(lists["3-7"]) == 5
    assert not set(gone) & {id for each in lists.values() for id in each}


def test_a_load_grows_the_tree_in_date_order_whatever_the_inbox_s(client):
    records = [x | {"published": f"{1700 + n}-01-01"} for n, x in enumerate(news(200))]
    client.configure(CLUSTERED)
    client.import_articles(reversed(records))
    assert stored_tree(client) == grown(records).take_changes()


class ClusteredRun(Run):
    """Also crashes on either side of a write to the tree, and checks the tree."""

    def crash_in_the_tree(self):
        save = Trees.save

        def failing_save(*args):
            if self.random.random() < 0.5:
                save(*args)
            raise Crash

        for _ in range(6):
            self.insert()
        with self.monkeypatch.context() as patch, suppress(Crash):
            patch.setattr(Trees, "save", failing_save)
            self.work()
        for lang in ("en", "es"):
            assert set(Counter(members_below(stored_tree(self.client, lang))).values()) <= {1}

    def restart(self):
        self.worker = worker.Worker(self.store)

    def check(self):
        with self.worker.duty.kept():
            while self.worker.step():
                pass
        for lang in ("en", "es"):
            visible = [id for id, record in self.current.items() if record["lang"] == lang]
            assert sorted(members_below(stored_tree(self.client, lang))) == sorted(visible)
        lists = list(self.client.lists())
        assert set(ids(lists)) == set(self.current)
        assert {id for each in lists for id in ids(each["related"])} <= set(self.current)


@pytest.mark.parametrize("budget", [40, WHOLE])
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_each_article_is_in_one_leaf_and_a_whole_budget_is_exact(
    client, frozen, seed, budget, monkeypatch
):
    monkeypatch.setattr(worker, "LARGEST_PIECE", 40)
    client.configure(CLUSTERED | SETTINGS[seed % len(SETTINGS)] | {"budget": budget})
    run = ClusteredRun(client, seed, monkeypatch)
    for _ in range(150):
        run.insert()
    odds = Counter(insert=6, edit=8, remove=8, work=6, store_all=3, replay=2, send_removed=1)
    odds.update(change_while_ranking=1, crash_while_ranking=1, crash_in_the_tree=2, restart=1)
    for _ in range(8):
        run.check()
        if budget == WHOLE:
            reference.check_store(client, run.current.values())
        for action in run.random.choices(list(odds.elements()), k=20):
            getattr(run, action)()


def test_a_tree_can_be_emptied_and_filled_again(client, monkeypatch):
    client.configure(CLUSTERED)
    client.import_articles(records := news(60))
    monkeypatch.setattr(planner, "_is_due", lambda changes, size: False)
    client.remove(*ids(records))
    assert [(n, leaf.ids) for n, leaf in stored_tree(client).items()] == [(0, [])]
    assert client.status()["recall"] is None
    client.import_articles(records, mode="force")
    assert sorted(members_below(stored_tree(client))) == sorted(ids(records))


def test_separate_stages_that_run_every_job_twice_give_the_worker_s_lists(client):
    def sent(value, kind):
        return msgspec.json.decode(msgspec.json.encode(value), type=kind)

    store = client.store
    client.configure(CLUSTERED)
    client.import_articles(news(300))
    expected = stored_tree(client), list(client.lists())
    store.redis.delete(*(store.keys.list_of + id for id in ids(expected[1])), store.keys.rows)
    store.log.rebuild({})
    shards = [Shard(store, Replica(store, share(number, 3))) for number in range(3)]
    term = store.workers.beat("dispatch", may_rank=True)
    for job in planner.Planner(store, Intake(store)).plan(store.log.state(), term, silent):
        for attempt in (msgspec.structs.replace(job, end=None), job):
            routed = sent(Descent(store).step(sent(attempt, Job)), Job)
            parts = [sent(shard.compare(routed), Part) for shard in shards]
            Mender(store, Replica(store)).rank(routed, parts, silent)
    assert (stored_tree(client), list(client.lists())) == expected


def test_only_the_ranker_that_knows_the_tree_can_write_it(client):
    store = client.store
    client.configure(CLUSTERED)
    client.import_articles(news(30))
    term, ranked = store.workers.beat("next", may_rank=True), store.log.state().ranked
    stamp, nodes = store.trees.load("en")
    for turn, known in [
        (Turn(term - 1, ranked), stamp),
        (Turn(term, ranked - 1), stamp),
        (Turn(term, ranked), b"old"),
    ]:
        with pytest.raises(Deposed):
            store.trees.save(turn, "en", known, {0: None})
    assert stored_tree(client) == nodes
    assert store.trees.save(Turn(term, ranked), "en", stamp, {0: None}) != stamp


def test_switching_back_gives_exact_lists_and_deletes_the_tree(client, prefix):
    def tree_keys():
        kinds = ("tree:*", "leaves:*", "recall")
        return [key for kind in kinds for key in client.store.redis.keys(f"{prefix}:{kind}")]

    records = sorted(news(200), key=lambda record: record["id"])
    client.configure(CLUSTERED)
    client.import_articles(records)
    assert list(client.lists()) != lupanews.related(records)
    assert len(tree_keys()) == 3
    client.configure({"clustered": False})
    assert list(client.lists()) == lupanews.related(records)
    assert (tree_keys(), client.status()["recall"]) == ([], None)


def test_status_has_the_recall_of_the_stored_lists(client):
    client.configure(CLUSTERED | {"budget": 15})
    client.import_articles(records := news(200))
    found = [
        id in ids(client.related(exact["id"])["related"])
        for exact in lupanews.related(records)
        for id in ids(exact["related"])
    ]
    assert 0 < client.status()["recall"] == round(sum(found) / len(found), 3) < 1
    client.configure({"budget": WHOLE})
    assert client.status()["recall"] == 1


def test_a_removed_article_leaves_the_sample(client, frozen, monkeypatch):
    monkeypatch.setattr(recall, "SAMPLE", 20)
    client.configure(CLUSTERED)
    client.import_articles(news(200))
    before = client.store.trees.measurement("en").sample
    missed = {id for id, (found, wanted) in before.items() if found < wanted}
    assert client.status()["recall"] < 1
    client.remove(*missed, wait=False)
    assert client.status()["recall"] == 1
    client.wait()
    after = client.store.trees.measurement("en").sample
    assert (len(after), set(before) - set(after)) == (20, missed)


@pytest.mark.parametrize("setting", [{"clustered": True}, {"leaves": 1}, {"budget": 9}])
def test_a_batch_refuses_the_tree_s_settings(setting):
    with pytest.raises(lupanews.InvalidSetting, match="always exact"):
        lupanews.related(news(3), **setting)


def test_a_worker_s_flags_change_the_store_and_no_flag_follows_it(lupa, client):
    def settings_after(*flags):
        process = lupa.start("worker", *flags)
        assert b"is ready" in process.stderr.readline()
        state = client.store.log.state()
        until(lambda: client.store.log.state().ranked >= state.head)
        process.terminate()
        process.wait()
        return state.settings.clustered, state.settings.leaves, state.revision - first

    client.import_articles(news(50))
    first = client.store.log.state().revision
    assert settings_after("--clustered", "--leaves", 1) == (True, 1, 1)
    assert 0 < json.loads(lupa("status").stdout)["recall"] <= 1
    assert settings_after() == settings_after("--clustered") == (True, 1, 1)
    assert settings_after("--exact") == (False, 1, 2)
