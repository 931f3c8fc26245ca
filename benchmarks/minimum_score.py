"""How the minimum score trades wrong entries against missed ones, on labelled news.

    python benchmarks/minimum_score.py DATA

DATA holds `cnrec`, `lee`, `semeval22_fr` (each with `articles.jsonl.gz` and `pairs.tsv`) and
`ecbplus` (whose articles have a `story`). Prints F1 over the labelled pairs at each minimum.
"""

import csv
import gzip
import json
import sys
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import Any

import lupanews

MINIMUMS = (0.04, 0.06, 0.08, 0.1, 0.12, 0.15, 0.2)
RELATED_FROM = {"cnrec": 0.5, "lee": 0.6, "semeval22_fr": 2.5, "ecbplus": None}
"""The label from which a pair counts as related: the middle of each set's scale."""

Pair = frozenset[str]


def read(folder: Path) -> list[dict[str, Any]]:
    files = sorted(folder.glob("*.jsonl.gz"))
    return [
        json.loads(line)
        for file in files
        for line in gzip.decompress(file.read_bytes()).splitlines()
    ]


def labels(folder: Path, articles: list[dict[str, Any]]) -> dict[Pair, bool]:
    if (least := RELATED_FROM[folder.name]) is None:
        return {
            Pair((a["id"], b["id"])): a["story"] == b["story"] for a, b in combinations(articles, 2)
        }
    rows = csv.DictReader((folder / "pairs.tsv").read_text().splitlines(), delimiter="\t")
    return {Pair((row["id_a"], row["id_b"])): float(row["score"]) >= least for row in rows}


def f1_by_minimum(folder: Path) -> list[float]:
    articles = read(folder)
    lists = lupanews.related(articles, n=100, min_score=min(MINIMUMS), keep_copies=True)
    scores = {Pair((x["id"], e["id"])): e["score"] for x in lists for e in x["related"]}
    truth = labels(folder, articles)
    results = []
    for minimum in MINIMUMS:
        found = [
            truth[pair] for pair, score in scores.items() if pair in truth and score >= minimum
        ]
        results.append(2 * sum(found) / (len(found) + sum(truth.values())))
    return results


def main() -> None:
    table = {name: f1_by_minimum(Path(sys.argv[1], name)) for name in RELATED_FROM}
    table["mean"] = [mean(column) for column in zip(*table.values(), strict=True)]
    print("| Minimum score |", " | ".join(map(str, MINIMUMS)), "|")
    print("|---" * (len(MINIMUMS) + 1) + "|")
    for name, row in table.items():
        print(f"| {name} |", " | ".join(f"{value:.2f}" for value in row), "|")


if __name__ == "__main__":
    main()
