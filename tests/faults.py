"""The fault suite: real workers and a real Redis fail while articles change.

    python tests/faults.py RUNS [FIRST_SEED]

Each run has a private server, and every fault in a seeded order at seeded steps. It then checks
the promises. A seed repeats the changes and the faults, but not the processes' timing.
"""

import os
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress

import redis

import reference
from changes import Changes
from crew import LOST_REPLY, Crew
from lupanews import Client
from lupanews.article import parse_article
from lupanews.flow import duty, planner, worker
from lupanews.flow.intake import Intake
from lupanews.index import inverted
from lupanews.store import workers
from news import ids, until

FAULTS = [
    "kill",
    "kill_in_a_split",
    "kill_in_a_rebuild",
    "pause_past_the_lease",
    "kill_redis",
    "drop_connections",
    "lose_a_reply",
    "flush_scripts",
    "fill_memory",
    "deliver_again",
]
_CHANGES = Counter(insert=8, edit=8, remove=3, send_removed=1, send_bad=1, rule=1, touch_ruled=1)


class Run(Changes):
    """Odd seeds are clustered, with a budget that keeps the lists exact."""

    def __init__(self, client, seed, counts):
        super().__init__(client, seed)
        self.counts, self.redis, self.crew = counts, client.store.redis, Crew(client.url)
        self.size, self.is_clustered = 1 + seed // 2 % 2, bool(seed % 2)
        self.bad, self.delivered, self.listed = set(), {}, set()
        if self.is_clustered:
            client.configure({"clustered": True, "leaf_capacity": 8, "budget": 9999}, wait=False)

    def go(self):
        for _ in range(100):
            self.insert()
        self.staff()
        self.check()
        faults = [x for x in FAULTS if self.is_clustered or x != "kill_in_a_split"]
        for number, fault in enumerate(self.random.sample(faults, len(faults)), 1):
            getattr(self, fault)()
            self.counts[fault] += 1
            self.staff()
            self.change(5)
            assert self.listed <= set(ids(self.client.lists())), "a reader found no list"
            if number % 3 == 0:
                self.check()
        self.clear_rules()
        self.settle()  # As `lupa rebuild` does, or the background would miss what is queued.
        self.store.log.rebuild({})
        self.check()
        pairs = zip(self.client.lists(), self.batch_lists(), strict=True)
        wrong = [(stored, made) for stored, made in pairs if stored != made]
        self.counts["lists wrong"] += len(wrong)
        assert not wrong, wrong[0]

    def check(self):
        self.settle()
        stored = set(self.client.articles())
        lost = {parse_article(record) for record in self.current.values()} - stored
        unrejected = self.bad - {reject.entry for reject in self.client.rejects()}
        self.counts["articles lost"] += len(lost) + len(unrejected)
        assert not (lost or unrejected), (lost, unrejected)
        try:
            reference.check_store(self.client, self.current.values(), self.rules)
        except AssertionError:
            self.counts["lists wrong"] += 1
            raise
        self.counts["lists checked"] += len(self.current)
        self.listed = set(self.current)

    def settle(self):
        def is_settled():
            self.crew.check_alive()
            return not any(map(self.client.status().get, ["backlog", "unranked_batches"]))

        until(is_settled)

    def staff(self):
        while len(self.crew.pids) < self.size:
            self.crew.hire()

    def change(self, count):
        for name in self.random.choices(list(_CHANGES.elements()), k=count):
            getattr(self, name)()
            waiting = self.store.inbox.waiting(self.store.inbox.last_position())
            self.delivered |= {entry.id: entry for entry in waiting}

    def remove(self, id=None):
        super().remove(id)
        self.listed -= self.removed

    def send_bad(self):
        self.bad.add(self.redis.xadd(self.store.keys.inbox, {"id": "bad"}).decode())

    def trap(self, action, place=None, most_steps=30):
        """Change articles until a worker, at work, has had a signal. Return its process id."""
        place = place or self.random.choice(["intake", "ranking"])
        self.crew.set_trap(place, self.random.randint(place != "split", most_steps), action)
        if place == "rebuild":
            self.store.log.rebuild({})

        def provoked():
            self.change(2)
            time.sleep(0.05)
            return self.crew.victim()

        return until(provoked)

    def kill(self):
        self.trap(signal.SIGKILL)

    def kill_in_a_split(self):
        self.trap(signal.SIGKILL, "split", most_steps=1)

    def kill_in_a_rebuild(self):
        self.trap(signal.SIGKILL, "rebuild")

    def lose_a_reply(self):
        self.trap(LOST_REPLY)

    def pause_past_the_lease(self):
        paused = self.trap(signal.SIGSTOP)
        self.crew.hire()
        self.change(10)
        until(lambda: not any(f"-{paused}-" in name for name in self.store.workers.alive()))
        self.settle()
        self.change(5)
        os.kill(paused, signal.SIGCONT)
        self.change(5)
        self.settle()
        self.crew.dismiss()

    def kill_redis(self):
        paused, server = self.trap(signal.SIGSTOP), self.redis.info("server")["process_id"]
        self.change(3)
        os.kill(paused, signal.SIGCONT)
        os.kill(server, signal.SIGKILL)

        def is_back():
            with suppress(redis.RedisError):
                return self.redis.info("server")["process_id"] != server and self.redis.ping()

        until(is_back)

    def drop_connections(self):
        paused = self.trap(signal.SIGSTOP)
        self.redis.client_kill_filter(_type="normal")
        os.kill(paused, signal.SIGCONT)

    def flush_scripts(self):
        paused = self.trap(signal.SIGSTOP)
        self.redis.script_flush()
        os.kill(paused, signal.SIGCONT)

    def fill_memory(self):
        """A full server refuses articles, but a removal goes through and its lists fill again."""
        paused = self.trap(signal.SIGSTOP)
        self.change(5)
        limit = self.redis.info("memory")["used_memory"]
        self.redis.setrange("ballast", 2**21, "x")
        self.redis.config_set("maxmemory", limit)
        os.kill(paused, signal.SIGCONT)
        with suppress(redis.OutOfMemoryError):
            self.insert()
            raise AssertionError("the server was not full")
        self.remove()
        head = self.store.log.state().head
        until(lambda: self.store.log.state().ranked >= head, 20)
        self.redis.config_set("maxmemory", 0)
        self.redis.delete("ballast")

    def deliver_again(self):
        """Entries that are finished or still held by workers come once more, in any order."""
        self.change(10)
        intake, entries = Intake(self.store), list(self.delivered.values())
        for entry in self.random.sample(entries, min(20, len(entries))):
            intake.accept([entry])


def shorten():
    """Make a small store and a few seconds behave like a large store and minutes."""
    workers.LIFE = duty.LIFE = 0.6
    worker.BACK_OFF = 0.05
    inverted.TILE_SIZE, planner.SMALL_STORE, planner.RENEWAL_SHARE = 64, 0, 0.6


def warm_up():
    """Load the libraries and the kernels, which the workers then inherit."""
    with tempfile.TemporaryDirectory() as folder, Client(data=folder) as client:
        changes = Changes(client, 0)
        for clustered, inserts in [(False, 100), (False, 2), (True, 2), (True, 2)]:
            client.configure({"clustered": clustered})
            for _ in range(inserts):
                changes.insert()
            client.wait()


def main(runs, first=0):
    counts = Counter({"runs": runs, "failed runs": 0, "articles lost": 0, "lists wrong": 0})
    shorten()
    warm_up()
    for seed in range(first, first + runs):
        with tempfile.TemporaryDirectory() as folder, Client(data=folder) as client:
            run = Run(client, seed, counts)
            try:
                run.go()
            except Exception:
                counts["failed runs"] += 1
                print(f"Seed {seed}: {traceback.format_exc()}", file=sys.stderr)
            finally:
                run.crew.dismiss()
    counts["faults"] = sum(counts[fault] for fault in FAULTS)
    for name, count in counts.items():
        print(f"{name.replace('_', ' ')}: {count}")
    return bool(counts["failed runs"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
