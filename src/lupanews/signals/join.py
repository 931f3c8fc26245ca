"""Joins two types of event by key within a window: by default, impressions and clicks.

Either side may come first. An event takes the latest one of the other side that has its key, is
within the window, and is not taken yet.
"""

from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_hexdigest

from lupanews.signals.ledger import Ledger, Writes
from lupanews.signals.prepare import Act, Batch
from lupanews.signals.settings import seconds
from lupanews.signals.sketches.dgim import Dgim
from lupanews.signals.tables import Tables, Unjoined

PER_KEY = 8
"""Events that wait under one key."""


def recent_clicks(ledger: Ledger) -> Dgim:
    """Return the sketch in which each impression is a place, and each joined click a one."""
    return msgspec.json.decode(ledger.fields.get("dgim", b"[]"), type=Dgim)


def join(ledger: Ledger, tables: Tables, batch: Batch, writes: Writes) -> None:
    settings = ledger.settings
    if not (acts := [x for x in batch.acts if x.type in (settings.join_left, settings.join_right)]):
        return
    keys = _keys(acts, settings.join_keys)
    waiting, recent = tables.unjoined.read(list(set(keys))), recent_clicks(ledger)
    window, impressions, clicks = seconds(settings.join_window), [], []
    for act, key in zip(acts, keys, strict=True):
        is_left, section = (
            act.type == settings.join_left,
            batch.cards[act.article].get("section", ""),
        )
        own = is_left, act.time, act.position, batch.weight
        if is_left:
            recent.clock += batch.weight
            impressions.append((f"{act.position} {section}", act.time, batch.weight))
        if other := _meet(waiting.setdefault(key, []), own, window):
            left, right = (own, other) if is_left else (other, own)
            # Both were in their samples, of which the smaller lies inside the larger.
            weight = max(left[3], right[3])
            clicks.append((f"{left[2]} {section}", left[1], weight))
            for _ in range(weight):
                recent.add_one()
            _output(ledger, writes, batch.cards[act.article], act.source, left, right[1], weight)
    tables.unjoined.write(writes, waiting)
    tables.impressions.add(writes, impressions)
    tables.clicks.add(writes, clicks)
    writes.note("dgim", msgspec.json.encode(recent).decode())


def _keys(acts: Sequence[Act], names: Sequence[str]) -> list[str]:
    """A key starts with the reader's hash, by which erasure finds it."""
    reader, source, article = (name in names for name in ("reader", "from", "article"))
    return [
        act.reader * reader
        + xxh3_64_hexdigest(f"{act.source * source}\n{act.article * article}".encode())
        for act in acts
    ]


def _meet(waiting: list[Unjoined], own: Unjoined, window: float) -> Unjoined | None:
    """Take an event's partner from those that wait, or else leave the event among them."""
    for other in reversed(waiting):
        if other[0] != own[0] and abs(other[1] - own[1]) <= window:
            waiting.remove(other)
            return other
    waiting.append(own)
    del waiting[:-PER_KEY]
    return None


def _output(
    ledger: Ledger,
    writes: Writes,
    card: dict[str, str],
    source: str,
    left: Unjoined,
    right_time: float,
    weight: int,
) -> None:
    """The entry has no reader, so there is nothing in it to erase."""
    settings = ledger.settings
    fields: dict[str, str | float] = {
        "article": card["id"],
        "from": source,
        "position": left[2] or "",
        f"{settings.join_left}_time": round(1000 * left[1]),
        f"{settings.join_right}_time": round(1000 * right_time),
        "weight": weight,
        **{name: card.get(name, "") for name in settings.join_fields},
    }
    key = ledger.store.keys.joined_of + settings.join_output
    words = (str(word) for field in fields.items() for word in field)
    writes.add("XADD", key, "MAXLEN", "~", settings.join_length, "*", *words)
