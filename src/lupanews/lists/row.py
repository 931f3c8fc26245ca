"""A list as the ranker keeps it, and as users get it."""

from collections.abc import Callable
from enum import IntEnum
from typing import NotRequired, TypedDict, cast

import msgspec

PIN, BLOCK = "pin", "block"
SITE = ""
"""Stands for every list where an id names one."""


class Pin(IntEnum):
    NONE = 0
    HERE = 1
    EVERYWHERE = 2


class Row(msgspec.Struct, array_like=True, gc=False):
    """An article's list, with what it takes to repair it without a search."""

    cutoff: float
    """An article with a lower key can't change the list."""
    shown: list[tuple[str, float, float, int]]
    """Each entry's id, score, distance and `Pin`, best first."""
    others: list[str] | None
    """The other articles that reach the cut-off, or `None` if they were too many to store."""
    is_padded: bool
    """Surplus updates fill some places, so a shorter list is not simply the start of this one."""


class Entry(TypedDict):
    id: str
    score: float
    distance: float
    title: str
    url: NotRequired[str]
    image: NotRequired[str]
    section: NotRequired[str]
    published: NotRequired[str]
    pinned: NotRequired[bool]
    words: NotRequired[dict[str, float]]
    """If asked for: each shared lemma's part of the score, largest first."""


class RelatedList(TypedDict):
    id: str | None
    """A draft has none."""
    related: list[Entry]


_PINNED = {"pinned": True}


def entries(row: Row, card: Callable[[str], dict[str, str] | None]) -> list[Entry]:
    """Return a row's entries with their display fields, less those that have none any more."""
    return [
        cast(
            "Entry",
            {"id": id, "score": score, "distance": distance, **fields, **(_PINNED if pin else {})},
        )
        for id, score, distance, pin in row.shown
        if (fields := card(id))
    ]
