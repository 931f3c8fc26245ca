"""Suggests a section for a draft, from the articles that have one."""

from collections import defaultdict

from lupanews.article import Article
from lupanews.settings import Settings
from lupanews.signals.news.follower import Follower, in_order
from lupanews.signals.news.logistic import Classifier
from lupanews.signals.report import Row
from lupanews.store import Store
from lupanews.words.analyser import Analyser

_SHOWN = 3
_UNLIKELY = 0.05
_WITNESSES = 100


class Sections:
    """Use it in one thread. Each call first learns from the articles that have come since."""

    def __init__(self, store: Store) -> None:
        self._store, self._follower = store, Follower(store, sectioned=True)
        self._analyser = Analyser(Settings())
        self._models = defaultdict[str, Classifier](Classifier)
        self._members = defaultdict[str, dict[str, None]](dict)
        """Each section's latest articles."""

    def suggest(self, draft: Article) -> list[Row]:
        """Return the likeliest sections, among those that still have a visible article."""
        self._learn()
        if not self._models:
            return []
        state = self._store.log.state()
        self._analyser = self._analyser.under(state.settings)
        [(lang, lemmas)] = self._analyser.analyse([draft], among=list(state.changes))
        chances = self._models[lang].predict(in_order(lemmas)) if lang in self._models else {}
        found: list[Row] = []
        for section, chance in chances.items():
            if len(found) < _SHOWN and chance >= _UNLIKELY and self._is_in_use(section):
                found.append({"section": section, "probability": round(chance, 3)})
        return found

    def _is_in_use(self, section: str) -> bool:
        cards = self._store.archive.cards(list(self._members[section])).values()
        return any(card.get("section") == section for card in cards)

    def _learn(self) -> None:
        for news in self._follower.follow():
            if news.is_fresh:
                self._models.clear()
                self._members.clear()
            for each, lemmas in self._follower.with_lemmas(news.arrivals):
                section = each.section or ""
                self._models[each.lang].learn(lemmas, section)
                members = self._members[section]
                members[each.id] = None
                if len(members) > _WITNESSES:
                    del members[next(iter(members))]
