"""The time, memory and disk that one large archive takes in a store. Linux only.

    python benchmarks/sizes.py FILE

Each step lasts until every list shows it. Memory is each process's peak until then.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from common import LUPA, megabytes, worker
from msgspec.structs import replace

from lupanews import Client


@contextmanager
def step(name: str, pid: int, client: Client, folder: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    server = client.store.redis.info("server")["process_id"]
    disk = sum(file.stat().st_size for file in Path(folder).rglob("*")) // 2**20
    sizes = megabytes(pid, "VmHWM"), megabytes(server, "VmHWM"), disk
    print(f"| {name} | {seconds:,.2f} s | {' | '.join(f'{x:,} MB' for x in sizes)} |", flush=True)


def main() -> None:
    print("| Step | Time | Worker | Redis | Disk |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Client(data=folder) as client:
        with worker(client) as pid, step("Import", pid, client, folder):
            subprocess.run([LUPA, "import", "--wait", "--data", folder, sys.argv[1]], check=True)
        article = {"id": "new", "title": "Oil", "text": "Oil prices rose as the dollar fell."}
        with worker(client) as pid:
            with step("Restart", pid, client, folder):
                client.put(article)
            edited = list(islice(client.articles(), 100))
            with step("100 edits, one by one", pid, client, folder):
                for old in edited:
                    client.put(replace(old, title=f"Corrected: {old.title}"))


if __name__ == "__main__":
    main()
