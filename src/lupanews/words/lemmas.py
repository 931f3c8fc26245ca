"""The form in which lemmas are stored and passed on.

An article's lemmas are `bytes`, in reading order. The first paragraph is the title.

    0          ends a paragraph
    1 to 127   the article's 1st to 127th distinct lemma again
    128 up     with the next four bytes, a lemma's 39-bit hash, big-endian
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lupanews.compiled import Bytes, Ints, kernel, starts_of
from lupanews.words.tokens import BREAK

_WIDTH = 5
_SPELT = 128
_TABLE = 512


class Lemmas(NamedTuple):
    """The lemmas of several articles: article `i` has `hashes[starts[i]:starts[i + 1]]`."""

    starts: Ints
    hashes: Ints


def unpack(articles: Sequence[bytes]) -> Lemmas:
    starts = starts_of([len(lemmas) for lemmas in articles])
    hashes = np.empty(starts[-1], np.int64)
    _unpack(np.frombuffer(b"".join(articles), np.uint8), starts, hashes)
    return Lemmas(starts, hashes[: starts[-1]])


def pack(lemmas: Lemmas) -> list[bytes]:
    edges, room = np.zeros_like(lemmas.starts), np.empty(len(lemmas.hashes) * _WIDTH, np.uint8)
    _pack(lemmas, edges, room)
    packed = room[: edges[-1]].tobytes()
    return [packed[start:end] for start, end in pairwise(edges.tolist())]


@kernel
def _pack(lemmas: Lemmas, edges: Ints, packed: Bytes) -> None:
    """`table` leads from a hash to its number, which `numbered` leads back from."""
    table, numbered, size = np.empty(_TABLE, np.uint8), np.empty(_SPELT, np.int64), 0
    for article in range(len(edges) - 1):
        table[:], count = 0, 1
        for lemma in lemmas.hashes[lemmas.starts[article] : lemmas.starts[article + 1]]:
            place = lemma & (_TABLE - 1)
            while table[place] and numbered[table[place]] != lemma:
                place = (place + 1) & (_TABLE - 1)
            if table[place] or lemma == BREAK:
                packed[size] = table[place]
                size += 1
                continue
            for byte in range(_WIDTH):
                packed[size + byte] = lemma >> 8 * (_WIDTH - 1 - byte) & 0xFF
            packed[size] |= _SPELT
            size += _WIDTH
            if count < _SPELT:
                table[place], numbered[count] = count, lemma
                count += 1
        edges[article + 1] = size


@kernel
def _unpack(packed: Bytes, starts: Ints, hashes: Ints) -> None:
    """Fill `hashes`, and turn `starts` from places in `packed` into places in `hashes`."""
    numbered, size, at = np.full(_SPELT, BREAK, np.int64), 0, 0
    for article in range(1, len(starts)):
        count = 1
        while at < starts[article]:
            if packed[at] < _SPELT:
                hashes[size] = numbered[packed[at]]
                at += 1
            else:
                lemma = np.int64(packed[at]) - _SPELT
                for byte in range(1, _WIDTH):
                    lemma = lemma << 8 | np.int64(packed[at + byte])
                hashes[size] = lemma
                at += _WIDTH
                if count < _SPELT:
                    numbered[count] = lemma
                    count += 1
            size += 1
        starts[article] = size
