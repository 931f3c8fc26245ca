"""Routes for who changed what, and for undoing it."""

from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import APIRouter, HTTPException, Path, Query
from pydantic import BaseModel, Field

from lupanews.client import Client
from lupanews.store.history import Action, History
from lupanews.web.access import Editor
from lupanews.web.service import Serving
from lupanews.web.writing import CREATED, Writer, Written

router = APIRouter(prefix="/v1/history", tags=["History"])

_LARGEST = 2**53


class Change(BaseModel):
    number: int
    time: datetime
    who: str = Field(description="The token's name")
    action: Action
    id: str = Field(description="The article, or a rule's target")
    title: str | None = Field(description="Its title, for as long as the store has it")
    on: str | None = Field(description="The article whose list a rule is for")
    on_title: str | None
    undoes: int | None
    undone_by: int | None
    undoable: bool = Field(description="A change made outside the API can still prevent it")


class Changes(BaseModel):
    changes: list[Change]


@router.get("")
async def read_history(
    who: Editor,
    service: Serving,
    before: Annotated[int | None, Query(ge=1, le=_LARGEST)] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Changes:
    """Return the changes made over HTTP, newest first, or those `before` a number."""
    return Changes(changes=await service.reads.run(lambda client: _page(client, before, limit)))


@router.post("/{number}/undo", responses=CREATED)
async def undo_change(
    who: Editor, number: Annotated[int, Path(ge=1, le=_LARGEST)], service: Serving, write: Writer
) -> Written:
    """Put back what a change replaced. 409 if it is too old, undone or overtaken."""
    change = await service.reads.run(lambda client: History(client.store).change(number))
    if not change:
        raise HTTPException(404, f"the history has no change {number}")
    return await write(who, lambda editing: editing.undo(change))


def _page(client: Client, before: int | None, limit: int) -> list[Change]:
    history = History(client.store)
    changes = history.page(before, limit)
    ids = {id for change in changes for id in (change.id, change.on) if id}
    titles = {id: article.title for id, article in client.store.archive.articles(ids).items()}
    kept = {change.number: history.kept_title(change.number) for change in changes}
    titles = {x.id: title for x in reversed(changes) if (title := kept[x.number])} | titles
    return [
        Change(
            **msgspec.structs.asdict(x),
            title=titles.get(x.id),
            on_title=titles.get(x.on or ""),
            undoable=kept[x.number] is not None and history.latest(x).number == x.number,
        )
        for x in changes
    ]
