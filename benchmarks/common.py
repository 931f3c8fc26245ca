"""What several benchmarks need."""

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lupanews import Client
from lupanews.article import Article
from lupanews.readers import Options, read_articles

LUPA = Path(sys.executable).with_name("lupa")


def read(paths: Iterable[str], **columns: str) -> list[Article]:
    items = (item for path in paths for item in read_articles(path, Options(columns=columns)))
    return [item for item in items if isinstance(item, Article)]


@contextmanager
def worker(client: Client) -> Iterator[int]:
    """Run `lupa worker` on the client's store, and give its process id."""
    with subprocess.Popen([LUPA, "worker", "--redis", client.url], stderr=subprocess.PIPE) as child:
        try:
            child.stderr.readline()  # Its heartbeat has begun, so the client leaves the work to it.
            yield child.pid
        finally:
            child.terminate()


def megabytes(pid: int, field: str = "VmRSS") -> int:
    """Return a process's memory, or with "VmHWM" its peak. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) // 1024
