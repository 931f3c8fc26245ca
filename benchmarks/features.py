"""Each feature through each interface, on a store of the first COUNT articles of some files.

    python benchmarks/features.py COUNT FILE...

`lupa serve` runs throughout. Prints medians. The articles that it writes are halves of stored ones.
"""

import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from statistics import median
from xml.sax.saxutils import escape

import httpx
from common import LUPA, read

from lupanews import Client, related
from lupanews.article import Article

OFTEN, FORMATTED = 25, 10_000


def timed(name: str, work: Callable[[Article], object], articles: Sequence[Article]) -> None:
    times = []
    for article in articles:
        start = time.perf_counter()
        work(article)
        times.append(time.perf_counter() - start)
    seconds = median(times)
    shown = f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.2g} ms"
    print(f"| {name} | {shown} |", flush=True)


def half(article: Article, cut: int = 2) -> dict[str, str]:
    text = article.text[: len(article.text) // cut]
    return {"id": f"half-{article.id}", "title": article.title, "text": text, "lang": article.lang}


def lupa(*arguments: object, input: str = "", **environment: str) -> None:
    line = [LUPA, *map(str, arguments)]
    subprocess.run(
        line, input=input.encode(), env=os.environ | environment, capture_output=True, check=True
    )


def python(client: Client, some: Sequence[Article]) -> None:
    ages = timedelta(days=36500)
    timed("Python: a list", lambda x: client.related(x.id), some)
    timed("Python: filtered", lambda x: client.related(x.id, n=10, max_age=ages), some)
    timed("Python: a draft", lambda x: client.similar(half(x)), some)
    timed("Python: insert", lambda x: client.put(half(x)), some)
    timed("Python: edit", lambda x: client.put(half(x, 3)), some)
    timed("Python: pin", lambda x: client.set_rule("pin", f"half-{x.id}", on=x.id), some)
    timed("Python: remove", lambda x: client.remove(f"half-{x.id}"), some)


def redis(client: Client, some: Sequence[Article]) -> None:
    server = client.store.redis

    def insert(article: Article) -> None:
        server.xadd("lupa:inbox", half(article) | {"mode": "force"})
        while not server.exists(f"lupa:related:half-{article.id}"):
            time.sleep(0.001)

    timed("Redis: a list", lambda x: server.get(f"lupa:related:{x.id}"), some)
    timed("Redis: insert", insert, some)


def web(http: httpx.Client, some: Sequence[Article]) -> None:
    def get(path: str, **query: object) -> None:
        http.get(path, params=query).raise_for_status()

    def send(method: str, path: str, body: object = None) -> None:
        http.request(method, path, json=body).raise_for_status()

    timed("HTTP: a list", lambda x: get("/v1/related", id=x.id), some)
    timed("HTTP: filtered", lambda x: get("/v1/related", id=x.id, n=10, max_age="100y"), some)
    timed("HTTP: a draft", lambda x: send("POST", "/v1/related", half(x)), some)
    timed("HTTP: edit", lambda x: send("PUT", f"/v1/articles/half-{x.id}?wait=1", half(x, 4)), some)
    timed("HTTP: remove", lambda x: send("DELETE", f"/v1/articles/half-{x.id}?wait=1"), some)
    timed("Desk: a draft", lambda x: send("POST", "/v1/desk/draft", half(x)), some)
    timed("Desk: find", lambda x: get("/v1/desk/find", q=x.title[:12]), some)
    timed("Desk: graph", lambda x: get("/v1/desk/graph", id=x.id), some)
    timed("Desk: status", lambda x: get("/v1/desk/status"), some)


def commands(some: Sequence[Article], folder: Path) -> None:
    timed("`--help`", lambda x: lupa("--help"), some)
    timed("`show`", lambda x: lupa("show", x.id), some)
    timed("`show --explain`", lambda x: lupa("show", x.id, "--explain"), some)
    timed("`show`, filtered", lambda x: lupa("show", x.id, "-n", 10, "--max-age", "100y"), some)
    timed("`similar`", lambda x: lupa("similar", input=half(x)["text"]), some)
    line = ("import", "-", "--force", "--wait")
    timed("`import`, one article", lambda x: lupa(*line, input=json.dumps(half(x))), some)
    timed("`remove`", lambda x: lupa("remove", f"half-{x.id}"), some)
    for name in ("status", "export", "export --lists", "rebuild"):
        timed(f"`{name}`", lambda x, name=name: lupa(*name.split()), some[:1])
    cache = str(folder / "compiled")
    for name in ("`demo`, compiling", "`demo`"):
        line = ("demo", "--data", folder / name)
        timed(name, lambda x, line=line: lupa(*line, NUMBA_CACHE_DIR=cache), some[:1])


def formats(articles: Sequence[Article], folder: Path) -> None:
    records = [{"id": x.id, "title": x.title, "text": x.text} for x in articles]
    (folder / "a.json").write_text(json.dumps(records))
    (folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([list(records[0]), *(list(x.values()) for x in records)])
    item = "<item><guid>{}</guid><title>{}</title><description>{}</description></item>"
    printable = dict.fromkeys(set(range(32)) - {10})
    items = "".join(item.format(*map(escape, x.values())) for x in records).translate(printable)
    (folder / "a.rss").write_text(f"<rss><channel>{items}</channel></rss>")
    (folder / "markdown").mkdir()
    for number, x in enumerate(articles):
        page = f"---\ntitle: {json.dumps(x.title)}\n---\n{x.text}"
        (folder / f"markdown/{number}.md").write_text(page)
    for name in ("a.jsonl", "a.json", "a.csv", "a.rss", "markdown"):
        label = f"`import --dry-run`, {len(records):,} as {name.removeprefix('a.')}"
        timed(label, lambda x, name=name: lupa("import", "--dry-run", folder / name), articles[:1])


def main() -> None:
    articles = read(sys.argv[2:])[: int(sys.argv[1])]
    some = articles[:: len(articles) // OFTEN][:OFTEN]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, Client(data=folder) as client:
        os.environ |= {"LUPA_REDIS": client.url, "LUPA_TOKEN": os.urandom(16).hex()}
        print(f"| Work | {len(articles):,} articles |\n|---|---|")
        related(some)  # Loads the libraries, which the commands' times include.
        timed("Python: `related`", lambda x: related(articles), some[:1])
        timed("Python: import", lambda x: client.import_articles(articles), some[:1])
        server = subprocess.Popen([LUPA, "serve", "--port", str(port)], stderr=subprocess.DEVNULL)
        headers = {"Authorization": f"Bearer {os.environ['LUPA_TOKEN']}"}
        address = f"http://127.0.0.1:{port}"
        try:
            with httpx.Client(base_url=address, headers=headers, timeout=300) as http:
                for _ in range(600):
                    with suppress(httpx.TransportError):
                        if http.get("/healthz") and client.store.workers.alive():
                            break
                    time.sleep(0.1)
                python(client, some)
                redis(client, some)
                web(http, some)
                commands(some[:3], Path(folder))
        finally:
            server.terminate()
            server.wait()
        formats(articles[:FORMATTED], Path(folder))


if __name__ == "__main__":
    main()
