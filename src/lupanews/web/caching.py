"""A public list as an answer that suits a CDN."""

import hashlib
import re
from collections.abc import Sequence
from urllib.parse import quote

import msgspec
from fastapi import Response
from starlette.types import Scope
from xxhash import xxh3_64_intdigest

from lupanews.store.reader import Stored

_LONGEST_KEY = 120
"""Keeps the longest list's keys within the 16 kB that CDNs allow a header."""
_IS_OWN_KEY = re.compile(rf"[A-Za-z0-9_.~-]{{1,{_LONGEST_KEY}}}").fullmatch


class _Entry(msgspec.Struct, gc=False):
    id: str


class _List(_Entry, gc=False):
    related: list[_Entry]


_decode = msgspec.json.Decoder(_List).decode


def surrogate_key(id: str) -> str:
    key = quote(id, safe="")
    return key if len(key) <= _LONGEST_KEY else f"sha256:{hashlib.sha256(id.encode()).hexdigest()}"


def _surrogate_keys(body: bytes, ids: Sequence[str] | None) -> str:
    if ids is None:
        found = _decode(body)
        ids = [found.id, *[entry.id for entry in found.related]]
    return " ".join([id if _IS_OWN_KEY(id) else surrogate_key(id) for id in ids])


class _Answer(Response):
    """Takes its headers ready-made."""

    def __init__(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
        self.status_code, self.raw_headers, self.body = status, headers, body
        self.background = None


def cacheable(
    scope: Scope, stored: Stored, seconds: int, ids: Sequence[str] | None = None
) -> Response:
    """Answer with a list, to be kept for some seconds but not past its lapse.

    Any other body needs the `ids` of the articles in it.
    """
    body = stored.json or b""
    if stored.lapses_in != -1:
        seconds = min(seconds, stored.lapses_in // 1000)
    tag = b'"%016x"' % xxh3_64_intdigest(body)
    headers = [
        (b"etag", tag),
        # Without `must-revalidate`, a cache may serve a hidden article while Lupa is away.
        (b"cache-control", b"public, max-age=%d, must-revalidate" % seconds),
        (b"surrogate-key", _surrogate_keys(body, ids).encode()),
    ]
    held = dict(scope["headers"]).get(b"if-none-match", b"")
    if tag in held or held == b"*":
        return _Answer(304, headers, b"")
    headers += [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    return _Answer(200, headers, body)
