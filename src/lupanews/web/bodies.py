"""Request bodies. A handler reads its own, so that nothing is read for a caller with no token."""

from typing import Any

import msgspec
from fastapi import HTTPException, Request

from lupanews.article import DATES, FIELDS, MAX_FIELD, MAX_TEXT, REQUIRED

_FIELDS: dict[str, Any] = {
    **{name: {"type": ["string", "null"], "maxLength": MAX_FIELD} for name in FIELDS},
    **{name: {"type": ["string", "null"], "format": "date-time"} for name in DATES},
    "id": {"type": ["string", "integer"], "minLength": 1, "maxLength": MAX_FIELD},
    "text": {"type": "string", "maxLength": MAX_TEXT, "description": "Plain text or HTML"},
    "lang": {"type": ["string", "null"], "pattern": "^[a-z]{2,3}(-[A-Za-z0-9]{1,8})*$"},
    "tags": {"type": "array", "items": {"type": "string"}},
}


def documented(schema: dict[str, Any], *, required: bool = True) -> dict[str, Any]:
    """Return a route's `openapi_extra` for a JSON body."""
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": required, "content": content}}


def _fields(*required: str) -> dict[str, Any]:
    return {"type": "object", "properties": _FIELDS, "required": list(required)}


ARTICLE = documented(_fields(*REQUIRED))
ARTICLE_AT_ID = documented(_fields("title", "text"))
DRAFT = documented(_fields())
CORRECTIONS = documented(_fields(), required=False)


async def json_object(request: Request) -> dict[str, Any]:
    """Read a body as JSON whatever its `Content-Type`. No body counts as `{}`."""
    try:
        return msgspec.json.decode(await request.body() or b"{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(422, f"the body must be a JSON object in UTF-8: {error}") from None
