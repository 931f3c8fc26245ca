"""A loaded store: its memory, a worker's restart, and a stream of new articles against Lucene's.

    python benchmarks/live.py ENGLISH.jsonl.xz...

The last articles are held back, and arrive in each round. A restart lasts until one new article
is listed. Needs what `lucene.py` names.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lucene
from common import read, worker

from lupanews import Client
from lupanews.article import Article
from lupanews.batches import batches

STREAM = 2000
SINGLY = 300
ROUNDS = 3


def streamed(client: Client, articles: list[Article], at_once: int) -> float:
    """Return the seconds until every list shows them. They are removed again."""
    start = time.perf_counter()
    for some in batches(articles, at_once):
        client.import_articles(some, mode="force")
    seconds = time.perf_counter() - start
    client.remove(*(article.id for article in articles))
    return seconds


def main() -> None:
    articles = read(sys.argv[1:])
    kept, stream = articles[:-STREAM], articles[-STREAM:]
    with tempfile.TemporaryDirectory() as folder, Client(data=folder) as client:
        java = lucene.build(Path(folder))
        client.import_articles(kept)
        memory = client.store.redis.info("memory")["used_memory"] / len(kept)
        print(f"Redis: {memory:,.0f} bytes an article\n")
        print("| Restart | Lucene, a second | Lupa, queued | Lupa, one by one |\n|---|---|---|---|")
        for _ in range(ROUNDS):
            theirs = STREAM / float(subprocess.check_output([*java, str(STREAM), *sys.argv[1:]]))
            start = time.perf_counter()
            with worker(client):
                client.put(stream[0])
                restart = time.perf_counter() - start
                queued = (STREAM - 1) / streamed(client, stream[1:], STREAM)
                singly = SINGLY / streamed(client, stream[-SINGLY:], 1)
                client.remove(stream[0].id)
            rates = " | ".join(f"{rate:,.0f} ({rate / theirs:.2f}×)" for rate in (queued, singly))
            print(f"| {restart:.1f} s | {theirs:,.0f} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
