"""Why an article is in a list: each shared lemma's part of its score."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from lupanews.article import Article
from lupanews.lists.row import Entry
from lupanews.measure.distributions import Smoother
from lupanews.measure.score import DECIMALS
from lupanews.words.analyser import Analyser


def explain(
    article: Article,
    entries: list[Entry],
    find: Callable[[str], Article],
    lang: str,
    analyser: Analyser,
    smoother: Smoother,
) -> None:
    """Give each entry its `words`. Only hashes are stored, so the texts are analysed again."""
    articles = [article, *(find(entry["id"]) for entry in entries)]
    analyses = analyser.analyse([replace(each, lang=lang) for each in articles])
    spellings = analyser.lexicon(lang).spellings
    rows = smoother.distributions([analysis.lemmas for analysis in analyses], add=True)
    for row, entry in enumerate(entries, 1):
        start, end = rows.starts[row : row + 2]
        terms, i, j = np.intersect1d(
            rows.terms[: rows.starts[1]], rows.terms[start:end], True, return_indices=True
        )
        j += start
        parts = (rows.p[i] * rows.u[j] + rows.p[j] * rows.u[i]) / (rows.own[0] + rows.own[row])
        words = [spellings[hashed] for hashed in smoother.vocabulary.hashes[terms].tolist()]
        pairs = zip(words, np.round(parts, DECIMALS).tolist(), strict=True)
        entry["words"] = dict(sorted(pairs, key=lambda pair: (-pair[1], pair[0])))
