"""Finds a server program that is recent enough."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from lupanews.errors import LupaError

NAMES = ("redis-server", "valkey-server")
OLDEST_MAJOR_VERSION = 7
REMEDY = """Install one with any of these, or name a running server with --redis URL:
  sudo apt install redis-server                 (Debian, Ubuntu)
  brew install redis                            (macOS)
  conda install -c conda-forge redis-server     (no root needed)"""


def find_program() -> Path:
    """Return the first suitable Redis on PATH, or else the first Valkey."""
    found = (shutil.which(name, path=folder) for name in NAMES for folder in os.get_exec_path())
    cause = "neither is on PATH"
    for program in filter(None, found):
        version = _version(program)
        if version and int(version.partition(".")[0]) >= OLDEST_MAJOR_VERSION:
            # Links stay as they are: the one binary of Redis picks its job from its name.
            return Path(program).absolute()
        cause = f"{program} is version {version}" if version else f"{program} does not run"
    raise LupaError(
        f"Lupa needs {' or '.join(NAMES)} {OLDEST_MAJOR_VERSION}.0 or later, but {cause}. {REMEDY}"
    )


def _version(program: str) -> str | None:
    try:
        output = subprocess.check_output(
            [program, "--version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    match = re.search(rb"\bv=(\d+\.[\d.]+)", output)
    return match[1].decode() if match else None
