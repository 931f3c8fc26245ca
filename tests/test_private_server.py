"""The private server, with real servers, processes and signals."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import redis

from lupanews.errors import LupaError
from lupanews.private import PrivateServer, default_data_folder
from lupanews.private.folder import SOCKET, Folder
from lupanews.private.program import find_program

USER = """
import signal, sys
from pathlib import Path
from lupanews.private import PrivateServer

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
print(PrivateServer(Path(sys.argv[1])).url, flush=True)
sys.stdin.read()
"""


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def start_user(data):
    """Start processes that print the URL, and use the server until their input closes."""
    users = []

    def start():
        pipe = subprocess.PIPE
        command = [sys.executable, "-c", USER, data]
        users.append(
            subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True
            )
        )
        return users[-1]

    yield start
    for user in users:
        with user:
            user.kill()


def url_of(user):
    return user.stdout.readline().strip() or pytest.fail(user.stderr.read())


def ask(url, *command):
    with redis.Redis.from_url(url, decode_responses=True) as client:
        return client.execute_command(*command)


def server_pid(url):
    return ask(url, "INFO")["process_id"]


def holds(data, question):
    folder = Folder(data / "redis", data / "redis" / SOCKET)
    try:
        with folder.gate():
            return question(folder)
    finally:
        folder.close()


def eventually(condition):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(redis.ConnectionError):
            if condition():
                return True
        time.sleep(0.01)
    return False


def state_and_parent(pid):
    """Return nothing if the process has gone. macOS has no /proc, and a minimal Linux no ps."""
    if sys.platform != "linux":
        return subprocess.getoutput(f"ps -o stat= -o ppid= -p {pid}").split()
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return []


def has_ended(pid):
    fields = state_and_parent(pid)
    return not fields or fields[0].startswith("Z")


def keeper_pid(url):
    return int(state_and_parent(server_pid(url))[1])


def kill_keeper(data, url):
    os.kill(keeper_pid(url), signal.SIGKILL)
    assert eventually(lambda: not holds(data, Folder.has_keeper))


def write_old_program(folder):
    program = folder / "redis-server"
    program.write_text("#!/bin/sh\necho 'Redis server v=6.2.14 sha=00000000:0 bits=64'\n")
    program.chmod(0o755)


def test_it_is_durable_and_has_no_tcp_port(data):
    wanted = {
        "port": "0",
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        "maxmemory-policy": "noeviction",
    }
    with PrivateServer(data) as server, redis.from_url(server.url, decode_responses=True) as client:
        assert client.config_get(*wanted) == wanted


def test_its_files_are_private_and_the_data_folder_keeps_its_permissions(data):
    (data / "redis").mkdir(parents=True)
    data.chmod(0o755)
    with PrivateServer(data):
        paths = (data, data / "redis", data / "redis" / SOCKET)
        assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o755, 0o700, 0o600]


def test_it_returns_only_once_the_data_is_loaded(data):
    with PrivateServer(data) as server:
        for _ in range(200):
            ask(server.url, "EVAL", "for i = 1, 1000 do redis.call('INCR', 'n') end", 0)
    with PrivateServer(data) as server:
        assert ask(server.url, "GET", "n") == "200000"


def test_only_the_last_close_stops_it_and_the_folder_can_go_at_once(data):
    first, second = PrivateServer(data), PrivateServer(data)
    pid, keeper = server_pid(first.url), keeper_pid(first.url)
    first.close()
    first.close()
    assert server_pid(second.url) == pid
    second.close()
    assert not holds(data, Folder.has_server)
    shutil.rmtree(data)
    assert eventually(lambda: has_ended(pid) and has_ended(keeper))
    assert not data.exists()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGHUP, signal.SIGTERM])
def test_it_outlives_its_starter_and_stops_with_its_last_user(start_user, ending):
    starter = start_user()
    pid = server_pid(url_of(starter))
    other = start_user()
    url = url_of(other)
    os.killpg(starter.pid, ending)
    # This reads the starter's pipes to their end, so it hangs if the server holds them.
    starter.communicate()
    assert server_pid(url) == pid
    os.killpg(other.pid, ending)
    assert eventually(lambda: has_ended(pid))


def test_a_process_that_never_closes_leaves_quietly(data, start_user):
    user = start_user()
    assert ask(url_of(user), "PING")
    assert user.communicate() == ("", "")
    assert not holds(data, Folder.has_server)


def test_commands_that_start_together_share_one_server(start_user):
    users = [start_user() for _ in range(6)]
    assert len({server_pid(url_of(user)) for user in users}) == 1


def test_no_write_is_lost_while_users_come_and_go(data):
    def visit(turn):
        time.sleep(turn % 4 * 0.03)
        with PrivateServer(data) as server:
            return ask(server.url, "INCR", "visits")

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(visit, range(40))) == list(range(1, 41))
    assert not holds(data, Folder.has_server)


def test_a_killed_server_comes_back_with_its_data(data):
    with PrivateServer(data) as server:
        ask(server.url, "SET", "story", "kept")
        pid = server_pid(server.url)
        os.kill(pid, signal.SIGKILL)
        assert eventually(lambda: server_pid(server.url) != pid)
        assert eventually(lambda: ask(server.url, "GET", "story") == "kept")


def test_a_server_without_a_keeper_stops_on_the_last_close(data):
    with PrivateServer(data) as server:
        kill_keeper(data, server.url)
    assert not holds(data, Folder.has_server)


def test_a_newcomer_replaces_a_killed_keeper_and_not_the_server(data, start_user):
    with PrivateServer(data) as server:
        pid = server_pid(server.url)
        kill_keeper(data, server.url)
        newcomer = start_user()
        assert server_pid(url_of(newcomer)) == pid
    newcomer.kill()
    assert eventually(lambda: has_ended(pid))


def test_it_starts_over_the_socket_that_a_crash_left(data):
    with PrivateServer(data) as server:
        ask(server.url, "SET", "story", "kept")
        pid = server_pid(server.url)
        kill_keeper(data, server.url)
        os.kill(pid, signal.SIGKILL)
    assert (data / "redis" / SOCKET).is_socket()
    with PrivateServer(data) as server:
        assert ask(server.url, "GET", "story") == "kept"


def test_a_folder_made_anew_has_a_server_of_its_own(data):
    with PrivateServer(data) as old:
        old_pid = server_pid(old.url)
        shutil.rmtree(data)
        with PrivateServer(data) as new:
            new_pid = server_pid(new.url)
            old.close()
            assert eventually(lambda: has_ended(old_pid))
            assert server_pid(new.url) == new_pid != old_pid


@pytest.mark.parametrize("name", ["a b%20?c=1#d", "notícies", "'\"$\\\n", "long" * 60])
def test_the_folder_can_have_any_name(tmp_path_factory, name):
    with PrivateServer(tmp_path_factory.mktemp("n") / name) as server:
        assert ask(server.url, "PING")


def test_two_names_for_a_folder_lead_to_one_server(data, monkeypatch):
    monkeypatch.chdir(data.parent)
    Path("link").symlink_to(data)
    with PrivateServer(data) as first, PrivateServer(Path("link")) as second:
        assert server_pid(first.url) == server_pid(second.url)


def test_a_file_in_place_of_the_folder_is_named(data):
    data.touch()
    with pytest.raises(LupaError, match=f"cannot use the data folder {data}/news: Not a directory"):
        PrivateServer(data / "news")


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_folder_that_cannot_be_written_is_named(data):
    data.mkdir(mode=0o500)
    with pytest.raises(LupaError, match=f"cannot use the data folder {data}: Permission denied"):
        PrivateServer(data)


def test_a_server_that_cannot_start_shows_its_log(data):
    PrivateServer(data).close()
    (file,) = data.rglob("*.incr.aof")
    file.write_text("not a command\n")
    with pytest.raises(LupaError, match=r"(?s)could not start.*Bad file format"):
        PrivateServer(data)
    assert not holds(data, Folder.has_users)


def test_with_no_server_on_path_the_message_gives_the_install_commands(data, monkeypatch):
    monkeypatch.setenv("PATH", str(data.parent))
    with pytest.raises(LupaError, match=r"(?s)neither is on PATH.*apt install.*brew.*conda-forge"):
        PrivateServer(data)


def test_an_old_server_is_refused_by_its_version(data, monkeypatch):
    write_old_program(data.parent)
    monkeypatch.setenv("PATH", str(data.parent))
    with pytest.raises(LupaError, match=r"7\.0 or later, but .*redis-server is version 6\.2\.14"):
        PrivateServer(data)


def test_an_old_server_does_not_hide_a_recent_one(tmp_path, monkeypatch):
    recent = find_program()
    write_old_program(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert find_program() == recent


def test_the_default_folder_is_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    parent = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    assert default_data_folder() == tmp_path / parent / "lupa"
