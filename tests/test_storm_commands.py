"""`lupa storm run`, `lupa storm submit` and plain `sparse run`."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

import lupanews
from lupanews.storm.home import VERSION
from processes import descendants, is_alive
from storm_cluster import ROOT, Cluster

LUPA = [sys.executable, "-m", "lupanews"]
SCRIPTS = sysconfig.get_path("scripts")
SAMPLE = ROOT / "src/lupanews/sample/articles.jsonl"
PATIENCE_SECONDS = 120

needs_the_extra = pytest.mark.skipif(not find_spec("streamparse"), reason="no extra `storm`")

# Stands in for `ssh -L SOCKET:HOST:PORT`, for one connection.
FORWARDING_SSH = """
import pathlib, select, socket, sys
pathlib.Path(sys.argv[0] + ".words").write_text(" ".join(sys.argv[1:]))
path, host, port = sys.argv[sys.argv.index("-L") + 1].split(":")
server = socket.socket(socket.AF_UNIX)
server.bind(path + "~")
server.listen()
pathlib.Path(path + "~").rename(path)
near, far = server.accept()[0], socket.create_connection(("127.0.0.1", port))
while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
    (far if source is near else near).sendall(data)
"""


def eventually(condition, explain=str):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.2)


def program(folder, name, text, interpreter="/bin/sh"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!{interpreter}\n{text}\n")
    (folder / name).chmod(0o755)
    return folder


def assert_gets_listed(client, explain, is_alive=lambda: True):
    """Queue the sample, and leave all the work to the topology."""
    articles = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]
    client.import_articles(articles, wait=False)
    eventually(lambda: is_alive() and len(list(client.lists())) == len(articles), explain)
    assert any(each["related"] for each in client.lists())


def listening_addresses(pids):
    table = subprocess.check_output(["ss", "-Hlntup"], text=True).splitlines()
    ours = [row for row in table if set(map(int, re.findall(r"pid=(\d+)", row))) & set(pids)]
    return {row.split()[4].rpartition(":")[0] for row in ours}


class Run:
    """A command in a process group of its own, as a terminal would start it."""

    def __init__(self, process, log):
        self.process = process
        self.output = log.read_text

    def is_alive(self):
        assert self.process.poll() is None, self.output()
        return True

    def pids_with(self, word):
        family = descendants(self.process.pid)
        return [pid for pid, words in family.items() if word in " ".join(words)]

    def await_components(self):
        eventually(lambda: self.is_alive() and self.pids_with("streamparse_run"), self.output)

    @contextmanager
    def leaving_no_process(self):
        family = descendants(self.process.pid)
        yield
        self.process.wait(PATIENCE_SECONDS)
        eventually(lambda: not any(map(is_alive, family)), lambda: family)


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*line, cwd=tmp_path, **environment):
        log = tmp_path / "output"
        (tmp_path / "temporary").mkdir()
        environment = {**os.environ, "TMPDIR": tmp_path / "temporary", **environment}
        with log.open("w") as file:
            process = subprocess.Popen(
                line,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                process_group=0,
                # A shell has its background jobs ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        started.append(process)
        return Run(process, log)

    yield start
    for process in started:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.mark.storm
def test_run_lists_articles_from_a_wheel_without_lein_or_an_outside_port(start, tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT]
    subprocess.run(pip, check=True)
    no_lein = program(tmp_path / "bin", "lein", "exit 1")
    path = os.pathsep.join([str(no_lein), *(p for p in os.get_exec_path() if p != SCRIPTS)])
    options = ["--data", "store", "--prefix", "paper", "--compare-tasks", "3"]
    run = start(*LUPA, "storm", "run", "exact", *options, PATH=path, PYTHONPATH=site)
    run.await_components()
    assert run.pids_with(f"{site}/lupanews/storm/files")

    with lupanews.Client(data=tmp_path / "store", prefix="paper") as client:
        assert_gets_listed(client, run.output, run.is_alive)
    assert len(run.pids_with("Compare")) == 3
    addresses = listening_addresses([run.process.pid, *descendants(run.process.pid)])
    assert addresses
    assert addresses <= {"127.0.0.1", "[::ffff:127.0.0.1]"}

    with run.leaving_no_process():
        run.process.terminate()
    assert run.process.returncode == 0
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.storm
def test_run_leaves_nothing_behind_when_it_is_killed(start, tmp_path, redis_url, prefix):
    run = start(*LUPA, "storm", "run", "clustered", "--redis", redis_url, "--prefix", prefix)
    run.await_components()
    with run.leaving_no_process():
        run.process.kill()
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.storm
def test_run_fails_when_storm_stops(start, redis_url, prefix):
    run = start(*LUPA, "storm", "run", "exact", "--redis", redis_url, "--prefix", prefix)
    run.await_components()
    with run.leaving_no_process():
        os.kill(run.pids_with("LocalCluster")[0], signal.SIGKILL)
    assert run.process.returncode == 1
    assert "Error: Storm stopped" in run.output()


@pytest.mark.storm
def test_sparse_run_lists_articles_until_ctrl_c(start, tmp_path, client, redis_url, prefix):
    project = tmp_path / "project"
    for name in ("src", "topologies"):
        shutil.copytree(ROOT / name, project / name)
    for name in ("project.clj", "config.json"):
        shutil.copy(ROOT / name, project)
    run = start(
        *("sparse", "run", "-e", "local", "-n", "clustered"),
        cwd=project,
        PATH=SCRIPTS + os.pathsep + os.environ["PATH"],
        LEIN_ROOT="1",
        LUPA_REDIS=redis_url,
        LUPA_PREFIX=prefix,
    )
    run.await_components()
    assert_gets_listed(client, run.output, run.is_alive)
    with run.leaving_no_process():
        os.killpg(run.process.pid, signal.SIGINT)


@pytest.mark.storm
def test_submit_directly_and_through_a_tunnel(tmp_path, client, redis_url, prefix):
    submit = [*LUPA, "storm", "submit", "exact", "--prefix", prefix]
    with Cluster(tmp_path / "cluster", environment={"LUPA_REDIS": redis_url}) as cluster:
        nowhere = ["--virtualenv", "/nonexistent"]
        assert "for 1 worker" in cluster.run(*submit, *nowhere)
        eventually(lambda: "/nonexistent/bin/streamparse_run" in cluster.logs(500), cluster.logs)
        assert "Replace it with --replace" in cluster.run(*submit, check=False)
        assert "Error: Nimbus at" in cluster.run(*submit, "--name", "a/b", check=False)
        assert "Error: Nimbus at" in cluster.run(*submit, "--nimbus", "127.0.0.1:1", check=False)

        folder = program(tmp_path / "bin", "ssh", FORWARDING_SSH, sys.executable)
        options = ["--ssh", "me@gate", "--nimbus", "inner", "--workers", 2, "--compare-tasks", 1]
        cluster.run(*submit, *options, "--replace", environment={"PATH": f"{folder}:{os.defpath}"})
        words = (folder / "ssh.words").read_text()
        assert ":inner:6627 -- me@gate" in words
        assert "HostKey" not in words
        assert "KnownHosts" not in words
        assert_gets_listed(client, cluster.logs)
        assert len(cluster.worker_pids()) == 2
        assert len(cluster.component_pids("compare")) == 1

        assert "ACTI" in cluster.sparse("list")
        cluster.sparse("kill", "-n", "exact", "--wait", 0)
        cluster.await_workers(0)


@needs_the_extra
@pytest.mark.parametrize(
    ("java", "variables", "message"),
    [
        (None, {}, "apt install default-jre-headless"),
        ("11.0.2", {}, 'is version "11.0.2"'),
        ("21", {}, "apt install maven"),
        ("21", {"STORM_HOME": "/nonexistent"}, "STORM_HOME is /nonexistent"),
    ],
)
def test_run_says_what_is_missing(lupa, tmp_path, java, variables, message):
    if java:
        program(tmp_path, "java", f"echo 'openjdk version \"{java}\"' >&2")
    lupa.environment = {"PATH": str(tmp_path), "HOME": str(tmp_path), **variables}
    assert message in lupa("storm", "run", "exact", status=1).stderr


@needs_the_extra
def test_a_failed_installation_is_not_taken_for_storm(lupa, tmp_path):
    program(tmp_path, "java", "echo 'openjdk version \"21\"' >&2")
    program(tmp_path, "mvn", "echo no network; exit 1")
    lupa.environment = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    for _ in range(2):
        message = lupa("storm", "run", "exact", status=1).stderr
        assert f"Installing Storm {VERSION}" in message
        assert "no network" in message


@needs_the_extra
def test_submit_reports_a_tunnel_that_fails(lupa, tmp_path):
    lupa.environment["PATH"] = str(program(tmp_path, "ssh", "echo Unknown key >&2; exit 255"))
    message = lupa("storm", "submit", "exact", "--ssh", "gate", status=1).stderr
    assert "Unknown key" in message
    assert "could not open a tunnel through gate" in message


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--redis=unix:///nonexistent", "each supervisor's environment"),
        ("--nimbus=host:port", "HOST:PORT"),
        ("--compare-tasks=0", "--compare-tasks"),
    ],
)
def test_submit_refuses_bad_options(lupa, tmp_path, option, message):
    lupa.environment["PATH"] = str(tmp_path)
    assert message in lupa("storm", "submit", "exact", "--ssh=gate", option, status=2).stderr


def test_without_the_extra_help_works_and_run_says_how_to_get_it():
    script = "import sys; sys.modules['streamparse'] = None; import lupanews.cli as c; c.main()"
    line = [sys.executable, "-c", script]
    assert "storm" in subprocess.check_output([*line, "--help"], text=True)
    result = subprocess.run([*line, "storm", "run", "exact"], capture_output=True, text=True)
    assert "pip install '.[storm]'" in result.stderr


def test_the_launcher_points_to_the_real_storm_and_never_runs_it(tmp_path):
    real = program(tmp_path, "storm", "echo submitted")
    result = subprocess.run(
        [Path(SCRIPTS, "storm"), "jar", "topology.jar", "Main"],
        env={"PATH": f"{SCRIPTS}:{real}"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert f"Apache Storm's own is {real / 'storm'}" in result.stderr
