"""Which language a text is in, and what the libraries have for it."""

import pkgutil
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from lupanews.errors import InvalidSetting

if TYPE_CHECKING:
    from spacy.language import Language

# spaCy and the detector take a second to load, so each is imported where it is first needed.

_DETECTED_CHARACTERS = 600
_NORWEGIAN = {"no": "nb"}


def detect(text: str, among: Collection[str] = ()) -> str:
    """Return the likeliest of some languages, or of all that spaCy or simplemma covers."""
    if len(among) == 1:
        return next(iter(among))
    start = text[:_DETECTED_CHARACTERS].lower()
    ranked = _detector().rank(start) if among else [_detector().classify(start)]
    codes = [standard_code(lang) for lang, _ in ranked]
    return next((code for code in codes if code in among), codes[0])


@cache
def standard_code(lang: str) -> str:
    """Return one code for each language: `ca` for `cat`."""
    if len(lang) == 2:
        return _NORWEGIAN.get(lang, lang)
    from spacy.util import find_matching_language

    return find_matching_language(lang) or lang


def stop_words(lang: str) -> set[str]:
    """Return spaCy's stop words, if it knows the language."""
    from spacy.util import get_lang_class

    return get_lang_class(lang).Defaults.stop_words if lang in _spacy_languages() else set()


def tokeniser(lang: str) -> Callable[[str], list[str]]:
    """Return spaCy's rules for splitting a word, or its general rules if it has no others."""
    import spacy

    # These segment with outside packages; Lupa cuts scripts without spaces into pairs.
    has_rules = lang in _spacy_languages() - {"ja", "ko", "th", "vi", "zh"}
    blank: Any = spacy.blank(lang if has_rules else "xx")
    blank.vocab.lex_attr_getters = {}  # Shapes, norms and the like: half of its time.
    return lambda word: [token.text for token in blank.tokenizer(word)]


def lemmatiser(lang: str) -> Callable[[str], str]:
    """Return simplemma's lemmatiser, or one that changes nothing if it has no dictionary."""
    lang = "hbs" if lang in ("bs", "hr", "sr") else lang
    if lang not in SUPPORTED_LANGUAGES:
        return str
    strategy = DefaultStrategy()
    return lambda form: strategy.get_lemma(form, lang) or form


def trained_pipeline(lang: str, name: str) -> "Language":
    """Load a spaCy pipeline without the parts that lemmas don't need."""
    import spacy

    try:
        pipeline = spacy.load(name, exclude=["parser", "ner", "senter"])
    except OSError:
        raise InvalidSetting(
            f"the spaCy pipeline {name!r} is not installed; run: python -m spacy download {name}"
        ) from None
    if pipeline.lang not in (lang, "xx"):
        raise InvalidSetting(f"the spaCy pipeline {name!r} is for {pipeline.lang!r}, not {lang!r}")
    return pipeline


def checked_pipeline(lang: str, name: str) -> str:
    """Return a name under which a worker in any folder finds a pipeline that loads here."""
    trained_pipeline(lang, name)
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@cache
def _spacy_languages() -> set[str]:
    import spacy.lang

    return {module.name for module in pkgutil.iter_modules(spacy.lang.__path__) if module.ispkg}


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Left to choose, it takes some English for Nigerian Pidgin and some Spanish for Aragonese.
    covered = _spacy_languages() | SUPPORTED_LANGUAGES | set(_NORWEGIAN)
    detector.set_languages(sorted(covered.intersection(detector.nb_classes)))
    return detector
