"""Work goes through every stage in batches."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from lupanews.progress import Progress

BATCH = 256

_T = TypeVar("_T")


def batches(items: Iterable[_T], size: int = BATCH) -> Iterator[list[_T]]:
    """Do what `itertools.batched` does from Python 3.12 on."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def tracked(items: Collection[_T], stage: str, progress: Progress) -> Iterator[list[_T]]:
    """Yield batches, and report each when it is done."""
    for number, batch in enumerate(batches(items)):
        yield batch
        progress(stage, number * BATCH + len(batch), len(items))
