"""The `lupa` command. Each command imports its heavy libraries itself, so that all start fast."""

import gc
import signal
import sys

import click

from lupanews.cli import (
    admin,
    demo,
    evaluate,
    importing,
    lists,
    removing,
    rules,
    serve,
    signals,
    storm,
    tokens,
    worker,
)
from lupanews.cli.connection import store_options
from lupanews.cli.terminal import say
from lupanews.errors import LupaError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="lupa-news", prog_name="lupa")
@store_options
def lupa() -> None:
    """Exact lists of related news, from files or live on Redis.

    Try `lupa demo`, then `lupa related FILE`.
    """


for _command in (
    demo.demo,
    lists.related,
    lists.show,
    lists.similar,
    importing.import_,
    removing.remove,
    rules.pin,
    rules.block,
    rules.rules,
    signals.trending,
    signals.signals,
    serve.serve,
    tokens.token,
    worker.worker,
    admin.export,
    admin.status,
    admin.config,
    admin.rebuild,
    evaluate.evaluate,
    storm.storm,
):
    lupa.add_command(_command)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Lupa makes millions of small objects and next to no cycles.
    gc.set_threshold(200_000)
    try:
        lupa(prog_name="lupa")
    except (LupaError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the interpreter a last search for cycles.
