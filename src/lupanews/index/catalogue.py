"""What recency, filters and a search by title need to know of each slot."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from lupanews.column import Column
from lupanews.compiled import Flags

Card = Mapping[str, str]

_YEAR_ONE = datetime.min.replace(tzinfo=UTC)
_ACCENT = re.compile("[\u0300-\u036f]")


def time_of(card: Card) -> float:
    """Return `published` in seconds since the year 1. An undated article counts as the oldest."""
    return seconds(datetime.fromisoformat(card["published"])) if "published" in card else 0.0


def seconds(time: datetime) -> float:
    return (time - _YEAR_ONE).total_seconds()


def _folded(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'")


class Catalogue:
    def __init__(self) -> None:
        self.times = Column(np.float64)
        self._sections = Column(np.int32)
        self._section_numbers: dict[str, int] = {}
        self._titles: list[str] = []
        self._folded: list[str] = []

    def extend(self, cards: Sequence[Card]) -> None:
        numbers = self._section_numbers
        sections = (card.get("section", "").casefold() for card in cards)
        self.times.extend(np.array([time_of(card) for card in cards]))
        self._sections.extend(np.array([numbers.setdefault(x, len(numbers)) for x in sections]))
        self._titles += [card.get("title", "") for card in cards]

    def matching(self, section: str | None, since: float | None) -> Flags:
        """Tell which slots are in a section, in any letter case, and published since a time."""
        found = np.ones(len(self._titles), np.bool_)
        if section:
            found &= self._sections.values == self._section_numbers.get(section.casefold(), -1)
        if since is not None:
            found &= self.times.values >= max(since, 1.0)
        return found

    def titled(self, text: str) -> Iterator[int]:
        """Yield the slots whose titles hold every word of a text, whatever the case or accents."""
        self._folded += map(_folded, self._titles[len(self._folded) :])
        if words := sorted(_folded(text).split(), key=len, reverse=True):
            longest = words[0]
            for slot, title in enumerate(self._folded):
                if longest in title and all(word in title for word in words):
                    yield slot
