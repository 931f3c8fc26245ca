"""Random inserts, edits, removals and replays on a real Redis, against brute force."""

import os
from collections import Counter
from contextlib import suppress

import pytest

import reference
from changes import Changes
from lupanews.flow import planner
from lupanews.flow.intake import Intake
from lupanews.flow.worker import Worker
from lupanews.index import inverted
from lupanews.store.lists import Lists

SEEDS = range(int(os.environ.get("TEST_SEEDS", "5")))


class Crash(Exception):
    pass


class Run(Changes):
    """Also does the workers' steps, in a seeded order."""

    def __init__(self, client, seed, monkeypatch):
        super().__init__(client, seed)
        self.monkeypatch, self.taken = monkeypatch, []
        self.worker, self.intake = Worker(self.store), Intake(self.store)

    def store_all(self):
        """Store the inbox's entries in any order, as workers side by side do."""
        entries = self.store.inbox.take("another", 1000)
        self.random.shuffle(entries)
        for entry in entries:
            self.intake.accept([entry])
            self.store.inbox.finish([entry.id])
        self.taken += entries

    def replay(self):
        self.intake.accept(self.random.sample(self.taken, min(5, len(self.taken))))

    def work(self):
        with self.worker.duty.kept():
            self.worker.step()

    def change_while_ranking(self):
        publish = Lists.publish

        def late_publish(*args):
            self.random.choice([self.edit, self.remove])()
            self.store_all()
            publish(*args)

        self.work_with(late_publish)

    def crash_while_ranking(self):
        publish = Lists.publish

        def half_publish(lists, turn, lang, rows, progress):
            half = {id: rows[id] for id in sorted(rows) if self.random.random() < 0.5}
            publish(lists, turn, lang, half, progress)
            raise Crash

        self.work_with(half_publish)

    def work_with(self, publish):
        with self.monkeypatch.context() as patch, suppress(Crash):
            patch.setattr(Lists, "publish", publish)
            self.work()

    def check(self):
        with self.worker.duty.kept():
            while self.worker.step():
                pass
        reference.check_store(self.client, self.current.values(), self.rules)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_list_equals_brute_force_after_any_changes(client, seed, monkeypatch):
    # As in a large store: several tiles, and most changes under a frozen background.
    monkeypatch.setattr(inverted, "TILE_SIZE", 64)
    monkeypatch.setattr(planner, "SMALL_STORE", 0)
    monkeypatch.setattr(planner, "RENEWAL_SHARE", 0.6)
    run = Run(client, seed, monkeypatch)
    for _ in range(150):
        run.insert()
    run.check()
    odds = Counter(insert=8, edit=8, remove=5, work=6, store_all=3, replay=2, send_removed=1)
    odds.update(change_while_ranking=1, crash_while_ranking=1, rule=3 * (seed % 2), touch_ruled=2)
    for _ in range(12):
        for action in run.random.choices(list(odds.elements()), k=20):
            getattr(run, action)()
        run.check()

    run.clear_rules()
    client.rebuild()
    assert list(client.lists()) == run.batch_lists()
