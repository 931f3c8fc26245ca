"""The cluster tree's recall and cost, against exact search, in memory.

    python benchmarks/tree.py FILE… [NAME=VALUE]…

The files hold one language, in date order. NAME=VALUE changes a setting, as in `lupa config`.
Times are CPU time, of one run, after a small run that loads the compiled code.
"""

import json
import sys
import time
from collections.abc import Callable
from itertools import islice

from lupanews.article import Article
from lupanews.batches import batches
from lupanews.cli.files import Files
from lupanews.flow.job import LARGEST_PIECE
from lupanews.index.candidates import Candidates
from lupanews.lists.maker import ListMaker
from lupanews.lists.row import Row
from lupanews.measure.score import Queries
from lupanews.settings import Settings
from lupanews.tree.leaves import Leaves
from lupanews.tree.recall import overlaps
from lupanews.tree.tree import Tree
from lupanews.words.analyser import Analyser


def read_lemmas(files: list[str]) -> dict[str, bytes]:
    analyser, lemmas = Analyser(Settings()), {}
    for batch in batches(item for item in Files(files) if isinstance(item, Article)):
        for article, analysis in zip(batch, analyser.analyse(batch), strict=True):
            lemmas[article.id] = analysis.lemmas
    return lemmas


class Clustered:
    """Grows a tree and makes lists through it, as a renewal does, and counts the comparisons."""

    def __init__(self, maker: ListMaker, settings: Settings) -> None:
        self.maker, self.tree = maker, Tree(maker.collection, settings)
        self.rows: dict[str, Row] = {}
        self.placing = self.members = 0

    def run(self) -> None:
        pieces = list(batches(self.maker.collection.ids, LARGEST_PIECE))
        for ids in pieces:
            self.tree.update(ids)
        self.placing = self.tree.comparisons
        leaves = Leaves(self.maker.collection, self.tree.members, self.maker.floor)
        for ids in pieces:
            self.rows.update(zip(ids, self._lists(ids, leaves), strict=True))

    def _lists(self, ids: list[str], leaves: Leaves) -> list[Row]:
        collection = self.maker.collection
        queries = collection.queries([collection.slots[id] for id in ids])
        reached = dict(zip(queries.slots.tolist(), self.tree.search(queries), strict=True))

        def search(some: Queries, depth: int) -> Candidates:
            chosen = [reached[slot] for slot in some.slots.tolist()]
            self.members += sum(len(self.tree.members[leaf]) for row in chosen for leaf in row)
            return leaves.search(some, chosen, depth)

        return self.maker.rows(queries, search=search)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(lemmas: dict[str, bytes], settings: Settings) -> dict[str, str]:
    maker, size = ListMaker.learn(lemmas, settings), len(lemmas)
    clustered, exact = Clustered(maker, settings), {}
    tree_time = cpu_seconds(clustered.run)
    exact_time = cpu_seconds(lambda: exact.update(maker.all_rows()))
    found, wanted = map(sum, zip(*overlaps(exact, clustered.rows).values(), strict=True))
    placing, total = clustered.placing, clustered.tree.comparisons + clustered.members
    return {
        "Articles": f"{size:,}",
        "Leaves": f"{len(clustered.tree.members):,}",
        "Recall": f"{found / wanted:.3f}",
        "Comparisons to place an article": f"{placing / size:,.0f}",
        "With centres, for its list": f"{(clustered.tree.comparisons - placing) / size:,.0f}",
        "With articles, for its list": f"{clustered.members / size:,.0f}",
        "All, as a share of the articles": f"{total / size**2:.2%}",
        "All lists through the tree": f"{tree_time:.1f} s",
        "All lists by exact search": f"{exact_time:.1f} s",
    }


def main() -> None:
    changes = (argument.split("=") for argument in sys.argv[1:] if "=" in argument)
    settings = Settings().changed({name: json.loads(value) for name, value in changes})
    lemmas = read_lemmas([argument for argument in sys.argv[1:] if "=" not in argument])
    measure(dict(islice(lemmas.items(), 1000)), settings)
    for name, value in measure(lemmas, settings).items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    main()
