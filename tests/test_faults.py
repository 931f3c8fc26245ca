"""A few runs of the fault suite, and what must stay bounded or stop cleanly."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import faults
import processes
from lupanews.flow import planner
from lupanews.flow.worker import Worker
from lupanews.store import lists, rejects
from news import Newsroom, on, until


def test_the_promises_hold_through_every_fault():
    line = [sys.executable, faults.__file__, "2", "1"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    counts = dict(line.split(": ") for line in result.stdout.splitlines())
    assert int(counts["faults"]) == 2 * len(faults.FAULTS) - 1


@pytest.mark.parametrize(("part", "read"), [("log", "state"), ("inbox", "backlog")])
def test_the_status_counts_an_article_that_is_stored_while_it_is_read(
    client, monkeypatch, part, read
):
    client.put(on("flood", "a"), wait=False)
    worker, owner = Worker(client.store), getattr(client.store, part)

    def overtaken():
        monkeypatch.undo()
        before = getattr(owner, read)()
        worker.take()
        return before

    monkeypatch.setattr(owner, read, overtaken)
    status = client.store.status()
    assert status["backlog"] or status["unranked_batches"]


def test_constant_edits_grow_neither_the_store_nor_a_worker_s_index(client, monkeypatch):
    monkeypatch.setattr(planner, "SMALL_STORE", 0)
    monkeypatch.setattr(lists, "_KEPT_LOG", 20)
    newsroom, worker, store = Newsroom(seed=1), Worker(client.store), client.store
    with worker.duty.kept():
        for number in range(0, 600, 4):
            edits = [newsroom.write(f"a{(number + n) % 100}") | {"lang": "en"} for n in range(4)]
            client.import_articles(edits, wait=False)
            worker.step()
            assert len(worker._mender._replica.maker("en").collection.ids) <= 130
            assert store.redis.xlen(store.keys.log) <= 21
            assert store.inbox.backlog() == 0


@pytest.mark.parametrize(("limit", "value"), [("MAX_REJECTS", 20), ("MAX_BYTES", 25_000)])
def test_the_oldest_rejects_give_way_and_are_counted(client, monkeypatch, limit, value):
    monkeypatch.setattr(rejects, limit, value)
    for number in range(50):
        client.store.redis.xadd(client.store.keys.inbox, {"id": number, "text": "x" * 1000})
    client.wait()
    kept = [int(reject.id) for reject in client.rejects()]
    assert 15 <= len(kept) <= 20
    assert kept == list(range(client.status()["dropped_rejects"], 50))


def is_reading(process):
    return "pipe" in Path(f"/proc/{process.pid}/wchan").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks at /proc")
@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("related -", signal.SIGINT),
        ("evaluate - --field story", signal.SIGTERM),
        ("similar", signal.SIGINT),
        ("import - --wait", signal.SIGTERM),
        ("import - --wait", signal.SIGINT),
        ("worker", signal.SIGINT),
        ("serve --port 0", signal.SIGINT),
        ("serve --port 0", signal.SIGTERM),
        ("rebuild", signal.SIGINT),
        ("export", signal.SIGTERM),
        ("remove a --erase", signal.SIGTERM),
    ],
)
def test_a_signal_stops_a_command_and_all_that_it_started(lupa, client, command, ending):
    name, store = command.split()[0], client.store
    if waits_for_a_worker := name in ("rebuild", "export", "remove"):
        client.put(on("flood", "a"), wait=False)
        store.redis.zadd(store.keys.workers, {"stuck": 2**50})
    line = [sys.executable, "-m", "lupanews", *command.split()]
    pipe, calls = subprocess.PIPE, lambda: store.redis.client_list()
    with subprocess.Popen(line, stdin=pipe, stderr=pipe, env=lupa.environment) as process:
        try:
            if name in ("worker", "serve"):
                until(store.workers.alive)
            elif waits_for_a_worker:
                until(lambda: any(each["cmd"] == "zrange" for each in calls()))
            else:
                until(lambda: is_reading(process))
            children = processes.descendants(process.pid)
            os.kill(process.pid, ending)
            assert process.wait(30) == (name not in ("worker", "serve"))
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    assert not any(map(processes.is_alive, children))
    assert store.workers.alive() == ["stuck"] * waits_for_a_worker
