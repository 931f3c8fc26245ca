"""The embedded worker as the server's child, so that indexing takes no turns from reads.

It ends when its standard input does, which is when the server ends, however that comes about.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE = 6
_RESTART_AFTER = 1

log = logging.getLogger(__name__)


@contextmanager
def child_worker(url: str, prefix: str | None) -> Iterator[None]:
    """Keep one worker running."""
    # The URL may hold a password, and anyone can read a command line.
    environment = {**os.environ, "LUPA_REDIS": url, "LUPA_TOKEN": ""}
    environment |= {"LUPA_PREFIX": prefix} if prefix else {}
    command = [sys.executable, "-P", "-m", "lupanews", "worker", "--until-input-ends"]
    lifeline, held = os.pipe()
    leaving = threading.Event()

    def keep_running() -> None:
        while not leaving.is_set():
            try:
                child = subprocess.run(
                    command, stdin=lifeline, env=environment, start_new_session=True
                )
                outcome = f"ended with status {child.returncode}"
            except OSError as error:
                outcome = f"could not start: {error}"
            if not leaving.wait(_RESTART_AFTER):
                log.warning("the worker %s; starting another", outcome)

    keeper = threading.Thread(target=keep_running, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        leaving.set()
        os.close(held)
        keeper.join(_PATIENCE)
        os.close(lifeline)
