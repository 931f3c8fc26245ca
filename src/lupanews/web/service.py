"""What the handlers of one server share."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from fastapi import Depends, Request

from lupanews.client import Client
from lupanews.store.keys import Keys
from lupanews.store.reader import Reader
from lupanews.web.lane import Lane
from lupanews.web.latency import histogram
from lupanews.web.signalling import Signalling


@dataclass(frozen=True)
class Options:
    url: str = field(repr=False)
    """The Redis server's."""
    prefix: str | None
    token: str = field(repr=False)
    """The owner's, which may do everything."""
    cache_seconds: int = 30
    wait_seconds: float = 10
    undo_seconds: int = 86_400
    event_rate: int = 1200
    """Events a minute from one address."""
    proxies: int = 0
    """Those in front of the server that add to `X-Forwarded-For`."""


class Service:
    """A handler calls `await service.reads.run(lambda client: client.status())`, or another lane.

    Give every write `wait=False`: a client that waits does the ranking itself if no worker runs.
    `lupanews.web.waiting.settled` waits without that.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.connect = connect = partial(Client, options.url, prefix=options.prefix)
        self.reads = Lane(connect, threads=4, patience=5)
        """For calls that only read Redis."""
        self.index = Lane(connect, threads=1, patience=30)
        """For calls that need the index, of which there is one copy."""
        self.writes = Lane(connect, threads=1, patience=30)
        """One thread, so that the history has the changes in the order they were made."""
        self.lists = Reader(options.url, Keys(options.prefix))
        self.signals = Signalling(connect, options.event_rate)
        self.latencies = histogram()

    async def close(self) -> None:
        for lane in (self.reads, self.index, self.writes):
            lane.close()
        self.signals.close()
        await self.lists.close()


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Serving = Annotated[Service, Depends(service_of)]
