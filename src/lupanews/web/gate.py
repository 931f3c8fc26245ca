"""What holds for every request: limits on its size, and the headers of its answer."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lupanews.web.errors import problem

MAX_BODY = 4 * 2**20
MAX_QUERY = 16 * 2**10
MAX_PUBLIC_BODY = 64 * 2**10
"""Also the most that a browser sends in a beacon."""
PUBLIC_READS = {"/v1/related", "/v1/trending"}
PUBLIC_WRITE = "/v1/events"

_TOO_LARGE = "a body has at most {:,} bytes"
_CORS = [(b"access-control-allow-origin", b"*"), (b"access-control-expose-headers", b"ETag")]


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        app, size = self._app, 0
        limit = MAX_PUBLIC_BODY if scope["path"] == PUBLIC_WRITE else MAX_BODY
        if len(scope["query_string"]) > MAX_QUERY:
            app = problem(414, f"a query has at most {MAX_QUERY:,} bytes")
        elif int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
            app = problem(413, _TOO_LARGE.format(limit))

        async def counted() -> Message:
            """A chunked body states no length."""
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > limit:
                raise HTTPException(413, _TOO_LARGE.format(limit))
            return message

        async def labelled(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = _headers(scope, dict(message["headers"]))
            await send(message)

        return await app(scope, counted, labelled)


def _headers(scope: Scope, headers: dict[bytes, bytes]) -> list[tuple[bytes, bytes]]:
    headers.setdefault(b"cache-control", b"no-store")
    headers[b"x-content-type-options"] = b"nosniff"
    is_read = scope["path"] in PUBLIC_READS and scope["method"] in ("GET", "HEAD", "OPTIONS")
    if is_read or scope["path"] == PUBLIC_WRITE:
        headers.update(_CORS)
    return list(headers.items())
