"""The stages as Storm runs them, with tuples that are lost, late and repeated at will."""

import random
from collections import deque

import pytest

import reference
from lupanews.flow import dispatcher, feeder, planner
from lupanews.flow.dispatcher import Dispatcher
from lupanews.flow.feeder import MAX_PENDING, Feeder
from lupanews.flow.intake import Intake
from lupanews.flow.mender import Mender
from lupanews.flow.replica import Replica
from lupanews.flow.shard import Shard, share
from lupanews.progress import silent
from lupanews.store.lists import Deposed
from news import Newsroom, ids, on


class Relay:
    """Each parcel is a generator that yields between stages, so that parcels interleave."""

    def __init__(self, store, shards):
        self.store = store
        self.feeder, self.intake = Feeder(store), Intake(store)
        self.dispatcher = Dispatcher(store, clustered=False)
        self.replicas = [Replica(store, share(n, shards)) for n in range(shards)]
        self.shards = [Shard(store, replica) for replica in self.replicas]
        self.mender = Mender(store, Replica(store))
        self.jobs = deque()
        self.moving = {}

    def feed(self):
        self.feeder.duty.beat()
        self.dispatcher.duty.beat()
        if parcel := self.feeder.next():
            self.moving[parcel.name] = self._journey(parcel)
        return parcel

    def move(self, name):
        try:
            next(self.moving[name])
        except (StopIteration, Deposed):
            del self.moving[name]
            self.feeder.done(name)

    def drain(self):
        while self.store.inbox.backlog() or self.store.status()["unranked_batches"] or self.moving:
            self.feed()
            for name in list(self.moving):
                self.move(name)

    def _journey(self, parcel):
        ahead = self.intake.lemmatise(self.store.inbox.read(parcel.entries))
        yield
        self.intake.accept(self.store.inbox.read(parcel.entries), ahead)
        yield
        if not (parcel.baton and (job := self.dispatcher.next(parcel.baton))):
            return
        self.jobs.append(parcel.name)
        parts = []
        for shard in self.shards:
            yield
            parts.append(shard.compare(job))
        yield
        # Storm keeps the order between two tasks, so a job is never ranked after a later one.
        if parcel.name in self.jobs:
            while self.jobs.popleft() != parcel.name:
                pass
            self.mender.rank(job, parts, silent)
        yield


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(feeder, "BATCH", 5)
    monkeypatch.setattr(feeder, "_IDLE", 0.001)
    monkeypatch.setattr(feeder, "_EMPTY_BATONS", 0)
    monkeypatch.setattr(dispatcher, "LARGEST_PIECE", 16)
    monkeypatch.setattr(planner, "SMALL_STORE", 0)
    monkeypatch.setattr(planner, "RENEWAL_SHARE", 0.7)


@pytest.mark.parametrize("seed", range(4))
def test_lists_stay_exact_whatever_happens_to_tuples(client, seed):
    newsroom, current, chance = Newsroom(seed, subjects=6), {}, random.Random(seed)
    relay, rules = Relay(client.store, shards=1 + seed), {}
    client.configure({"half_life": "1y" if seed == 2 else None}, wait=False)

    def send(ids):
        current.update(
            records := {
                id: newsroom.write(id, published=f"{chance.randrange(2020, 2024)}-01-01")
                for id in ids
            }
        )
        client.import_articles(records.values(), mode="force", wait=False)

    send(f"a{n}" for n in range(150))
    relay.drain()
    for _ in range(4):
        for _ in range(150):
            event = chance.random()
            if event < 0.08:
                send(f"a{chance.randrange(200)}" for _ in range(chance.randrange(1, 4)))
            elif event < 0.11:
                client.remove(id := chance.choice(sorted(current)), wait=False)
                del current[id]
            elif event < 0.13:
                target, kind = chance.choice(sorted(current)), chance.choice(["pin", "block"])
                owner = chance.choice(["", *sorted(current)[:10]])
                if target not in rules.setdefault(owner, {}):
                    client.store.rules.set(owner, target, kind)
                    rules[owner][target] = kind
            elif event < 0.35 or not relay.moving:
                relay.feed()
            elif event < 0.96:
                relay.move(chance.choice(sorted(relay.moving)))
            else:
                # The tuple times out. It may be lost, or only slow.
                relay.feeder.failed(name := chance.choice(sorted(relay.moving)))
                if chance.random() < 0.5:
                    del relay.moving[name]
        relay.drain()
        reference.check_store(client, current.values(), rules)
    assert client.rejects() == []


def test_each_shard_holds_its_share(client):
    client.import_articles([on(f"subject{n}x", n) for n in range(400)], wait=False)
    relay = Relay(client.store, shards=4)
    relay.drain()
    held = [set(replica.maker("en").collection.ids) for replica in relay.replicas]
    assert sorted(id for ids in held for id in ids) == sorted(map(str, range(400)))
    assert all(70 < len(ids) < 130 for ids in held)


def test_pending_parcels_are_bounded_and_their_entries_stay_until_acknowledged(client):
    client.import_articles([on("flood", n) for n in range(100)], wait=False)
    relay = Relay(client.store, shards=1)
    parcels = list(filter(None, [relay.feed() for _ in range(30)]))
    assert len(parcels) == MAX_PENDING
    assert sum(parcel.baton is not None for parcel in parcels) == 1
    relay.move(parcels[1].name)
    relay.move(parcels[1].name)
    assert (client.status()["articles"], client.status()["backlog"]) == (5, 100)
    relay.move(parcels[1].name)
    assert client.status()["backlog"] == 95


def test_a_stage_that_fails_on_everything_rejects_nothing(client):
    client.import_articles([on("flood", id) for id in "abc"], wait=False)
    relay = Relay(client.store, shards=1)
    for _ in range(100):
        if parcel := relay.feed():
            del relay.moving[parcel.name]
            relay.feeder.failed(parcel.name)
    relay.drain()
    assert (ids(client.lists()), client.rejects()) == (list("abc"), [])


def test_a_job_that_always_times_out_is_cut_smaller(client, monkeypatch):
    client.import_articles([on(f"subject{n}x", n) for n in range(40)], wait=False)
    relay, sizes = Relay(client.store, shards=1), []
    monkeypatch.setattr(
        relay.shards[0],
        "compare",
        lambda job: sizes.append(len(job.ids)) or Shard.compare(relay.shards[0], job),
    )
    for _ in range(200):
        if len(list(client.lists())) == 40:
            break
        sizes[:] = [0]
        if parcel := relay.feed():
            for _ in relay.moving.pop(parcel.name):
                pass
            (relay.feeder.failed if sizes[-1] > 5 else relay.feeder.done)(parcel.name)
    assert len(list(client.lists())) == 40


def test_an_article_that_keeps_failing_is_rejected_without_its_batch(client):
    client.import_articles([on("flood", id) for id in "abcdefgh"], wait=False)
    relay = Relay(client.store, shards=2)
    while client.store.inbox.backlog():
        if not (parcel := relay.feed()):
            continue
        if "c" in [entry.article_id for entry in client.store.inbox.read(parcel.entries)]:
            del relay.moving[parcel.name]
            relay.feeder.failed(parcel.name)
        while parcel.name in relay.moving:
            relay.move(parcel.name)
    relay.drain()
    assert [reject.id for reject in client.rejects()] == ["c"]
    assert ids(client.lists()) == list("abdefgh")
