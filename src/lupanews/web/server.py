"""Runs an app on uvicorn."""

import gc
import socket
import sys

import uvicorn
from fastapi import FastAPI

from lupanews.errors import LupaError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise LupaError(
            f"cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None


def address(listener: socket.socket) -> str:
    """Return the URL at which this machine reaches a socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    # The index's thread must hand the interpreter back to the event loop soon.
    sys.setswitchinterval(0.001)
    # With no access log, a token that someone puts in a URL is written nowhere.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    gc.freeze()  # No request should pay for a search of the libraries for cycles.
    uvicorn.Server(config).run([listener])
