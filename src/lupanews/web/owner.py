"""The owner's token: `LUPA_TOKEN`, or else one that is generated and kept in a file."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from lupanews.errors import LupaError
from lupanews.private import default_data_folder
from lupanews.store.tokens import new_token


def owner_token(data: str | None) -> str:
    if token := os.environ.get("LUPA_TOKEN", "").strip():
        return _checked(token, "LUPA_TOKEN")
    path = Path(data or os.environ.get("LUPA_DATA") or default_data_folder(), "token").expanduser()
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The file is its owner's alone, and appears whole. Of two that race, the first stays.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            print(new_token(), file=file, flush=True)
            os.link(file.name, path)
    return _checked(path.read_text("utf-8", errors="replace").strip(), str(path))


def _checked(token: str, source: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise LupaError(f"{source} must hold one token, in printable ASCII with no spaces")
    return token
