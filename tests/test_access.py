"""Who may do what over HTTP."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import httpx

PUBLIC = {"get /v1/related", "get /v1/trending", "post /v1/events", "get /healthz"}
ARTICLES = {
    "post /v1/related",
    "post /v1/articles",
    "get /v1/articles/{id}",
    "delete /v1/articles/{id}",
    "delete /v1/readers/{id}",
}


def operations(server):
    paths = server.public.get("/openapi.json").json()["paths"]
    return {f"{method} {path}" for path, methods in paths.items() for method in methods}


def admitted(server, caller):
    def status(operation):
        method, path = operation.split()
        return caller.request(method, re.sub(r"{\w+}", "1", path)).status_code

    return {each for each in operations(server) if status(each) not in (401, 403)}


def test_each_role_can_do_only_its_job_and_a_revocation_counts_at_once(serve, lupa, client):
    server = serve("--no-worker")
    assert server.url.startswith("http://127.0.0.1:")
    tokens = {
        x: lupa("token", "create", x, "--role", x).stdout.strip()
        for x in ("cms", "editor", "metrics")
    }
    callers = {role: server.signed_in(token) for role, token in tokens.items()}
    everyone = PUBLIC | {"get /v1/whoami"}
    assert admitted(server, server.public) == admitted(server, server.signed_in("wrong")) == PUBLIC
    assert admitted(server, callers["metrics"]) == everyone | {"get /metrics"}
    assert admitted(server, callers["cms"]) == everyone | ARTICLES | {"put /v1/articles/{id}"}
    others = {"get /metrics", "put /v1/articles/{id}"}
    assert admitted(server, callers["editor"]) == operations(server) - others
    assert admitted(server, server.owner) == operations(server)

    stored = (
        str(client.store.redis.hgetall(client.store.keys.tokens)) + lupa("token", "list").stdout
    )
    assert not any(token in stored + server.log() for token in tokens.values())
    lupa("token", "revoke", "cms")
    assert admitted(server, callers["cms"]) == PUBLIC


def test_a_token_is_generated_kept_and_shown_only_on_a_terminal(serve, lupa):
    server = serve("--no-worker", LUPA_TOKEN="")
    token = lupa("token", "owner").stdout.strip()
    assert server.signed_in(token).get("/v1/whoami").json() == {"name": "owner", "role": "owner"}
    assert token not in server.log()
    assert Path(lupa.environment["LUPA_DATA"], "token").stat().st_mode & 0o077 == 0

    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "lupanews", "serve", "--port", "0", "--no-worker"]
    with subprocess.Popen(line, stderr=terminal, env=lupa.environment) as process:
        shown = ""
        while not (link := re.search(r"(http://\S+/)#token=(\S+)\s", shown)):
            shown += os.read(screen, 4096).decode()
        page = httpx.get(link[1], trust_env=False, timeout=60)
        process.terminate()
    assert (link[2], page.status_code, process.returncode) == (token, 200, 0)


def test_every_route_is_in_the_reference(serve):
    reference = (Path(__file__).parents[1] / "docs" / "http.md").read_text("utf-8")
    for operation in operations(serve("--no-worker")):
        method, path = operation.split()
        assert path.startswith("/v1/desk/") or f"`{method.upper()} {path}" in reference
