"""Times every request."""

import time
from functools import cache

from prometheus_client import Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_METHODS = {"GET", "HEAD", "OPTIONS", "POST", "PUT", "DELETE"}


def histogram() -> Histogram:
    return Histogram(
        "lupa_http_request_duration_seconds",
        "Time to the start of the answer",
        ("method", "route", "status"),
        buckets=_BUCKETS,
        registry=None,
    )


class Stopwatch:
    """Labels name a route and never a path, so they are few and hold no id."""

    def __init__(self, app: ASGIApp, latencies: Histogram) -> None:
        self._app = app
        self._series = cache(latencies.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                method = scope["method"] if scope["method"] in _METHODS else "other"
                route = getattr(scope.get("route"), "path_format", "other")
                series = self._series(method, route, message["status"])
                series.observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, timed)
