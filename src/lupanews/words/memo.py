"""Remembers the tokens of each chunk of text, so that only new chunks cost any Python.

A chunk is a line end, or what stands between two spaces, or the punctuation at either end of that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lupanews.column import Column
from lupanews.compiled import Bytes, Flags, Ints, kernel, mixed, starts_of
from lupanews.vocabulary import Vocabulary
from lupanews.words.lemmas import Lemmas
from lupanews.words.tokens import BREAK, COUNTS, COUNTS_MID_SENTENCE, HASH, LOWER_CASE

KEPT_LEMMAS = 640
"""More than a distribution counts, so that enough are left once boilerplate is taken out."""

_MOST_CHUNKS = 400_000
_MOST_TOKENS = 4_000_000
"""In a script without spaces, one chunk may be a whole paragraph."""
_SPACE, _LINE_END = b" \n"
_IS_EDGE = np.isin(np.arange(256), list(b'.,;:!?"()[]'))


class Chunks(NamedTuple):
    """Text `i` has the chunks `numbers[starts[i]:starts[i + 1]]`."""

    starts: Ints
    numbers: Ints


class Memo:
    def __init__(self) -> None:
        self._numbers = Vocabulary()
        self._starts, self._tokens = Column(np.int64), Column(np.int64)
        self._starts.extend(np.zeros(2, np.int64))

    @property
    def is_full(self) -> bool:
        return self._numbers.size > _MOST_CHUNKS or len(self._tokens.values) > _MOST_TOKENS

    def split(self, texts: Sequence[bytes]) -> tuple[Chunks, list[str]]:
        """Return the chunks of some texts that each end a line, and those that are new."""
        text, starts = b"".join(texts), starts_of([len(text) for text in texts])
        hashes, edges = np.empty(len(text), np.int64), np.empty((len(text), 2), np.uint32)
        _split(np.frombuffer(text, np.uint8), _IS_EDGE, starts, hashes, edges)
        known = self._numbers.size
        numbers = self._numbers.terms(hashes[: starts[-1]], add=True)
        new = np.flatnonzero(numbers >= known)
        firsts = edges[new[np.unique(numbers[new], return_index=True)[1]]]
        return Chunks(starts, numbers), [text[a:b].decode() for a, b in firsts.tolist()]

    def learn(self, tokens: Sequence[bytes]) -> None:
        """Take the tokens of new chunks, in the order in which `split` gave those."""
        self._starts.extend(starts_of([len(x) // 8 for x in tokens])[1:] + self._starts.values[-1])
        self._tokens.extend(np.frombuffer(b"".join(tokens), np.int64))

    def lemmas(self, chunks: Chunks) -> Lemmas:
        """Return the lemmas that count in each text, once its chunks are learnt."""
        starts = np.zeros_like(chunks.starts)
        hashes = np.empty((len(starts) - 1) * 2 * (KEPT_LEMMAS + 1), np.int64)
        _resolve(chunks, self._starts.values, self._tokens.values, starts, hashes)
        return Lemmas(starts, hashes[: starts[-1]])


def lemmas_of(tokens: Sequence[bytes]) -> Lemmas:
    """Return the lemmas that count in texts whose tokens were found without a memo."""
    memo = Memo()
    memo.learn(tokens)
    numbers = np.arange(len(tokens), dtype=np.int32) + 1
    return memo.lemmas(Chunks(np.arange(len(tokens) + 1), numbers))


@kernel
def _split(text: Bytes, is_edge: Flags, starts: Ints, hashes: Ints, edges: Ints) -> None:
    """Fill `hashes` and `edges`, and turn `starts` from places in `text` into places in those."""
    count, at, one = 0, np.uint64(0), np.uint64(1)
    for article in range(1, len(starts)):
        last = np.uint64(starts[article])
        while at < last:
            end = at + one
            if text[at] <= _SPACE and text[at] != _LINE_END:
                at = end
                continue
            if is_edge[text[at]]:
                while is_edge[text[end]]:
                    end += one
            elif text[at] != _LINE_END:
                while text[end] > _SPACE:
                    end += one
                while is_edge[text[end - one]]:
                    end -= one
            hashed = 1
            for i in range(at, end):
                hashed = mixed(hashed, text[i])
            hashes[count] = hashed
            edges[count, 0], edges[count, 1] = at, end
            count, at = count + 1, end
        starts[article] = count


@kernel
def _resolve(chunks: Chunks, token_starts: Ints, tokens: Ints, starts: Ints, hashes: Ints) -> None:
    size = 0
    for article in range(len(starts) - 1):
        first, previous, lemmas = size, 0, 0
        for at in range(chunks.starts[article], chunks.starts[article + 1]):
            number = np.uint32(chunks.numbers[np.uint64(at)])
            for i in range(np.uint64(token_starts[number]), np.uint64(token_starts[number + 1])):
                token = tokens[i]
                if token & COUNTS or (token & COUNTS_MID_SENTENCE and previous & LOWER_CASE):
                    lemma = token & HASH
                    empty_paragraph = lemma == BREAK and size > first and hashes[size - 1] == BREAK
                    if not empty_paragraph and (lemmas < KEPT_LEMMAS or lemma == BREAK):
                        hashes[size] = lemma
                        size += 1
                        lemmas += lemma != BREAK
                previous = token
        starts[article + 1] = size
