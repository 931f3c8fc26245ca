"""A worker and its store under constant edits and bad entries. Linux only.

    python benchmarks/soak.py COUNT ROUNDS FILE...

The store holds COUNT articles. In each round every one gets the text of another of the files'
articles, a few at a time, and as many bad entries arrive.
"""

import subprocess
import sys
import tempfile
import time
from itertools import cycle

from common import LUPA, megabytes, read
from msgspec.structs import replace

from lupanews import Client
from lupanews.batches import batches

AT_ONCE = 10


def one_round(client: Client, count: int, articles: cycle) -> None:
    for ids in batches(range(count), AT_ONCE):
        edits = [replace(next(articles), id=str(id)) for id in ids]
        for edit in edits:
            client.store.redis.xadd(client.store.keys.inbox, {"id": edit.id, "title": edit.title})
        client.import_articles(edits)


def main() -> None:
    count, rounds, articles = int(sys.argv[1]), int(sys.argv[2]), cycle(read(sys.argv[3:]))
    with tempfile.TemporaryDirectory() as folder, Client(data=folder) as client:
        worker, store = subprocess.Popen([LUPA, "worker", "--data", folder]), client.store
        try:
            while not store.workers.alive():
                time.sleep(0.1)
            print("| Writes | Worker | Redis | Inbox | Log | Rejects |\n|---|---|---|---|---|---|")
            for number in range(1, rounds + 1):
                one_round(client, count, articles)
                used = store.redis.info("memory")["used_memory"] // 2**20
                counts = store.inbox.backlog(), store.redis.xlen(store.keys.log)
                cells = [f"{number * count:,}", f"{megabytes(worker.pid)} MB", f"{used} MB"]
                cells += [f"{x:,}" for x in (*counts, store.rejects.count())]
                print(f"| {' | '.join(cells)} |", flush=True)
        finally:
            worker.terminate()
            worker.wait()


if __name__ == "__main__":
    main()
