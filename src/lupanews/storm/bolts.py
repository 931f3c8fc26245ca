"""The bolts: each decodes a tuple, calls one stage of `flow`, and emits what that returns."""

import threading
import time
from contextlib import ExitStack, suppress
from typing import Any

from streamparse import Bolt

from lupanews.flow.feeder import Baton, Parcel
from lupanews.flow.job import Job, Part
from lupanews.progress import silent
from lupanews.store import Store
from lupanews.store.lists import Deposed
from lupanews.storm.component import Shell, decoded, encoded

_SIGN_OF_LIFE = 2.0


class StageBolt(Shell, Bolt):  # type: ignore[misc]
    auto_ack = auto_fail = False

    def initialize(self, config: dict[str, Any], context: dict[str, Any]) -> None:
        super().initialize(config, context)
        threading.Thread(target=self._show_life, daemon=True).start()
        with self.surviving():
            self.ensure_started()

    def process(self, tup: Any) -> None:
        self.settle([tup], *tup.values)

    def settle(self, tuples: list[Any], *values: Any) -> None:
        """Run the stage, and acknowledge or fail the tuples that it worked on."""
        answer = self.fail
        with self.surviving():
            self.ensure_started()
            # The dispatcher finds out about another ranker by itself, and drops its jobs.
            with suppress(Deposed):
                self.step(*values)
            answer = self.ack
        for tup in tuples:
            answer(tup)

    def step(self, *values: Any) -> None:
        raise NotImplementedError

    def _show_life(self) -> None:
        """Storm ends a bolt that is silent for long, as one is while it loads a large index."""
        while True:
            time.sleep(_SIGN_OF_LIFE)
            self.send_message({"command": "sync"})


class _IntakeBolt(StageBolt):
    def start(self, store: Store, held: ExitStack) -> None:
        from lupanews.flow.intake import Intake

        self._inbox, self._intake = store.inbox, Intake(store)


class LemmatiseBolt(_IntakeBolt):
    outputs = ("parcel", "lemmas")

    def step(self, parcel: str) -> None:
        entries = self._inbox.read(decoded(parcel, Parcel).entries)
        self.emit([parcel, encoded(self._intake.lemmatise(entries))])


class DistributionBolt(_IntakeBolt):
    """Stores and logs the articles with their lemmas, from which any process derives weights."""

    outputs = ("baton",)

    def step(self, sent: str, lemmas: str) -> None:
        from lupanews.flow.intake import Lemmatised

        parcel = decoded(sent, Parcel)
        self._intake.accept(self._inbox.read(parcel.entries), decoded(lemmas, Lemmatised))
        if parcel.baton:
            self._intake.apply_due()
            self.emit([encoded(parcel.baton)])


class DispatchBolt(StageBolt):
    outputs = ("baton", "job")

    def start(self, store: Store, held: ExitStack) -> None:
        from lupanews.flow.dispatcher import Dispatcher

        self._dispatcher = Dispatcher(store, clustered=bool(self.tasks_of("descend")))
        held.enter_context(self._dispatcher.duty.kept())

    def step(self, sent: str) -> None:
        baton = decoded(sent, Baton)
        if job := self._dispatcher.next(baton):
            self.emit([baton.name, encoded(job)])


class DescendBolt(StageBolt):
    outputs = ("baton", "job")

    def start(self, store: Store, held: ExitStack) -> None:
        from lupanews.flow.descent import Descent

        self._descent = Descent(store)

    def step(self, baton: str, job: str) -> None:
        self.emit([baton, encoded(self._descent.step(decoded(job, Job)))])


class CompareBolt(StageBolt):
    """Gets every job. Its place among the compare tasks says which articles it holds."""

    outputs = ("baton", "job", "part")

    def start(self, store: Store, held: ExitStack) -> None:
        from lupanews.flow.replica import Replica
        from lupanews.flow.shard import Shard, share

        tasks = self.tasks_of("compare")
        self._shard = Shard(store, Replica(store, share(tasks.index(self.task_id), len(tasks))))

    def step(self, baton: str, job: str) -> None:
        self.emit([baton, job, encoded(self._shard.compare(decoded(job, Job)))])


class RankBolt(StageBolt):
    """Holds each job's tuples until every shard has answered."""

    def initialize(self, config: dict[str, Any], context: dict[str, Any]) -> None:
        self._waiting: dict[str, dict[int, Any]] = {}
        super().initialize(config, context)

    def start(self, store: Store, held: ExitStack) -> None:
        from lupanews.flow.mender import Mender
        from lupanews.flow.replica import Replica

        self._mender = Mender(store, Replica(store))

    def process(self, tup: Any) -> None:
        baton, job, _ = tup.values
        answers = self._waiting.setdefault(baton, {})
        answers[tup.task] = tup
        if len(answers) == len(self.tasks_of("compare")):
            self.settle(list(answers.values()), job, [each.values[2] for each in answers.values()])
            # Each shard answers in order, so what an earlier baton still lacks will never come.
            for name in list(self._waiting):
                if self._waiting.pop(name) is answers:
                    break

    def step(self, job: str, parts: list[str]) -> None:
        self._mender.rank(decoded(job, Job), [decoded(part, Part) for part in parts], silent)
