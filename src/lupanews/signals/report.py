"""What the tables say. It needs no worker, and asks at each call which articles may show."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, Literal

from lupanews.batches import batches
from lupanews.lists.row import BLOCK, SITE
from lupanews.signals import stream
from lupanews.signals.join import recent_clicks
from lupanews.signals.ledger import Ledger
from lupanews.signals.prepare import OUTCOMES, one_in
from lupanews.signals.sketches.ams import Ams
from lupanews.signals.sketches.dgim import LONGEST
from lupanews.signals.tables import Tables
from lupanews.store import Store

Period = Literal["now", "hour", "day"]
Row = dict[str, Any]

_CANDIDATES = 1000
_PAIRS = 5000
_FEWEST_TOGETHER = 2
"""A weaker pair may be one reader's trail."""


def showable(store: Store, ids: Iterable[str]) -> dict[str, dict[str, str]]:
    """Return the display fields of those articles that are visible, and not blocked site-wide."""
    rules = store.rules.of(SITE)
    return store.archive.cards([id for id in ids if rules.get(id) != BLOCK])


class Report:
    """Reads each table once, as of `now`. So one report can serve many requests in a row."""

    def __init__(self, store: Store, now: float | None = None) -> None:
        self.now = store.archive.now().timestamp() if now is None else now
        self._store, self._ledger = store, Ledger(store)
        self._tables = Tables(self._ledger)
        self._read: dict[str, dict[str, float]] = {}

    def views(self, period: Period) -> dict[str, float]:
        """Return the articles' views, largest first, whether they may show or not."""
        if period not in self._read:
            if period == "now":
                self._read[period] = self._tables.now.top(self.now, _CANDIDATES)
            else:
                self._read[period] = getattr(self._tables, period).counts(self.now)
        return self._read[period]

    def pairs(self) -> dict[str, float]:
        if "pairs" not in self._read:
            self._read["pairs"] = self._tables.pairs.top(self.now, _PAIRS)
        return self._read["pairs"]

    def most_read(
        self, period: Period, n: int, section: str | None = None, id: str | None = None
    ) -> list[Row]:
        """With an id, return that article alone, however little it is read."""
        views, cards = self.views(period), list[dict[str, str]]()
        if id and period == "now":
            views = {id: self._tables.now.count(self.now, id)}
        ranked = islice(views, _CANDIDATES)
        for page in batches([id] if id else (x for x in ranked if views[x] >= 0.5), max(2 * n, 50)):
            cards += [x for x in showable(self._store, page).values() if _is_in(x, section)]
            if len(cards) >= n:
                break
        readers = self._tables.audience.counts([card["id"] for card in cards[:n]])
        return [
            {**card, "views": round(views.get(card["id"], 0), 1), "readers": count}
            for card, count in zip(cards, readers, strict=False)
        ]

    def together(self, n: int, id: str | None = None) -> list[Row]:
        """Return the strongest pairs, or those with one article."""
        pairs = (
            (pair.split("\n"), count)
            for pair, count in self.pairs().items()
            if round(count, 1) >= _FEWEST_TOGETHER and (not id or id in pair.split("\n"))
        )
        found: list[Row] = []
        for page in batches(pairs, max(2 * n, 50)):
            cards = showable(self._store, {each for ids, _ in page for each in ids})
            found += [
                {"articles": [cards[each] for each in ids], "count": round(count, 1)}
                for ids, count in page
                if all(each in cards for each in ids)
            ]
            if len(found) >= n:
                break
        return found[:n]

    def hourly_views(self) -> list[int]:
        return self._tables.day.totals(self.now)

    def concentration(self) -> float | None:
        """Return the chance that two recent views are of one article, if any are recent."""
        is_read = sum(self.views("now").values()) >= 1
        return Ams(self._ledger.fields.get("ams")).concentration() if is_read else None

    def click_through(self) -> dict[str, list[Row]]:
        """Return the last day's rates by `sections` and `positions`, and the `recent` ones."""
        shown, clicked = (
            x.counts(self.now) for x in (self._tables.impressions, self._tables.clicks)
        )
        shown = {member: count for member, count in shown.items() if count >= 0.5}
        positions, sections = (_sums(shown, part).most_common() for part in (0, 2))
        by_position, by_section = (_sums(clicked, part) for part in (0, 2))
        recent = recent_clicks(self._ledger)
        lengths = {min(LONGEST // part, recent.clock) for part in (100, 10, 1)} - {0}
        return {
            "sections": [{"section": x or None, **_rate(by_section[x], n)} for x, n in sections],
            "positions": [
                {"position": int(x) or None, **_rate(by_position[x], n)}
                for x, n in sorted(positions, key=lambda pair: int(pair[0]))
            ],
            "recent": [_rate(recent.count(n), n) for n in sorted(lengths)],
        }

    def status(self) -> Row:
        backlog, ledger = stream.backlog(self._store), self._ledger
        return {
            "backlog": backlog,
            "one_in": one_in(ledger.settings, backlog),
            **{outcome: int(ledger.number(outcome)) for outcome in OUTCOMES},
            "last_fault": ledger.fields.get("fault", b"").decode() or None,
        }


def _is_in(card: Mapping[str, str], section: str | None) -> bool:
    return not section or card.get("section", "").casefold() == section.casefold()


def _sums(counts: Mapping[str, Any], part: int) -> Counter[str]:
    sums = Counter[str]()
    for member, count in counts.items():
        sums[member.partition(" ")[part]] += count
    return sums


def _rate(clicks: float, impressions: float) -> Row:
    rate = round(min(1, clicks / impressions), 4)
    return {"impressions": round(impressions), "clicks": round(clicks), "rate": rate}
