"""Ages and lifetimes, by the server's clock."""

from collections.abc import Sequence

from lupanews.store import Store
from lupanews.store.entry import position_of
from lupanews.store.workers import LIFE


def oldest_entry_age(store: Store) -> float:
    """Return the seconds for which the inbox's first entry has waited."""
    if not (found := store.redis.xrange(store.keys.inbox, count=1)):
        return 0
    added, _ = position_of(found[0][0].decode())
    return max(0, store.archive.now().timestamp() - added / 1000)


def unranked_age(store: Store) -> float:
    """Return the seconds for which a stored change has waited to be shown in the lists."""
    logged = store.log.time_of(store.log.state().ranked + 1)
    return max(0, store.archive.now().timestamp() - logged) if logged else 0


def heartbeat_ages(store: Store) -> dict[str, float]:
    """Return the seconds since each worker's last heartbeat."""
    workers = store.redis.zrange(store.keys.workers, 0, -1, withscores=True)
    now = store.archive.now().timestamp()
    return {name.decode(): max(0, now - (end / 1000 - LIFE)) for name, end in workers}


def visible_for(store: Store, ids: Sequence[str]) -> int:
    """Return the milliseconds until one of some articles is hidden, or -1 if none is due to be."""
    # A full server refuses transactions. In this order, an article hidden meanwhile is noticed.
    pipe = store.redis.pipeline(transaction=False).zmscore(store.keys.due, ids)
    dues, cards, (seconds, micros) = pipe.hmget(store.keys.cards, ids).time().execute()
    if not all(cards):
        return 0
    now = seconds * 1000 + micros / 1000
    return min((max(0, int(due - now)) for due in dues if due is not None), default=-1)
