"""Routes for the entries that the store refused."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from lupanews.article import MAX_FIELD
from lupanews.client import Client
from lupanews.store import rejects
from lupanews.web import bodies
from lupanews.web.access import Editor
from lupanews.web.service import Service, Serving
from lupanews.web.writing import CREATED, Writer, Written

router = APIRouter(prefix="/v1/rejects", tags=["Rejects"])

_UNKNOWN = "no reject has this entry id"


class Reject(BaseModel):
    entry: str
    id: str | None
    reason: str
    fields: dict[str, str]
    clipped: list[str] = Field([], description="The fields of which only the start is given")


class Rejects(BaseModel):
    total: int
    rejects: list[Reject]


@router.get("")
async def read_rejects(
    who: Editor, service: Serving, limit: Annotated[int, Query(ge=1, le=200)] = 50
) -> Rejects:
    """Return the newest rejects, with the start of each field."""

    def read(client: Client) -> Rejects:
        found = [_clipped(reject) for reject in client.store.rejects.newest(limit)]
        return Rejects(total=client.store.rejects.count(), rejects=found)

    return await service.reads.run(read)


@router.get("/{entry}")
async def read_reject(who: Editor, entry: str, service: Serving) -> Reject:
    """Return a whole reject."""
    return Reject(**msgspec.structs.asdict(await _reject(service, entry)))


@router.post("/{entry}/retry", responses=CREATED, openapi_extra=bodies.CORRECTIONS)
async def retry_reject(
    who: Editor, entry: str, request: Request, service: Serving, write: Writer
) -> Written:
    """Send a reject again, with the body's fields in place of its own. If refused, it stays."""
    corrections, reject = await bodies.json_object(request), await _reject(service, entry)
    return await write(who, lambda editing: editing.retry(reject, corrections))


@router.delete("/{entry}", status_code=204)
async def discard_reject(who: Editor, entry: str, service: Serving) -> None:
    """Delete a reject."""
    if not await service.writes.run(lambda client: client.store.rejects.discard(entry)):
        raise HTTPException(404, _UNKNOWN)


async def _reject(service: Service, entry: str) -> rejects.Reject:
    if not (found := await service.reads.run(lambda client: client.store.rejects.among([entry]))):
        raise HTTPException(404, _UNKNOWN)
    return found[0]


def _clipped(reject: rejects.Reject) -> Reject:
    fields = {name: value[:MAX_FIELD] for name, value in reject.fields.items()}
    clipped = [name for name in fields if fields[name] != reject.fields[name]]
    return Reject(
        entry=reject.entry, id=reject.id, reason=reject.reason, fields=fields, clipped=clipped
    )
