"""Both topologies on a real cluster with two worker JVMs, beside the embedded worker.

    python benchmarks/storm.py ARTICLES [TOPOLOGY:COMPARE_TASKS]...

Each engine is started on an empty store and warmed up with one article. Then the file is imported
from this process, all but its last articles, which are inserted one by one. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

from lupanews import Client
from lupanews.article import Article
from lupanews.private import PrivateServer
from lupanews.readers import read_articles

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from storm_cluster import Cluster

SINGLES = 100
RUNS = ("exact:1", "exact:2", "exact:4", "clustered:2")
STAGES = ("inbox", "lemmatise", "distribution", "dispatch", "descend", "compare", "rank")
WARM_UP = {
    "id": "warm-up",
    "title": "",
    "text": "A first article's well-known words.",
    "lang": "en",
}


def usage(pid: int) -> tuple[float, float]:
    """Return a process's CPU seconds so far, and its peak memory in MB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


def timed(work: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def warm_up(client: Client) -> None:
    while not client.status()["workers"]:
        time.sleep(0.1)
    client.put(WARM_UP)
    time.sleep(5)  # Lets the last components finish starting.


def measure(
    client: Client, articles: list[Article], pids: dict[str, list[int]]
) -> tuple[float, str, str]:
    """Return the load's seconds, the times of single inserts, and what each stage used."""
    before = {pid: usage(pid)[0] for each in pids.values() for pid in each}
    load = timed(client.import_articles, articles[:-SINGLES])
    used = [
        f"{stage} {median(usage(pid)[0] - before[pid] for pid in each):.1f} s "
        f"{median(usage(pid)[1] for pid in each):.0f} MB"
        for stage, each in pids.items()
        if each
    ]
    used.append(f"Redis {client.store.redis.info('memory')['used_memory'] / 2**20:.0f} MB")
    singles = [1000 * timed(client.put, article) for article in articles[-SINGLES:]]
    assert sum(1 for _ in client.lists()) == len(articles) + 1
    return (
        load,
        f"{median(singles):.0f} ms | {quantiles(singles, n=20)[-1]:.0f} ms",
        ", ".join(used),
    )


@contextmanager
def empty_store(url: str, prefix: str) -> Iterator[Client]:
    with Client(url, prefix=prefix) as client:
        yield client
        if keys := client.store.redis.keys(f"{prefix}:*"):
            client.store.redis.unlink(*keys)


def embedded(url: str, articles: list[Article], mode: str) -> float:
    command = [
        sys.executable,
        "-m",
        "lupanews",
        "worker",
        f"--{mode}",
        "--redis",
        url,
        "--prefix",
        mode,
    ]
    with (
        empty_store(url, mode) as client,
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as worker,
    ):
        try:
            warm_up(client)
            load, singles, used = measure(client, articles, {"worker": [worker.pid]})
        finally:
            worker.terminate()
            worker.wait()
    print(f"| Embedded, {mode} | {load:.1f} s | | {singles} | {used} |", flush=True)
    return load


def main() -> None:
    runs = [run.split(":") for run in sys.argv[2:] or RUNS]
    articles = [item for item in read_articles(sys.argv[1]) if isinstance(item, Article)]
    print("| Engine | Load | Ratio to the first | One insert: median | 95% | Each task's load |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder, PrivateServer(Path(folder)) as server:
        baseline = embedded(server.url, articles, "exact")
        if any(name == "clustered" for name, _ in runs):
            embedded(server.url, articles, "clustered")
        with Cluster(Path(folder, "storm"), {"LUPA_REDIS": server.url}) as cluster:
            for name, shards in runs:
                with empty_store(server.url, prefix := f"{name}{shards}") as client:
                    cluster.submit(name, {"LUPA_PREFIX": prefix, "LUPA_COMPARE_TASKS": shards})
                    warm_up(client)
                    pids = {stage: cluster.component_pids(stage) for stage in STAGES}
                    load, singles, used = measure(client, articles, pids)
                row = f"{load:.1f} s | {load / baseline:.1f} | {singles} | {used}"
                print(f"| Storm, {name}, {shards} compare | {row} |", flush=True)


if __name__ == "__main__":
    main()
