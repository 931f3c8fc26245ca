"""Servers that Lupa does not run itself, on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest

from lupanews.private.program import find_program
from news import until


def program(name):
    """Return a program's path. Without it a test skips, except in CI."""
    if found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return found
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is missing")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def certificate(folder):
    """Return the paths of a self-signed certificate for 127.0.0.1, and of its key."""
    paths = folder / "certificate.pem", folder / "key.pem"
    line = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    line += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", paths[0], "-keyout", paths[1]]
    subprocess.run([program("openssl"), *line], check=True, capture_output=True)
    return paths


@contextmanager
def listening(line, port, **options):
    def is_up():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(line, **options) as process:
        try:
            until(is_up)
            yield
        finally:
            process.terminate()


def redis_server(folder, port, settings):
    (folder / "redis.conf").write_text(f"bind 127.0.0.1\nlogfile log\n{settings}")
    return listening([find_program(), "redis.conf"], port, cwd=folder)
