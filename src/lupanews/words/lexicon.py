"""One language's words: how text splits into them, their lemmas, and which of them count."""

import unicodedata
from collections.abc import Callable, Iterable

import regex

from lupanews.words import languages, tokens

_MOST_SPELLINGS = 400_000
_LONGEST_WORD = 60

# Stop lists hold some words that news is about. Most show as names by their capitals; these count
# even at the start of a sentence or, if given in lower case, anywhere.
_SPARED = {
    "ca": {"Estat", "Podem"},
    "en": {"May"},
    "es": {"acuerdo", "Estado", "Estados", "Podemos"},
}

_SPELLING = str.maketrans(
    "’‘ʼ`‐‑•∙‧", "''''--···", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
)
_ADDRESS = regex.compile(r"(?:https?://|\bwww\.)[!-~]*|[\w.+-]{1,64}@[\w-]+\.[\w.-]+")
_NUMBER = regex.compile(r"[\d.,]+")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
# A full stop holds `U.S` and `7.9` together, but not sentences glued as in `acuerdo.El`.
_JOINT = r"['·&-]|(?<=\d)[.,](?=\d)|(?<=\p{Lu})\.(?=\p{Lu}(?!\p{Ll}))"
_WORD = regex.compile(rf"({_LETTERS}(?:(?:{_JOINT}){_LETTERS})*)|[{_UNSPACED}]+", regex.V1)


def _normalised(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text.translate(_SPELLING))


class Lexicon:
    """Turns chunks of text into tokens, with spaCy's rules and simplemma's dictionary."""

    def __init__(self, lang: str) -> None:
        self.spellings: dict[int, str] = {}
        """The lemma behind each hash seen since the last `forget`."""
        self._lang = lang
        self._spared = _SPARED.get(lang, set())
        self._stop_words = {_normalised(word) for word in languages.stop_words(lang)} - self._spared
        self._lemma = languages.lemmatiser(lang)
        self._split: Callable[[str], list[str]] | None = None

    def tokens(self, text: str) -> bytes:
        """Return the tokens of a text within one paragraph."""
        return b"".join(map(self._chunk, text.split()))

    def look_up(self, chunks: Iterable[str]) -> list[bytes]:
        """Return the tokens of each of a memo's chunks."""
        return [
            self._word(chunk)
            if chunk.isascii() and chunk.isalnum()
            else tokens.PARAGRAPH
            if chunk == "\n"
            else self.tokens(chunk)
            for chunk in chunks
        ]

    def forget(self) -> None:
        self.spellings.clear()
        self._split = None  # spaCy keeps every word that it has seen.

    def trim(self) -> None:
        """Keep what is remembered within its bound, where no memo decides when to forget."""
        if len(self.spellings) > _MOST_SPELLINGS:
            self.forget()

    def _chunk(self, chunk: str) -> bytes:
        chunk = _normalised(chunk)
        if "://" in chunk or "www." in chunk or "@" in chunk:
            chunk = _ADDRESS.sub("/", chunk)
        found, end = [], 0
        for match in _WORD.finditer(chunk):
            if match.start():
                found.append(tokens.PUNCTUATION)
            found.append(self._word(match[0]) if match[1] else self._character_pairs(match[0]))
            end = match.end()
        if chunk[end:] not in ("", ","):
            found.append(tokens.PUNCTUATION)
        return b"".join(found)

    def _word(self, word: str) -> bytes:
        if len(word) > _LONGEST_WORD:
            return tokens.PUNCTUATION
        if word.isalnum():
            return self._token(word, self._lemma(word))
        if _NUMBER.fullmatch(word):
            return self._token(word, word)
        self._split = self._split or languages.tokeniser(self._lang)
        return b"".join([self._token(form, self._lemma(form)) for form in self._split(word)])

    def _character_pairs(self, run: str) -> bytes:
        """Stand in for the words of a script that has no spaces between them."""
        pairs = (run[i : i + 2] for i in range(len(run) - 1))
        return b"".join([self._token(pair, pair) for pair in pairs])

    def _token(self, form: str, lemma: str) -> bytes:
        flags = tokens.LOWER_CASE if form[0].islower() else 0
        bare = form.strip("'-")
        # The dictionary would take the end of a name such as `García-Page` for a verb.
        is_compound_name = "-" in bare and bare.rpartition("-")[2][0].isupper()
        lemma = (bare if is_compound_name else lemma.strip("'-")).lower()
        if "." in bare and bare.isupper():
            bare = bare.replace(".", "")
            lemma = bare.lower()
        if len(bare) < 2 or not lemma:
            return tokens.token(flags)
        if bare in self._spared:
            lemma = bare
            flags |= tokens.COUNTS
        elif self._stop_words.isdisjoint((form.lower(), bare.lower(), lemma)):
            flags |= tokens.COUNTS
        elif bare[0].isupper():
            lemma = bare
            flags |= tokens.COUNTS if bare.isupper() else tokens.COUNTS_MID_SENTENCE
        else:
            return tokens.token(flags)
        hashed = tokens.lemma_hash(lemma.lower())
        self.spellings[hashed] = lemma
        return tokens.token(flags | hashed)


class TrainedLexicon(Lexicon):
    """Takes tokens and lemmas from a trained spaCy pipeline, which reads each in its context."""

    def __init__(self, lang: str, pipeline: str) -> None:
        super().__init__(lang)
        self._pipeline = languages.trained_pipeline(lang, pipeline)

    def tokens(self, text: str) -> bytes:
        found = []
        with self._pipeline.memory_zone():
            for paragraph in self._pipeline.pipe(map(_normalised, text.splitlines())):
                for word in paragraph:
                    if word.lemma_ and _WORD.fullmatch(word.text):
                        found.append(self._token(word.text, word.lemma_))
                    elif word.text[0] not in "'-":  # Not a clitic, such as `'ll`.
                        found.append(self._chunk(word.text))
                found.append(tokens.PARAGRAPH)
        return b"".join(found)
