"""Keeps the measurement of the trees' recall fresh, so that `lupa status` only has to read it."""

from lupanews.flow.replica import Replica
from lupanews.store import Store
from lupanews.store.lists import Turn
from lupanews.store.trees import Measurement
from lupanews.tree.recall import exact_rows, overlaps, reservoir

SAMPLE = 256
STALE_SHARE = 0.01
"""Of a language's articles: once as many have changed, it is measured again."""


def measure_recall(store: Store, replica: Replica, turn: Turn) -> None:
    """Compare a sample of stored lists with exact ones, in each language that is due."""
    changes = store.log.state().changes
    for lang, size in store.archive.sizes(changes).items():
        last = store.trees.measurement(lang)
        if size and (last is None or changes[lang] - last.changes >= STALE_SHARE * size):
            maker = replica.maker(lang)
            # The replica may be ahead, with articles that have no list yet.
            rows = store.lists.rows(reservoir(maker.collection.slots, SAMPLE))
            sample = overlaps(exact_rows(maker, list(rows)), rows)
            store.trees.save_measurement(turn, lang, Measurement(changes[lang], sample))
