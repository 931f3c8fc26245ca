"""The spout and bolts of the topology that counts readers' events."""

from contextlib import ExitStack

from streamparse import Spout

from lupanews.signals.count import count
from lupanews.signals.feeder import EventFeeder
from lupanews.signals.ledger import Ledger
from lupanews.signals.prepare import Batch, prepare
from lupanews.store import Store
from lupanews.storm.bolts import StageBolt
from lupanews.storm.component import Shell, decoded, encoded


class EventSpout(Shell, Spout):  # type: ignore[misc]
    outputs = ("after", "last")

    def start(self, store: Store, held: ExitStack) -> None:
        self._feeder = EventFeeder(store)

    def next_tuple(self) -> None:
        with self.surviving():
            self.ensure_started()
            if stretch := self._feeder.next():
                self.emit(list(stretch), tup_id=stretch[1])

    def ack(self, last: str) -> None:
        with self.surviving():
            self.ensure_started()
            self._feeder.returned(last)

    fail = ack


class _SignalBolt(StageBolt):
    def start(self, store: Store, held: ExitStack) -> None:
        self._store = store


class PrepareBolt(_SignalBolt):
    outputs = ("batch",)

    def step(self, after: str, last: str) -> None:
        self.emit([encoded(prepare(Ledger(self._store), after, last))])


class CountBolt(_SignalBolt):
    def step(self, batch: str) -> None:
        count(Ledger(self._store), decoded(batch, Batch))
