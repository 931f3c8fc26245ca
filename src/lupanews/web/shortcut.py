"""Answers the commonest request, a stored list with no options, ahead of the router."""

import re
from contextlib import suppress
from urllib.parse import unquote_plus

from redis import RedisError
from starlette.types import ASGIApp, Receive, Scope, Send

from lupanews.web.caching import cacheable
from lupanews.web.service import Service

_ONLY_ID = re.compile(rb"id=([^&]+)").fullmatch


class Shortcut:
    """Whatever does not end in a list goes on to the route, which words every refusal."""

    path_format = "/v1/related"

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_read = scope.get("path") == self.path_format and scope["method"] == "GET"
        if is_read and (match := _ONLY_ID(scope["query_string"])):
            with suppress(RedisError):
                stored = await self._service.lists.read(unquote_plus(match[1].decode("latin-1")))
                if stored.json:
                    scope["route"] = self  # Names it in the metrics.
                    answer = cacheable(scope, stored, self._service.options.cache_seconds)
                    return await answer(scope, receive, send)
        return await self._app(scope, receive, send)
