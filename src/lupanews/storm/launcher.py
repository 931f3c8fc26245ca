"""The `storm` that `sparse run` calls. scripts/setup puts it in the checkout's virtualenv alone.

Storm 2's own `storm` ignores the `--local` that `sparse run` passes, and submits to whichever
Nimbus it is configured with. This one answers the two calls of `sparse run`, and refuses all else.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from lupanews.client import Client
from lupanews.errors import LupaError
from lupanews.storm.home import VERSION
from lupanews.storm.local import LocalStorm

WHAT = f"This is Lupa's launcher for `sparse run` on Storm {VERSION}"
FLUX = "org.apache.storm.flux.Flux"


def launch(program: str, arguments: list[str]) -> None:
    match arguments:
        case ["version"]:
            print(f"{WHAT} (not Apache Storm's own `storm`).")
        case ["jar", jar, main, "--local", "--no-splash", "--sleep", seconds, definition] if (
            main == FLUX and seconds.isdecimal()
        ):
            _say(f"{WHAT}. The topology runs on this machine; Ctrl-C stops it.")
            storm = LocalStorm.install(_say)
            with Client() as client:
                text = Path(definition).read_text("utf-8")
                storm.run(Path(jar).read_bytes(), text, client.url, int(seconds))
        case _:
            other = _other_storm(program)
            remedy = f"Apache Storm's own is {other}" if other else "PATH has no other `storm`"
            raise LupaError(f"{WHAT}, and does nothing else. {remedy}.")


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _other_storm(program: str) -> str | None:
    found = filter(None, (shutil.which("storm", path=folder) for folder in os.get_exec_path()))
    return next((other for other in found if not Path(other).samefile(program)), None)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            launch(sys.argv[1], sys.argv[2:])
    except (LupaError, OSError) as error:
        sys.exit(f"Error: {error}")
