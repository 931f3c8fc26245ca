"""The default measure against the baselines, on eight labelled tasks, and the lemmas' accuracy.

    python benchmarks/relevance.py DATA

DATA has a folder for each set, with `*.jsonl.gz` and, where people labelled pairs, `pairs.tsv`.
"""

import gzip
import sys
from pathlib import Path

import common
import numpy as np

from lupanews.article import Article
from lupanews.evaluation.judging import DEFAULT, Figure, judge
from lupanews.evaluation.labels import Task, by_field, by_leads, by_pairs
from lupanews.readers.pairs import read_pairs
from lupanews.settings import Settings
from lupanews.words.languages import lemmatiser

DATA = Path(sys.argv[1])
MEASURES = (DEFAULT, "tfidf", "bm25", "epsilon")
CONTENT_WORDS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")


def read(*folders: str, **columns: str) -> list[Article]:
    files = [file for folder in folders for file in sorted((DATA / folder).glob("*.jsonl.gz"))]
    return common.read(map(str, files), **columns)


def paired(folder: str) -> Task:
    return by_pairs(read(folder), read_pairs(str(DATA / folder / "pairs.tsv")))


def by_section(articles: list[Article]) -> Task:
    """Exact repeats are left out: any measure finds those."""
    return by_field({x.text: x for x in articles}.values(), lambda x: [x.section or ""])


def row(name: str, figures: dict[str, Figure]) -> None:
    best = max(figures["tfidf"], figures["bm25"], key=lambda figure: figure.value)
    lead = figures[DEFAULT].less(best)
    values = " | ".join(f"{figures[measure].value:.3f}" for measure in MEASURES)
    interval = "{:+.3f} to {:+.3f}".format(*lead.interval)
    print(f"| {name} | {values} | {lead.value:+.3f} ({interval}) | {lead.verdict} |", flush=True)


def lemma_accuracy(lang: str) -> float:
    lines = gzip.decompress((DATA / f"lemmas/{lang}.tsv.gz").read_bytes()).decode().splitlines()
    rows = [line.split("\t") for line in lines if line.endswith(CONTENT_WORDS)]
    lemma_of = lemmatiser(lang)
    return sum(lemma_of(form).lower() == lemma.lower() for form, lemma, _ in rows) / len(rows)


def main() -> None:
    tasks = {
        "CNRec": ("ndcg5", paired("cnrec")),
        "ECB+": ("ndcg5", by_section(read("ecbplus", section="story"))),
        "Lee": ("pearson", paired("lee")),
        "SemEval, French": ("pearson", paired("semeval22_fr")),
        "BBC": ("ndcg5", by_section(read("bbc"))),
        "Reuters-21578": ("ndcg5", by_field(read("reuters21578"), lambda x: x.tags)),
        "Lead → body, Spanish": ("ndcg5", by_leads(read("es_news_sar"))),
        "Lead → body, Catalan": ("ndcg5", by_leads(read("ca_3cat", "ca_softcatala"))),
    }
    print("| Set | Lupa | TF-IDF | BM25 | ε | Lead over the better of TF-IDF and BM25 | |")
    print("|---" * 7 + "|")
    table = []
    for name, (figure, task) in tasks.items():
        table.append(judge(task, Settings(), with_tags=False)[figure])
        row(name, table[-1])
    means = {
        measure: Figure(*(np.mean([each[measure][i] for each in table], axis=0) for i in (0, 1)))
        for measure in MEASURES
    }
    row("Mean", means)
    for lang in ("ca", "es", "en", "fr", "de", "it", "pt"):
        print(f"Lemmas, {lang}: {lemma_accuracy(lang):.1%}")


if __name__ == "__main__":
    main()
