"""One language's distributions, by id and by slot."""

from collections.abc import Mapping

import numpy as np

from lupanews.column import Column
from lupanews.compiled import Floats, Ints
from lupanews.index.catalogue import Card, Catalogue
from lupanews.index.order import Order
from lupanews.measure.distributions import Distributions, Smoother
from lupanews.measure.frequencies import all_frequencies
from lupanews.measure.score import Queries


class Collection:
    """Each version of an article takes the next slot.

    A slot is never used again, so the collection is only as small as it can be when it is new.
    A store makes a new one whenever it renews its background.
    """

    def __init__(self, smoother: Smoother, decay: float) -> None:
        self.smoother = smoother
        self.decay = decay
        self.catalogue = Catalogue()
        self.ids: list[str] = []
        """The id in each slot, also where it has since been replaced or removed."""
        self.slots: dict[str, int] = {}
        """The slot of each present article."""
        self._columns = [
            Column(t) for t in (np.int64, np.int32, np.float32, np.float32, np.float64)
        ]
        self._columns[0].extend(np.zeros(1, np.int64))
        self._rough_own = Column(np.float32)

    @property
    def stored(self) -> Distributions:
        return Distributions(*(column.values for column in self._columns))

    @property
    def rough_own(self) -> Floats:
        """`stored.own` in float32, and infinity for an article that is gone."""
        return self._rough_own.values

    def order(self, floor: float) -> Order:
        return Order(floor, self.decay, self.catalogue.times.values)

    def update(self, lemmas: Mapping[str, bytes | None], cards: Mapping[str, Card]) -> None:
        """Add or replace articles, and remove those that are given `None`.

        Only recency, filters and a search by title need `cards`.
        """
        self.rough_own[[self.slots.pop(id) for id in lemmas if id in self.slots]] = np.inf
        present = {id: value for id, value in lemmas.items() if value is not None}
        for found in all_frequencies(present.values(), self.smoother.background.boilerplate):
            rows = self.smoother.smoothed(found, add=True)
            rows = rows._replace(starts=rows.starts[1:] + self.stored.starts[-1])
            for column, more in zip(self._columns, rows, strict=True):
                column.extend(more)
            self._rough_own.extend(rows.own)
        self.slots.update({id: slot for slot, id in enumerate(present, len(self.ids))})
        self.catalogue.extend([cards.get(id, {}) for id in present])
        self.ids += present

    def queries(self, slots: list[int] | Ints) -> Queries:
        """Return stored articles as queries."""
        rows = np.asarray(slots, np.int64)
        return Queries(self.stored, rows, rows)

    def visitors(self, lemmas: Mapping[str, bytes]) -> Queries:
        """Return articles that may be stored here or elsewhere as queries."""
        rows = self.smoother.distributions(list(lemmas.values()), add=False)
        slots = np.array([self.slots.get(id, -1) for id in lemmas], np.int64)
        return Queries(rows, np.arange(len(lemmas)), slots)

    def drafts(self, lemmas: list[bytes]) -> Queries:
        """Return articles that are not stored as queries."""
        rows = self.smoother.distributions(lemmas, add=False)
        return Queries(rows, np.arange(len(lemmas)), np.full(len(lemmas), -1), are_drafts=True)
