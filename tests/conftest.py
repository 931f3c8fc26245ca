import os
import signal
import subprocess
import sys
import uuid

import pytest

import lupanews
from lupanews.private import PrivateServer

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """Keep every test away from the stores of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("LUPA_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LUPA_DATA", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with PrivateServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def client(redis_url, prefix):
    with lupanews.Client(redis_url, prefix=prefix) as client:
        yield client


@pytest.fixture(params=["batch", "store"])
def lists_of(request):
    """Return a function from articles and settings to each id's entries, on either engine."""

    def lists_of(articles, explain=False, **settings):
        if request.param == "batch":
            found = lupanews.related(articles, explain=explain, **settings)
        else:
            client = request.getfixturevalue("client")
            client.remove(*(article.id for article in client.articles()))
            client.configure(settings)
            client.import_articles(articles, mode="force")
            found = [client.related(each["id"], explain=explain) for each in client.lists()]
        return {each["id"]: each["related"] for each in found}

    return lists_of


class Command:
    """Runs `lupa` as a process of its own."""

    def __init__(self, environment):
        self.environment = environment
        self.started = []

    def __call__(self, *args, input=None, status=0):
        result = subprocess.run(
            self._line(args), input=input, capture_output=True, text=True, env=self.environment
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def start(self, *args):
        process = subprocess.Popen(self._line(args), stderr=subprocess.PIPE, env=self.environment)
        self.started.append(process)
        return process

    def worker(self):
        process = self.start("worker")
        assert b"is ready" in process.stderr.readline()
        return process

    def _line(self, args):
        return [sys.executable, "-m", "lupanews", *map(str, args)]


@pytest.fixture
def lupa(redis_url, prefix, own_environment):
    command = Command({**os.environ, "LUPA_REDIS": redis_url, "LUPA_PREFIX": prefix})
    yield command
    for process in command.started:
        process.kill()
        process.communicate()
