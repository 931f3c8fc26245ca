"""A process's own copy of the index, derived from the store."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lupanews.lists.editorial import Editorial
from lupanews.lists.maker import ListMaker
from lupanews.measure.background import Background
from lupanews.store import Store
from lupanews.store.log import State
from lupanews.tree.leaves import Leaves


def stored_background(store: Store, lang: str) -> Background:
    stored = store.lists.background(lang)
    return Background.from_bytes(stored) if stored else Background()


def read_leaves(store: Store, lang: str, maker: ListMaker, reached: Iterable[list[int]]) -> Leaves:
    """Return the leaves that some searches reached, with those members that the maker holds."""
    members = store.trees.members(lang, set[int]().union(*reached))
    return Leaves(maker.collection, members, maker.floor)


@dataclass
class _Copy:
    maker: ListMaker
    basis: tuple[int, int]
    position: int
    mark: object
    rulings: int = -1


class Replica:
    """Follows the log, for the articles that `holds` accepts. It loads a language on first use."""

    def __init__(
        self, store: Store, holds: Callable[[str], bool] = bool, *, with_cards: bool = False
    ) -> None:
        self._store, self._holds, self._with_cards = store, holds, with_cards
        self._copies: dict[str, _Copy] = {}

    def maker(self, lang: str) -> ListMaker:
        """Catch up with the log's end, and return the language's maker."""
        state = self._store.log.state()
        # Taken out, so that a failure half-way leaves no half-changed copy.
        copy = self._caught_up(self._copies.pop(lang, None), lang, state) or self._load(lang, state)
        if copy.rulings != state.rulings:
            copy.maker.editorial, copy.rulings = Editorial(self._store.rules.all()), state.rulings
        self._copies[lang] = copy
        return copy.maker

    def _caught_up(self, copy: _Copy | None, lang: str, state: State) -> _Copy | None:
        log = self._store.log
        if not copy or (copy.basis, copy.mark) != (state.basis(lang), log.mark(copy.position)):
            return None
        if state.head == copy.position:
            return copy
        if not (news := log.read(copy.position)):
            return None
        changed = [id for id in news.changed.get(lang, []) if self._holds(id)]
        lemmas = self._store.archive.lemmas(lang, changed)
        copy.maker.collection.update(lemmas, self._cards(lemmas, state))
        copy.position, copy.mark = news.end, log.mark(news.end)
        return copy

    def _load(self, lang: str, state: State) -> _Copy:
        """Whatever changes during the scan has an entry after `state.head`."""
        mark = self._store.log.mark(state.head)
        lemmas = self._store.archive.all_lemmas(lang, self._holds)
        background = stored_background(self._store, lang)
        maker = ListMaker(lemmas, background, state.settings, self._cards(lemmas, state))
        return _Copy(maker, state.basis(lang), state.head, mark)

    def _cards(self, ids: Iterable[str], state: State) -> dict[str, dict[str, str]]:
        is_needed = self._with_cards or state.settings.half_life
        return self._store.archive.all_cards(ids) if is_needed else {}
