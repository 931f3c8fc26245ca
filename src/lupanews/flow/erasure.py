"""Deletes what a removal leaves of an article's text: rejects, undo records and old files."""

from collections.abc import Collection

from lupanews.batches import batches
from lupanews.store import Store, server
from lupanews.store.history import History


def erase(store: Store, ids: Collection[str]) -> set[str]:
    """Call it once the inbox has none of their entries. Return the ids that had rejects."""
    rejects = [reject for reject in store.rejects.all() if reject.id in ids]
    store.rejects.discard(*(reject.entry for reject in rejects))
    History(store).forget_texts(ids)
    _erase_joined(store, ids)
    server.rewrite_files(store.redis)
    return {reject.id for reject in rejects if reject.id}


def _erase_joined(store: Store, ids: Collection[str]) -> None:
    """An entry of the signals' output may have its article's title."""
    for key in store.redis.scan_iter(f"{store.keys.joined_of}*", 10_000):
        entries = store.redis.xrange(key)
        for page in batches(x for x, fields in entries if fields[b"article"].decode() in ids):
            store.redis.xdel(key, *page)
