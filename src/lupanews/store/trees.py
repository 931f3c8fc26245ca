"""Each language's cluster tree, and the last measurement of its recall."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from lupanews.store.archive import read_fields
from lupanews.store.keys import Keys
from lupanews.store.lists import Deposed, Turn
from lupanews.store.scripts import Scripts
from lupanews.tree.node import Leaf, Node

_STAMP = b"stamp"
_PAGE = 200
"""Nodes a command, so that no command keeps readers waiting."""

_decode_node = msgspec.msgpack.Decoder(Node).decode
_decode_ids = msgspec.json.Decoder(list[str]).decode


class Measurement(msgspec.Struct):
    changes: int
    """The language's count of changes when it was taken."""
    sample: dict[str, tuple[int, int]]
    """For each article: how many entries of its exact list its stored list had, and of how many."""


class Trees:
    def __init__(self, redis: Any, keys: Keys, scripts: Scripts) -> None:
        self._redis, self._keys, self._scripts = redis, keys, scripts

    def stamp(self, lang: str) -> bytes:
        """Return a value that differs after every write. It is empty if there is no tree."""
        return self._redis.hget(self._keys.tree_of + lang, _STAMP) or b""

    def load(self, lang: str) -> tuple[bytes, dict[int, Node]]:
        """Return the stamp and the nodes. Raises `Deposed` if another writes meanwhile."""
        stamp = self.stamp(lang)
        found = self._redis.hscan_iter(self._keys.tree_of + lang, count=_PAGE)
        nodes = {int(number): _decode_node(value) for number, value in found if number != _STAMP}
        leaves = {number: node for number, node in nodes.items() if isinstance(node, Leaf)}
        for number, ids in self.members(lang, leaves).items():
            leaves[number].ids = ids
        if self.stamp(lang) != stamp:
            raise Deposed
        return stamp, nodes

    def members(self, lang: str, leaves: Iterable[int]) -> dict[int, list[str]]:
        found = read_fields(self._redis, self._keys.leaves_of + lang, map(str, set(leaves)))
        return {int(leaf): _decode_ids(ids) if ids else [] for leaf, ids in found.items()}

    def save(self, turn: Turn, lang: str, stamp: bytes, nodes: Mapping[int, Node | None]) -> bytes:
        """Change the tree that has this stamp, all at once, and return its new stamp."""
        new = secrets.token_hex(8).encode()
        fields = (part for number, node in nodes.items() for part in (number, *_encode(node)))
        if not self._scripts.run("tree", *turn, lang, stamp, new, *fields):
            raise Deposed
        return new

    def measurement(self, lang: str) -> Measurement | None:
        found = self._redis.hget(self._keys.recall, lang)
        return msgspec.json.decode(found, type=Measurement) if found else None

    def save_measurement(self, turn: Turn, lang: str, measurement: Measurement) -> None:
        if not self._scripts.run("recall", *turn, lang, msgspec.json.encode(measurement)):
            raise Deposed

    def recall(self, sizes: Mapping[str, int]) -> float | None:
        """Return the recall on the sampled articles that are still visible.

        Each language weighs as its size. There is none until some exact list has an entry.
        """
        found = wanted = 0.0
        for lang, size in sizes.items():
            sample = last.sample if (last := self.measurement(lang)) else {}
            cards = read_fields(self._redis, self._keys.cards, sample)
            counts = [sample[id] for id, card in cards.items() if card]
            found += sum(hits * size / len(counts) for hits, _ in counts)
            wanted += sum(length * size / len(counts) for _, length in counts)
        return round(found / wanted, 3) if wanted else None


def _encode(node: Node | None) -> tuple[bytes, bytes]:
    """A leaf's ids are kept apart, since the stages after the descent read nothing else."""
    if isinstance(node, Leaf):
        return msgspec.msgpack.encode(replace(node, ids=[])), msgspec.json.encode(node.ids)
    return msgspec.msgpack.encode(node) if node else b"", b""
