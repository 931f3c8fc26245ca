"""Imports feeds again and again."""

import time
from collections.abc import Callable, Iterable

from redis import RedisError

from lupanews.cli.files import Files
from lupanews.cli.terminal import say
from lupanews.notices import Item
from lupanews.readers.remote import Poller

_RETRY = 5.0


def follow(files: Files, interval: float, send: Callable[[Iterable[Item]], object]) -> None:
    """Poll each URL when its time comes, until interrupted."""
    due = {Poller(url, files.options, interval): 0.0 for url in files.paths}
    while True:
        poller = min(due, key=due.__getitem__)
        time.sleep(max(0.0, due[poller] - time.monotonic()))
        # Held until Redis has them, since the feed will not send them again.
        items = list(files.checked(poller.poll()))
        while items:
            try:
                send(items)
                items = []
            except RedisError as error:
                say(f"Redis: {error}; trying again")
                time.sleep(_RETRY)
        files.sum_up()
        due[poller] = time.monotonic() + poller.delay()
