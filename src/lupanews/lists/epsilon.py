"""Lists by the first Lupa's distance `J`, with `1 / (1 + J)` as the score."""

from collections.abc import Mapping

import numpy as np

from lupanews.compiled import Floats, Ints, on_all_cores
from lupanews.index.candidates import Candidates
from lupanews.index.catalogue import Card
from lupanews.lists.maker import ListMaker, Measured
from lupanews.measure.background import Background
from lupanews.measure.epsilon import count_words, epsilon_distances
from lupanews.measure.score import DECIMALS, Queries
from lupanews.progress import Progress
from lupanews.settings import Settings


def _scores(distances: Floats) -> Floats:
    return np.round(1 / (1 + distances), DECIMALS)


class EpsilonListMaker(ListMaker):
    """For a batch only: it does not follow changes to its collection."""

    def __init__(
        self,
        lemmas: dict[str, bytes],
        background: Background,
        settings: Settings,
        cards: Mapping[str, Card],
    ) -> None:
        super().__init__(lemmas, background, settings, cards)
        self._counts = count_words(list(lemmas.values()), background.boilerplate)
        self._distances: dict[int, Floats] = {}
        """For each slot, its distance to each of its latest candidates."""

    def search(self, queries: Queries, depth: int) -> Candidates:
        def closest(slot: int) -> tuple[Ints, float]:
            distances = epsilon_distances(self._counts, slot)
            scores = _scores(distances)
            last = np.partition(scores, -depth)[-depth] if depth < len(scores) else 0.0
            cutoff = max(float(last), self.floor)
            slots = np.flatnonzero(scores >= cutoff)
            self._distances[slot] = distances[slots]
            return slots, cutoff

        found = on_all_cores(closest, queries.slots.tolist())
        return Candidates.of([slots.tolist() for slots, _ in found], [cut for _, cut in found])

    def search_all(self, progress: Progress) -> Candidates:
        return self.search(self.collection.queries(np.arange(len(self.collection.ids))), self.depth)

    def measure(self, queries: Queries, candidates: Candidates) -> Measured:
        distances = np.concatenate([self._distances[slot] for slot in queries.slots.tolist()])
        closeness = super().measure(queries, candidates).closeness
        return Measured(_scores(distances), np.round(np.abs(distances), DECIMALS), closeness)
