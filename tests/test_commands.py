import csv
import io
import json
import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import lupanews
from lupanews.cli.demo import SAMPLE
from news import ids, on, sample, until

ODD_IDS = [
    "-1",
    "007",
    "13811189083039875001",
    "7",
    "=a",
    "a/b",
    "a:b",
    "https://example.org/?a",
    "ñ 1",
]
ENGLISH = [story for story in sample() if story["lang"] == "en"]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_related_prints_what_the_function_returns(lupa):
    result = lupa("related", "-", "-n", 2, "--min-score", 0.05, "--explain", input=jsonl(ENGLISH))
    assert read(result) == lupanews.related(ENGLISH, n=2, min_score=0.05, explain=True)
    assert result.stderr == ""


@pytest.mark.parametrize("command", [["related"], ["import", "--wait"]])
def test_bad_records_are_named_and_the_rest_load(lupa, client, tmp_path, command):
    file = tmp_path / "news.jsonl"
    late = on("flood", "c", published="soon")
    file.write_text(jsonl([on("flood", "a"), {}, late]) + '{"id": \n' + jsonl([on("flood", "b")]))
    result = lupa(*command, file, status=1)
    assert f"{file}:2: missing fields 'id', 'title', 'text'" in result.stderr
    assert f"{file}:3: 'published'" in result.stderr
    assert f"{file}:4: " in result.stderr
    assert ids(read(result) or client.lists()) == ["a", "b"]


def test_an_article_s_life(lupa):
    queued = lupa("import", "-", input=jsonl(ENGLISH))
    assert "No worker is running" in queued.stderr
    id = ENGLISH[0]["id"]
    assert "20 still wait in the inbox" in lupa("show", id, status=1).stderr
    lupa("rebuild")
    [shown] = read(lupa("show", id))
    assert shown == lupanews.related(ENGLISH)[0]

    best = shown["related"][0]["id"]
    lupa("remove", best)
    assert "was removed and stays out" in lupa("import", "-", "--wait", input=jsonl(ENGLISH)).stderr
    assert best not in lupa("export", "--lists").stdout
    assert read(lupa("status"))[0].items() >= {"articles": 19, "removed": 1, "backlog": 0}.items()
    lupa("import", "-", "--wait", "--force", input=jsonl(ENGLISH))
    assert read(lupa("show", id)) == [shown]
    assert (
        "exists" in lupa("import", "-", "--insert-only", input=jsonl(ENGLISH[:1]), status=1).stderr
    )


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_an_export_imports_unchanged(lupa, client, redis_url, prefix, tmp_path, form):
    fields = {"title": "'=1+1", "tags": ["a, b", "ç"], "expires": "2999-01-01T00:00:00.5Z"}
    client.import_articles([on("flood", id, **fields) for id in ODD_IDS] + ENGLISH)
    exported = lupa("export", "--format", form).stdout
    lupa("--prefix", prefix + "2", "import", "-", "--wait", input=exported)
    with lupanews.Client(redis_url, prefix=prefix + "2") as copy:
        assert list(copy.articles()) == list(client.articles())
    assert [read(lupa("show", "--", id))[0]["id"] for id in ODD_IDS] == ODD_IDS


def test_titles_stay_text_in_a_spreadsheet_and_on_a_terminal(lupa, client):
    client.import_articles([on("flood", "a"), on("flood", "b", title="=cmd|\x1b[2J\nx")])
    [row] = csv.DictReader(io.StringIO(lupa("show", "a", "--format", "csv").stdout))
    assert (row["rank"], row["related_id"], row["title"]) == ("1", "b", "'=cmd|\x1b[2J\nx")
    assert lupa("show", "a", "--format", "table").stdout.splitlines()[1].endswith("b  =cmd| [2J x")


def test_an_export_has_every_list_after_an_expiry_with_no_worker(lupa, client):
    expiry = datetime.now(UTC) + timedelta(seconds=2)
    client.import_articles([on("flood", "a"), on("flood", "b", expires=expiry)])
    until(lambda: datetime.now(UTC) > expiry)
    assert read(lupa("export", "--lists")) == [{"id": "a", "related": []}]


def test_a_terminal_gets_progress_bars_and_a_table(lupa, tmp_path):
    (tmp_path / "news").write_text(jsonl(on(f"subject{n // 2}x", n) for n in range(300)))
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "lupanews", "related", tmp_path / "news"]
    subprocess.Popen(
        line, stdout=terminal, stderr=terminal, env=lupa.environment | {"TERM": "xterm"}
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 65536):
            shown += more
    assert b"Reading" in shown
    assert b"300/300" in shown
    assert re.search(rb"\n  0\.\d\d  299\r", shown)


def test_a_draft_may_be_text_or_json(lupa, client):
    draft, *others = ENGLISH
    client.import_articles(others)
    expected = [client.similar(draft, n=2)]
    assert len(expected[0]["related"]) == 2
    for text in (f"{draft['title']}\r\n\r\n{draft['text']}", json.dumps(draft)):
        assert read(lupa("similar", "-n", 2, input="\ufeff" + text)) == expected


def test_an_empty_maximum_age_counts_as_absent(lupa, client):
    client.import_articles({**each, "published": "2020-01-01"} for each in ENGLISH)
    id = ENGLISH[0]["id"]
    assert read(lupa("show", id, "--max-age", "")) == [client.related(id)]


def test_a_draft_that_is_nested_too_deeply_is_refused(lupa):
    assert "the draft" in lupa("similar", input='{"text":' + "[" * 100_000, status=1).stderr


def test_config_shows_and_changes_the_settings(lupa, client):
    [settings] = read(lupa("config", "n=3", "keep-copies=true", "lang=ca"))
    assert settings == client.settings()
    assert (settings["n"], settings["keep_copies"], settings["lang"]) == (3, True, "ca")
    assert "unknown setting 'size'" in lupa("config", "size=3", status=1).stderr


def test_rejects_can_be_read_and_cleared(lupa, client):
    client.store.redis.xadd(client.store.keys.inbox, {"id": "a"})
    client.wait()
    assert (
        "missing fields 'title', 'text'" in lupa("status", "--rejects", "--format", "table").stdout
    )
    assert read(lupa("status", "--clear-rejects"))[0]["rejects"] == 0


def test_bulk_insertion_goes_through_redis_cli(lupa, client):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = Path(__file__).parents[1] / "scripts" / "bulk-insert"
    subprocess.run([script, SAMPLE], env=lupa.environment | {"PATH": path}, check=True)
    client.wait()
    assert list(client.lists()) == lupanews.related(sorted(sample(), key=lambda x: x["id"]))


def test_the_demo_runs_on_a_private_server_and_its_data_stays(lupa):
    del lupa.environment["LUPA_REDIS"]
    demo = lupa("demo")
    assert "ca-" in demo.stdout
    hint = shlex.split(demo.stderr.partition("Next:")[2].splitlines()[1])
    assert read(lupa(*hint[1:]))[0]["related"]
    assert read(lupa("status"))[0]["articles"] == 0


def test_the_demo_stays_out_of_a_real_store(lupa, client, prefix):
    lupa("demo")
    client.put(on("flood", "real"))
    assert "--prefix demo" in lupa("demo", "--prefix", prefix, status=1).stderr
    assert ids(client.lists()) == ["real"]


@pytest.mark.parametrize("url", ["unix://:hunter2@{}/no.sock", "redis://:hunter2/x@", "hunter2"])
def test_a_bad_server_gets_a_message_without_the_password(lupa, tmp_path, url):
    message = lupa("status", "--redis", url.format(tmp_path), status=1).stderr
    assert message.startswith("Error: ")
    assert "hunter2" not in message


def test_reading_a_list_loads_no_heavy_library(lupa, client):
    client.put(on("flood", "a"))
    lupa.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split()[-1] for line in lupa("show", "a").stderr.splitlines()}
    assert "redis" in imported
    assert not imported & {"numba", "numpy", "rich", "spacy"}
