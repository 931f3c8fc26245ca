"""Routes for pins and blocks."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lupanews.article import parse_id
from lupanews.web import bodies
from lupanews.web.access import Editor
from lupanews.web.editing import Kind
from lupanews.web.service import Serving
from lupanews.web.writing import ACCEPTED, Writer, Written

router = APIRouter(prefix="/v1/rules", tags=["Rules"])

_WHERE = "The article whose list the rule is for. Without it, the rule is site-wide."
_On = Annotated[str | None, Query(description=_WHERE)]


class Rule(BaseModel):
    # A misspelt `on` must not make a rule site-wide.
    model_config = ConfigDict(extra="forbid")

    kind: Kind
    target: str | int
    on: str | int | None = Field(None, description=_WHERE)


class Rules(BaseModel):
    pins: list[str]
    blocks: list[str]


@router.get("")
async def read_rules(who: Editor, service: Serving, on: _On = None) -> Rules:
    """Return one article's rules, or the site's."""
    return Rules(**await service.reads.run(lambda client: client.rules(_optional_id(on))))


@router.put("", responses=ACCEPTED, openapi_extra=bodies.documented(Rule.model_json_schema()))
async def set_rule(who: Editor, request: Request, write: Writer) -> Written:
    """Pin or block an article, in place of any rule for it in the same place."""
    try:
        rule = Rule.model_validate(await bodies.json_object(request), strict=True)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    target, on = parse_id(rule.target), _optional_id(rule.on)
    return await write(who, lambda editing: editing.set_rule(rule.kind, target, on))


@router.delete("", responses=ACCEPTED)
async def clear_rule(who: Editor, write: Writer, target: str, on: _On = None) -> Written:
    """Clear a pin or a block."""
    target, on = parse_id(target), _optional_id(on)
    return await write(who, lambda editing: editing.set_rule(None, target, on))


def _optional_id(id: str | int | None) -> str | None:
    return None if id is None else parse_id(id)
