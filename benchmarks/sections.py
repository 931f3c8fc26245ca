"""How often the suggested section is right, predicting each article before learning from it.

    python benchmarks/sections.py FILE...

A file that is sorted by section would be too easy, so the articles come in five seeded random
orders. Exact repeats are left out, and no suggestion counts as a wrong one.
"""

import random
import sys
from collections import Counter
from statistics import mean

from lupanews.article import Article
from lupanews.cli.files import Files
from lupanews.settings import Settings
from lupanews.signals.news.follower import in_order
from lupanews.signals.news.logistic import Classifier
from lupanews.words.analyser import Analyser

ORDERS = 5


def measure(path: str) -> str:
    read = (x for x in Files([path]) if isinstance(x, Article) and x.section)
    articles = list({(x.title, x.text): x for x in read}.values())
    analyses = Analyser(Settings()).analyse(articles)
    cases = [(in_order(y.lemmas), x.section or "") for x, y in zip(articles, analyses, strict=True)]
    shares = []
    for seed in range(ORDERS):
        random.Random(seed).shuffle(cases)
        model, right = Classifier(), 0
        for lemmas, section in cases:
            right += next(iter(model.predict(lemmas)), None) == section
            model.learn(lemmas, section)
        shares.append(right / len(cases))
    sizes = Counter(section for _, section in cases)
    return (
        f"| {path} | {len(cases):,} | {len(sizes)} | {max(sizes.values()) / len(cases):.1%} "
        f"| {mean(shares):.1%} ({min(shares):.1%}–{max(shares):.1%}) |"
    )


if __name__ == "__main__":
    print("| Set | Articles | Sections | The largest | Right (range) |\n|---|---|---|---|---|")
    for each in sys.argv[1:]:
        print(measure(each), flush=True)
