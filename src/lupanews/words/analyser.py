"""The lemmatise stage: articles in, their languages and lemmas out."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from lupanews.article import Article
from lupanews.settings import Settings
from lupanews.words.helper import Helper
from lupanews.words.languages import detect, standard_code
from lupanews.words.lemmas import Lemmas, pack
from lupanews.words.lexicon import Lexicon, TrainedLexicon
from lupanews.words.libraries import installed
from lupanews.words.markup import plain_text
from lupanews.words.memo import Memo, lemmas_of

READ_CHARACTERS = 10_000
"""Enough for the lemmas that are kept."""
_AHEAD = 200
"""Batches that may wait for the helper."""


class Analysis(NamedTuple):
    lang: str
    lemmas: bytes


class Analyser:
    """Analyses each article on its own: neither order nor company changes the result."""

    def __init__(self, settings: Settings) -> None:
        self._lang = settings.lang
        self._pipelines = settings.pipelines
        self._lexicons: dict[str, Lexicon] = {}
        self._memos: dict[str, Memo] = {}

    def under(self, settings: Settings) -> "Analyser":
        """Return an analyser for these settings: this one, with its memory, if it will do."""
        same = (settings.lang, settings.pipelines) == (self._lang, self._pipelines)
        return self if same else Analyser(settings)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between analysers that may give different lemmas."""
        basis = (installed(self._pipelines.values()), self._lang, sorted(self._pipelines.items()))
        return xxh32_hexdigest(repr(basis).encode())

    def analyse(
        self, articles: Sequence[Article], among: Collection[str] = (), helper: Helper | None = None
    ) -> list[Analysis]:
        """`among` has the languages that an article which states none is expected to be in.

        A helper keeps the spellings of the words that it looks up, so `lexicon` then lacks those.
        """
        try:
            return self._begin(articles, among, helper)()
        except BaseException:
            self._memos.clear()  # One may have chunks that it never learnt.
            raise

    def analyse_all(
        self, batches: Iterable[Sequence[Article]], helper: Helper | None
    ) -> Iterator[Analysis]:
        """Analyse batch after batch, while a helper looks up their new words."""
        begun: deque[Callable[[], list[Analysis]]] = deque()
        for batch in batches:
            begun.append(self._begin(batch, (), helper))
            if len(begun) > (_AHEAD if helper else 0):
                yield from begun.popleft()()
        while begun:
            yield from begun.popleft()()

    def lexicon(self, lang: str) -> Lexicon:
        if lang not in self._lexicons:
            pipeline = self._pipelines.get(lang)
            self._lexicons[lang] = TrainedLexicon(lang, pipeline) if pipeline else Lexicon(lang)
        return self._lexicons[lang]

    def _begin(
        self, articles: Sequence[Article], among: Collection[str], helper: Helper | None
    ) -> Callable[[], list[Analysis]]:
        """Do all that needs no answer from the helper, and return what does the rest."""
        texts: dict[str, dict[int, str]] = defaultdict(dict)
        for place, article in enumerate(articles):
            text, stated = _text(article), article.lang or self._lang
            texts[standard_code(stated) if stated else detect(text, among)][place] = text
        rests = {lang: self._read(lang, texts[lang].values(), helper) for lang in texts}
        places = {lang: list(texts[lang]) for lang in texts}

        def finish() -> list[Analysis]:
            found = {
                place: Analysis(lang, lemmas)
                for lang, rest in rests.items()
                for place, lemmas in zip(places[lang], pack(rest()), strict=True)
            }
            return [found[place] for place in range(len(found))]

        return finish

    def _read(self, lang: str, texts: Iterable[str], helper: Helper | None) -> Callable[[], Lemmas]:
        if lang in self._pipelines:
            self.lexicon(lang).trim()
            lemmas = lemmas_of([self.lexicon(lang).tokens(text) for text in texts])
            return lambda: lemmas
        if lang not in self._memos or self._memos[lang].is_full:
            self._memos[lang] = Memo()
            if lang in self._lexicons:
                self._lexicons[lang].forget()
        memo = self._memos[lang]
        chunks, new = memo.split([text.encode() for text in texts])
        promise = helper(lang, new) if helper else None

        def finish() -> Lemmas:
            memo.learn(promise.result() if promise else self.lexicon(lang).look_up(new))
            return memo.lemmas(chunks)

        return finish


def _text(article: Article) -> str:
    """Return the title and each paragraph as a line. One in capitals shows no names: lower it."""
    text = plain_text(article.text).lstrip()[:READ_CHARACTERS]
    lines = [" ".join(plain_text(article.title).split()), *filter(None, text.splitlines()), ""]
    return "\n".join([line.lower() if line.isupper() and " " in line else line for line in lines])
