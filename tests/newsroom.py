"""A server with the sample, which a module's tests share, and a site at another origin."""

import json
import os
import threading
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import lupanews

SAMPLE = Path(lupanews.__file__).with_name("sample") / "articles.jsonl"
MARKUP = "<img src=x onerror=alert(1)>"
HOSTILE = {
    "id": "odd/../id?&#",
    "title": MARKUP,
    "text": "The comet crosses the night sky, and astronomers point a telescope at its tail.",
    "url": " JavaScript:alert(2)",
    "image": "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==",
    "section": "<script>alert(3)</script>",
    "lang": "en",
}


def sample():
    records = map(json.loads, SAMPLE.read_text("utf-8").splitlines())
    return {each["id"]: {**each, "url": f"https://news.example/{each['id']}"} for each in records}


@pytest.fixture(scope="module")
def newsroom(redis_url, tmp_path_factory):
    """A `serving.Server` whose `client` is on the same store. A test changes only its own story."""
    from serving import TOKEN, Server

    prefix = f"test-{uuid.uuid4().hex[:8]}"
    environment = {name: x for name, x in os.environ.items() if not name.startswith("LUPA_")}
    environment |= {"LUPA_REDIS": redis_url, "LUPA_PREFIX": prefix, "LUPA_TOKEN": TOKEN}
    environment |= {"LUPA_WAIT_SECONDS": "100"}
    server = Server([], environment, tmp_path_factory.mktemp("newsroom") / "serve.log")
    try:
        server.wait_until_ready()
        with lupanews.Client(redis_url, prefix=prefix) as server.client:
            server.client.import_articles([*sample().values(), HOSTILE])
            yield server
    finally:
        server.stop()
    assert "Traceback" not in server.log(), server.log()


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture
def site(tmp_path):
    """Return a function from a page's markup to its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()

        def publish(markup):
            start = '<!doctype html><html lang="en-GB"><meta charset="utf-8">'
            (tmp_path / "story.html").write_text(start + markup, "utf-8")
            return f"http://127.0.0.1:{web.server_port}/story.html"

        yield publish
        web.shutdown()
