"""Messages and progress, on standard error."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from lupanews.batches import BATCH
from lupanews.progress import Progress, silent

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Keep an article's text from moving the cursor or reordering the line."""
    return _UNPRINTABLE.sub(" ", text)


def say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("lupanews").setLevel(logging.INFO)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Draw a bar for each stage of long work, if a person is watching."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description:<13}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
    )
    bars = rich.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    tasks: dict[str, rich.TaskID] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            if (total or done) <= BATCH:
                return
            bars.start()
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    try:
        yield report
    finally:
        if tasks:
            bars.stop()
