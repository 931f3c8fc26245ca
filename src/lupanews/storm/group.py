"""Processes that end with this one, however it ends."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

# Only this process holds the watchdog's input, so `read` returns when it is gone, even by SIGKILL.
# USR1 ends Java and Python at once, so that nothing writes to the folder while it is removed.
_WATCHDOG = 'trap "" HUP INT TERM USR1; read -r _; kill -s USR1 0; rm -rf -- "$1"; kill -s KILL 0'


class ProcessGroup:
    """A process group, which the children's children join too, and a folder for its files."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="lupa-", ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "sh", self.folder], stdin=subprocess.PIPE, process_group=0
        )
        self._children = [self._watchdog]

    def start(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            cwd=self.folder,
            env=environment,
            process_group=self._watchdog.pid,
        )
        self._children.append(child)
        return child

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)
        for child in self._children:
            child.communicate()
        self._folder.cleanup()
