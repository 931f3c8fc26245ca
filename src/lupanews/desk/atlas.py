"""The map of a language's cluster tree, one branch at a time."""

from contextlib import suppress
from typing import Any, NamedTuple

from xxhash import xxh32_intdigest

from lupanews.batches import batches
from lupanews.desk.outline import Outline
from lupanews.desk.telling import telling_words
from lupanews.flow.replica import stored_background
from lupanews.index.collection import Collection
from lupanews.measure.distributions import Smoother
from lupanews.settings import Settings
from lupanews.store import Store
from lupanews.store.lists import Deposed
from lupanews.store.log import State
from lupanews.tree.shape import ROOT
from lupanews.words.analyser import Analyser

SAMPLE = 3000
"""The most articles that a tree is grown from, where the store has none."""
_PARTS = 16
_READ = 200
"""The members of a part that its words are taken from."""
_LISTED = 32
_SMALLEST_CAPACITY = 6


class _Map(NamedTuple):
    outline: Outline
    is_stored: bool
    moment: tuple[int, int]
    """How far the log and the ranker had come when it was made."""


class Atlas:
    """Keeps each language's map. Use it in one thread.

    A map is made anew only for a visit to its top, so it keeps still while an editor goes down it.
    """

    def __init__(self) -> None:
        self._maps: dict[str, _Map] = {}
        self._analyser = Analyser(Settings())

    def branch(self, store: Store, lang: str | None, node: int) -> dict[str, Any] | None:
        """Without `lang`, take the language with most articles."""
        state = store.log.state()
        sizes = {x: size for x, size in store.archive.sizes(sorted(state.changes)).items() if size}
        if (lang := lang or max(sizes, key=sizes.__getitem__, default="")) not in sizes:
            return None
        smoother = Smoother(stored_background(store, lang), state.settings.smoothing)
        kept = self._maps.get(lang)
        if not kept or (node == ROOT and kept.moment != (state.head, state.ranked)):
            kept = self._maps[lang] = _new_map(store, lang, state, smoother)
        if node not in kept.outline:
            return None
        self._analyser = self._analyser.under(state.settings)
        members = kept.outline.members(node)
        parts = kept.outline.parts(node, _PARTS) if node in kept.outline.children else {}
        groups = [_sample(store, lang, ids, _READ) for ids in parts.values()]
        words = telling_words(groups, smoother, store.archive.articles, self._analyser, lang)
        cards = store.archive.cards(list(_sample(store, lang, members, _LISTED))).values()
        return {
            "lang": lang,
            "languages": list(sizes),
            "stored": kept.is_stored,
            "mapped": sum(map(len, kept.outline.leaves.values())),
            "total": sizes[lang],
            "size": len(members),
            "parts": [
                {"node": part, "size": len(ids), "words": told}
                for (part, ids), told in zip(parts.items(), words, strict=True)
            ],
            "articles": sorted(cards, key=lambda card: card.get("published", ""), reverse=True),
        }


def _new_map(store: Store, lang: str, state: State, smoother: Smoother) -> _Map:
    moment = state.head, state.ranked
    # During an import the stored tree may change faster than it can be read.
    with suppress(Deposed):
        if state.settings.clustered and (nodes := store.trees.load(lang)[1]):
            return _Map(Outline.of(nodes), True, moment)
    collection = Collection(smoother, decay=0)
    collection.update(_sample(store, lang, store.archive.ids(), SAMPLE), cards={})
    capacity = max(_SMALLEST_CAPACITY, len(collection.ids) // _PARTS)
    capacity = min(capacity, state.settings.leaf_capacity)
    return _Map(Outline.grow(collection, capacity, state.settings.seed), False, moment)


def _sample(store: Store, lang: str, ids: list[str], count: int) -> dict[str, bytes]:
    """Return the lemmas of some visible articles: as if by chance, but the same ones each time."""
    found: list[tuple[str, bytes]] = []
    for page in batches(sorted(ids, key=lambda id: xxh32_intdigest(id.encode())), count):
        found += [(id, x) for id, x in store.archive.lemmas(lang, page).items() if x is not None]
        if len(found) >= count:
            break
    return dict(found[:count])
