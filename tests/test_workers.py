"""Workers as real processes, and the order of their writes."""

import signal

import pytest

import lupanews
import reference
from lupanews.flow import planner
from lupanews.flow.worker import Worker
from lupanews.progress import silent
from lupanews.store import lists
from lupanews.store.inbox import MAX_TRIES
from lupanews.store.lists import Deposed, Turn
from news import Newsroom, ids, on, until, words


def archive(count, seed=5):
    newsroom = Newsroom(seed, subjects=40)
    return [newsroom.write(f"a{n:04}") for n in range(count)]


def renewals(client):
    return client.store.log.state().renewals["en"]


@pytest.mark.parametrize("workers", [1, 4])
def test_shuffled_articles_on_any_number_of_workers_give_the_same_lists(client, lupa, workers):
    records = archive(700)
    for _ in range(workers):
        lupa.worker()
    shuffled = Newsroom(workers).random.sample(records, len(records))
    client.import_articles(shuffled[:640])
    for record in shuffled[640:]:
        client.put(record, wait=False)
    client.wait()
    assert client.status()["workers"] == workers
    reference.check_store(client, records)
    client.rebuild()
    assert list(client.lists()) == lupanews.related(records)


def test_a_killed_worker_loses_nothing(client, lupa):
    records, store = archive(1500), client.store
    client.import_articles(records, wait=False)
    worker = lupa.worker()
    until(lambda: store.redis.xpending(store.keys.inbox, "workers")["pending"])
    worker.kill()
    client.wait()
    assert list(client.lists()) == lupanews.related(records)
    assert client.rejects() == []


def test_a_stopped_worker_hands_over_at_once(client, lupa):
    worker = lupa.worker()
    worker.send_signal(signal.SIGTERM)
    assert worker.wait() == 0
    assert client.status()["workers"] == 0
    assert client.store.workers.beat("next") == 2


def test_a_worker_outlives_a_lost_connection_and_a_flushed_script_cache(client, lupa):
    worker = lupa.worker()
    client.put(on("flood", "a"))
    client.store.redis.script_flush()
    client.store.redis.client_kill_filter(_type="normal", skipme=True)
    client.put(on("flood", "b"))
    assert (ids(client.related("a")["related"]), worker.poll()) == (["b"], None)


def test_an_entry_that_kills_workers_goes_to_the_rejects(client):
    client.import_articles([on("flood", id) for id in "abc"], wait=False)
    client.store.inbox.take("dead", 3)
    tries = [client.store.inbox.reclaim("unlucky", 256) for _ in range(MAX_TRIES - 1)]
    assert [b"".join(x.fields[b"id"] for x in each) for each in tries] == [b"abc"] * 2 + [b"a"] * 7
    client.wait()
    assert [reject.id for reject in client.rejects()] == ["a"]
    assert ids(client.lists()) == ["b", "c"]


def test_a_fault_of_the_machine_rejects_nothing(client):
    client.store.log.rebuild({"pipelines": {"en": "xx_not_installed_here"}})
    client.put(on("flood", "a"), wait=False)
    for _ in range(MAX_TRIES + 1):
        with pytest.raises(lupanews.InvalidSetting):
            client.wait()
    client.configure({"pipelines": {}})
    assert (ids(client.lists()), client.rejects()) == (["a"], [])


def test_only_the_ranker_writes_and_only_in_order(client):
    client.import_articles([on("flood", id) for id in "ab"])
    store = client.store
    rows, ranked = store.lists.rows("ab"), store.log.state().ranked
    old_term = store.workers.beat("old")
    assert store.workers.beat("new") == 0
    store.redis.delete(store.keys.lease)
    term = store.workers.beat("new")
    for turn in (Turn(old_term, ranked), Turn(term, ranked - 1), Turn(term, ranked + 1)):
        with pytest.raises(Deposed):
            store.lists.publish(turn, "en", {"a": rows["b"]}, silent)
        with pytest.raises(Deposed):
            store.lists.advance(turn, ranked + 5)
    assert (store.lists.rows("ab"), store.log.state().ranked) == (rows, ranked)


def test_a_large_backlog_is_compared_once_and_renewed_after_a_quarter(client):
    records = [{**record, "lang": "en"} for record in archive(1340)]
    client.import_articles(records[:1000])
    assert renewals(client) == 1
    client.import_articles(records[1000:1300])
    assert renewals(client) == 1
    client.import_articles(records[1300:])
    assert renewals(client) == 2


def test_lists_wait_for_a_backlog_only_so_long(client, monkeypatch):
    client.import_articles(archive(1000), wait=False)
    worker = Worker(client.store)
    with worker.duty.kept():
        worker.step()
        assert list(client.lists()) == []
        monkeypatch.setattr(planner, "LONGEST_DELAY", 0)
        worker.step()
    assert (len(list(client.lists())), client.status()["backlog"]) == (512, 488)


def test_a_reader_that_falls_behind_the_log_loads_afresh(client, monkeypatch):
    client.import_articles([on(f"other{n}x", n) for n in range(40)])
    monkeypatch.setattr(planner, "SMALL_STORE", 0)
    monkeypatch.setattr(lists, "_KEPT_LOG", 1)
    draft = {"text": words("flood", 20)}
    assert client.similar(draft)["related"] == []
    for id in "abcd":
        client.put(on("flood", id))
    assert client.store.redis.xlen(client.store.keys.log) == 2
    assert ids(client.similar(draft)["related"]) == list("abcd")


def test_a_worker_interrupted_at_its_first_heartbeat_gives_the_lease_back(client, monkeypatch):
    duty, store = Worker(client.store).duty, client.store
    beat = duty.beat

    def interrupted():
        beat()
        assert store.workers.alive() == [duty.name]
        raise KeyboardInterrupt

    monkeypatch.setattr(duty, "beat", interrupted)
    with pytest.raises(KeyboardInterrupt), duty.kept():
        pass
    assert store.workers.alive() == []
    assert store.workers.beat("next")
