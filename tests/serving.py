"""Real `lupa serve` processes on free loopback ports.

pytest loads this as a plugin. A server shares its store with the fixtures `client` and `lupa`.
"""

import re
import subprocess
import sys
import time

import httpx
import pytest

TOKEN = "the-owner-s-token-in-tests"


def eventually(condition, seconds=60):
    """Return a condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Server:
    """`public` is an HTTP client with no token, and `owner` one with the owner's."""

    token = TOKEN

    def __init__(self, args, environment, log):
        self._log, self._clients = log, []
        line = [sys.executable, "-m", "lupanews", "serve", "--port", "0", *map(str, args)]
        with log.open("wb") as file:
            self.process = subprocess.Popen(line, stdout=file, stderr=file, env=environment)

    def wait_until_ready(self):
        eventually(lambda: "Serving on" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.url = re.search(r"Serving on (\S+)", self.log())[1]
        self.public, self.owner = self.signed_in(None), self.signed_in(self.token)
        self.public.get("/healthz")

    def signed_in(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        self._clients.append(client)
        return client

    def log(self):
        return self._log.read_text("utf-8")

    def stop(self):
        for client in self._clients:
            client.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


@pytest.fixture
def serve(lupa, tmp_path):
    """Return a function from options and environment variables to a running server."""
    servers = []

    def serve(*args, **variables):
        # A first run compiles the kernels, which takes longer than the usual limit.
        usual = {"LUPA_TOKEN": TOKEN, "LUPA_WAIT_SECONDS": "100"}
        log = tmp_path / f"serve-{len(servers)}.log"
        servers.append(Server(args, lupa.environment | usual | variables, log))
        servers[-1].wait_until_ready()
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()
    for server in servers:
        assert "Traceback" not in server.log(), server.log()
        assert TOKEN not in server.log()


@pytest.fixture
def server(serve):
    return serve()
