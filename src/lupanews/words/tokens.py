"""Tokens: lemmas with the little context that tells a name from a stop word.

A token is 64 bits: its lemma's hash and some flags. It depends on its own word alone, so it can
be remembered.
"""

from xxhash import xxh3_64_intdigest

HASH = (1 << 39) - 1
BREAK = 0
"""Stands for a hash at the end of a paragraph."""

COUNTS = HASH + 1
COUNTS_MID_SENTENCE = COUNTS << 1
"""A capitalised stop word, which is a name if a lower-case word comes right before it."""
LOWER_CASE = COUNTS << 2


def lemma_hash(lemma: str) -> int:
    return xxh3_64_intdigest(lemma.encode()) & HASH or 1


def token(value: int) -> bytes:
    return value.to_bytes(8, "little")


PUNCTUATION = token(0)
PARAGRAPH = token(COUNTS | BREAK)
