"""The options of a request for a list."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams

from lupanews.article import MAX_FIELD
from lupanews.errors import InvalidSetting
from lupanews.settings import MAX_N, parse_duration

MAX_EXCLUDE = 100


class _Filters(BaseModel):
    n: int | None = Field(None, ge=1, le=MAX_N, description="The list's length")
    section: str | None = Field(None, max_length=MAX_FIELD, description="Only this section")
    max_age: str | None = Field(
        None,
        max_length=20,
        description="Only articles published this recently: seconds, or such as `12h` or `30d`",
        examples=["30d"],
    )
    exclude: list[str] = Field(
        [], max_length=MAX_EXCLUDE, description="Ids to leave out, repeated or with commas"
    )
    explain: bool = Field(False, description="Add each entry's shared `words`")


PARAMETERS = [
    {"name": name, "in": "query", "description": schema["description"], "schema": schema}
    for name, schema in _Filters.model_json_schema()["properties"].items()
]


def filters(query: QueryParams) -> dict[str, Any]:
    """Return the options of `Client.related` that a query gives. An empty one counts as absent."""
    given: dict[str, Any] = {x: query[x] for x in query if x in _NAMES and query[x]}
    if not (given or "exclude" in query):
        return {}
    whole = query.getlist("exclude")
    given["exclude"] = [id for value in whole for id in value.split(",") if id.strip()]
    try:
        options = _Filters.model_validate(given).model_dump(exclude_defaults=True)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    if "exclude" in options:
        # A comma may also be a part of an id.
        options["exclude"] += [value for value in whole if "," in value]
    if "max_age" in options:
        try:
            options["max_age"] = parse_duration(options["max_age"])
        except InvalidSetting as error:
            raise InvalidSetting(f"'max_age': {error}") from None
    return options


_NAMES = frozenset(_Filters.model_fields)
