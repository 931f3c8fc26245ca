"""What the Python peers share: the texts that go in, and the lists that come out."""

import json
import lzma
import sys
from collections.abc import Iterable

WORDS = 1000
"""About as much as Lupa reads."""


def read() -> tuple[list[str], list[str]]:
    """Return the ids and the texts of the files on the command line."""
    ids, texts = [], []
    for path in sys.argv[1:]:
        with lzma.open(path) as lines:
            for article in map(json.loads, lines):
                text = article["text"]
                if len(text) > 4 * WORDS:
                    text = " ".join(text.split(maxsplit=WORDS)[:WORDS])
                ids.append(article["id"])
                texts.append(f"{article['title']} {text}")
    return ids, texts


def write(ids: list[str], rows: Iterable[tuple[list[int], list[float]]]) -> None:
    for own, (others, scores) in enumerate(rows):
        pairs = zip(others, scores, strict=True)
        related = [{"id": ids[other], "score": score} for other, score in pairs if other != own]
        print(json.dumps({"id": ids[own], "related": related[:5]}))
