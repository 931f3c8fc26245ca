"""A way to Nimbus through the user's own `ssh`, with its configuration and its host key checks."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lupanews.errors import LupaError

POLL_SECONDS = 0.05


@contextmanager
def tunnel(destination: str, address: str) -> Iterator[Path]:
    """Yield a Unix socket that leads to `address`, as `destination` sees it.

    Unlike a local port, the socket is closed to the machine's other users.
    """
    if not shutil.which("ssh"):
        raise LupaError("there is no ssh in PATH. Install it with: sudo apt install openssh-client")
    # Not TMPDIR, which can be too long for a socket's address.
    with tempfile.TemporaryDirectory(prefix="lupa-", dir="/tmp") as folder:
        socket = Path(folder, "nimbus")
        command = ["ssh", "-N", "-o", "ExitOnForwardFailure=yes", "-o", "ControlPath=none"]
        command += ["-L", f"{socket}:{address}", "--", destination]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as ssh:
            try:
                while not socket.exists():
                    if ssh.poll() is not None:
                        raise LupaError(f"ssh could not open a tunnel through {destination}")
                    time.sleep(POLL_SECONDS)
                yield socket
            finally:
                ssh.terminate()
