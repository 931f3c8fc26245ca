"""The examples of `docs/connecting.md`, run as they stand."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from newsroom import SAMPLE

PAGE = (Path(__file__).parents[1] / "docs/connecting.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_cms_s_examples_publish_withdraw_and_read(server, client, lupa, tmp_path):
    (tmp_path / "archive.jsonl").write_bytes(SAMPLE.read_bytes())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = lupa.environment | {"PATH": path, "LUPA_URL": server.url, "no_proxy": "*"}

    def run(*command):
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def listed():
        return [entry["id"] for entry in client.related("en-flood-1")["related"]]

    set_up, publish, withdraw, read = blocks("sh")
    environment["CMS_TOKEN"] = run("bash", "-ec", set_up + "printenv CMS_TOKEN").split()[-1]
    run("bash", "-ec", publish)
    assert "4711" in listed()
    run("bash", "-ec", withdraw)
    assert "4711" not in listed()
    assert [x["id"] for x in json.loads(run("bash", "-ec", read))["related"]] == listed()[:3]

    [hook] = blocks("python")
    run(sys.executable, "-c", hook)
    client.wait()
    assert client.related("2025/comet")["related"][0]["id"].startswith("en-comet")


@pytest.mark.browser
def test_the_site_s_example_shows_a_styled_list(page, site, newsroom):
    [markup], [style] = blocks("html"), blocks("css")
    page.goto(site(f"<style>{style}</style>{markup.replace('https://lupa.example', newsroom.url)}"))
    first = page.get_by_role("navigation", name="Read next").get_by_role("link").first
    assert first.text_content() == newsroom.client.related("en-flood-1")["related"][0]["title"]
    assert first.evaluate("link => getComputedStyle(link).fontWeight") == "700"
