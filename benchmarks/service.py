"""The HTTP service on a loaded store. Needs `wrk`.

    python benchmarks/service.py DATA_FOLDER

It runs Lupa's app with two more routes, which do nothing, and a worker beside it. The articles
that it writes are halves of stored ones, and are removed again, so give it a store of its own.
"""

import multiprocessing
import random
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import quote

import httpx
from fastapi import Response
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

from lupanews import Client
from lupanews.article import Article
from lupanews.web import server
from lupanews.web.app import create_app
from lupanews.web.child import child_worker
from lupanews.web.service import Options

REQUESTS = 200
ROUNDS = 3
SCRIPT = """local paths, n = {%s}, 0
request = function() n = n %% #paths + 1 return wrk.format(nil, paths[n]) end"""


def ahead_of_the_router(app: ASGIApp) -> ASGIApp:
    """Stored lists are answered before FastAPI's router, so give an empty answer there too."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        await (Response() if scope.get("path") == "/bare" else app)(scope, receive, send)

    return answer


def serve(options: Options, listener: socket.socket) -> None:
    async def empty() -> Response:
        return Response()

    app = create_app(options)
    app.add_api_route("/empty", empty)
    app.router.routes.insert(0, app.router.routes.pop())  # Matched first, which favours it.
    app.user_middleware.append(Middleware(ahead_of_the_router))
    server.run(app, listener)


def rate(url: str, paths: Sequence[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "paths.lua")
        script.write_text(SCRIPT % ",".join(f'"{path}"' for path in paths))
        line = ["wrk", "-t1", "-c64", "-d4s", "-s", script, url]
        report = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def latencies(
    name: str, send: Callable[[Article], httpx.Response], articles: list[Article]
) -> None:
    times = []
    for article in articles:
        start = time.perf_counter()
        status = send(article).status_code
        times.append(1000 * (time.perf_counter() - start))
        assert status in (200, 201), status
    print(f"| {name} | {median(times):.0f} ms | {quantiles(times, n=20)[-1]:.0f} ms |", flush=True)


def measure(http: httpx.Client, ids: list[str], articles: list[Article]) -> None:
    def half(article: Article) -> dict[str, str | None]:
        return {
            "title": article.title,
            "text": article.text[: len(article.text) // 2],
            "lang": article.lang,
        }

    def get(article: Article, **query: object) -> httpx.Response:
        return http.get("/v1/related", params={"id": article.id, **query})

    def put(article: Article) -> httpx.Response:
        return http.put(
            f"/v1/articles/half-{quote(article.id, safe='')}?wait=true", json=half(article)
        )

    shown = {x.id: [entry["id"] for entry in get(x).json()["related"][:2]] for x in articles}
    for _ in range(2):  # Waits for both indexes to load.
        put(articles[0]), http.post("/v1/related", json=half(articles[0]))
    print("| Request | Median | 95% |\n|---|---|---|")
    latencies("A draft", lambda x: http.post("/v1/related", json=half(x)), articles)
    latencies(
        "A draft, explained", lambda x: http.post("/v1/related?explain=1", json=half(x)), articles
    )
    latencies("A list without its first two", lambda x: get(x, exclude=shown[x.id]), articles)
    latencies("A list of 10", lambda x: get(x, n=10), articles)
    latencies("`PUT ?wait=true`", put, articles[1:])
    gone = lambda x: http.delete(f"/v1/articles/half-{quote(x.id, safe='')}?wait=true")  # noqa: E731
    latencies("`DELETE ?wait=true`", gone, articles)

    url, paths = str(http.base_url), [f"/v1/related?id={quote(id, safe='')}" for id in ids]
    kinds = {"Stored lists": paths, "Empty route": ["/empty"], "Empty, no router": ["/bare"]}
    rounds = [{name: rate(url, each) for name, each in kinds.items()} for _ in range(ROUNDS)]
    print("\n| Answer | A second | Stored lists, as a ratio to it |\n|---|---|---|")
    for name in kinds:
        ratios = ", ".join(f"{each['Stored lists'] / each[name]:.2f}" for each in rounds)
        print(f"| {name} | {median(each[name] for each in rounds):,.0f} | {ratios} |")


def main() -> None:
    with Client(data=sys.argv[1]) as client, server.listen("127.0.0.1", 0) as listener:
        ids = random.Random(0).sample(
            [id for id in client.store.archive.ids() if not id.startswith("half-")], 5000
        )
        articles = [client.article(id) for id in ids[:REQUESTS]]
        options = Options(client.url, None, secrets.token_hex(), wait_seconds=120)
        process = multiprocessing.get_context("spawn").Process(
            target=serve, args=(options, listener)
        )
        process.start()
        headers = {"Authorization": f"Bearer {options.token}"}
        http = httpx.Client(
            base_url=server.address(listener), headers=headers, timeout=120, trust_env=False
        )
        try:
            with child_worker(client.url, None), http:
                measure(http, ids, articles)
        finally:
            process.terminate()
            process.join()


if __name__ == "__main__":
    main()
