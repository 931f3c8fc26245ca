"""Which written words of a draft stand for the lemmas that it shares with its list."""

import numpy as np

from lupanews.lists.row import Entry
from lupanews.settings import Settings
from lupanews.store import Store
from lupanews.words.analyser import READ_CHARACTERS, Analyser
from lupanews.words.tokens import HASH


class Marker:
    """Use it in one thread."""

    def __init__(self) -> None:
        self._analyser = Analyser(Settings())

    def forms(self, store: Store, text: str, entries: list[Entry]) -> dict[str, list[str]]:
        """Return the shared lemmas of each chunk, which is what stands between two spaces."""
        versions = store.archive.versions(entry["id"] for entry in entries).values()
        if not (lang := next((version.lang for version in versions if version.lang), None)):
            return {}
        self._analyser = self._analyser.under(store.log.state().settings)
        lexicon = self._analyser.lexicon(lang)
        lexicon.trim()
        spelt = {word.lower(): word for entry in entries for word in entry.get("words", ())}
        forms = {}
        for chunk in set(text[:READ_CHARACTERS].split()):
            hashes = np.frombuffer(lexicon.tokens(chunk), np.int64) & HASH
            lemmas = {lexicon.spellings.get(hashed, "").lower() for hashed in hashes.tolist()}
            if found := sorted(lemmas & spelt.keys()):
                forms[chunk] = [spelt[lemma] for lemma in found]
        return forms
