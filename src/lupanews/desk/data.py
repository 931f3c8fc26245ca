"""What the desk reads beyond the rest of the HTTP interface. All of it needs an editor's token."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request

from lupanews.article import MAX_FIELD, Article, parse_draft, parse_id
from lupanews.client import Client
from lupanews.desk.neighbourhood import neighbourhood
from lupanews.signals.report import Period
from lupanews.store import Store
from lupanews.store.times import oldest_entry_age
from lupanews.store.tokens import Role
from lupanews.web import bodies
from lupanews.web.access import require
from lupanews.web.lane import Lane
from lupanews.web.service import Service, Serving

if TYPE_CHECKING:
    from lupanews.desk.atlas import Atlas
    from lupanews.desk.marks import Marker

_MAX_IDS = 200
_SHOWN = 10


class Desk:
    """What a server keeps for the desk. The parts are slow to import, so they wait to be used."""

    def __init__(self, service: Service) -> None:
        self.maps = Lane(service.connect, threads=1, patience=60)
        """Apart from the index's lane, so that no draft waits for a tree to grow."""

    @cached_property
    def atlas(self) -> "Atlas":
        from lupanews.desk.atlas import Atlas

        return Atlas()

    @cached_property
    def marker(self) -> "Marker":
        from lupanews.desk.marks import Marker

        return Marker()


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.desk = desk = Desk(app.state.service)
    yield
    desk.maps.close()


async def _desk_of(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


_Desk = Annotated[Desk, Depends(_desk_of)]
_Text = Annotated[str, Query(min_length=1, max_length=MAX_FIELD)]

router = APIRouter(
    prefix="/v1/desk",
    tags=["Desk"],
    dependencies=[Depends(require(Role.EDITOR))],
    lifespan=_lifespan,
)


@router.get("/related")
async def desk_related(id: _Text, service: Serving) -> dict[str, Any]:
    """Return an explained list, without waiting in the public's share of the index's queue."""
    return {**await service.index.run(lambda client: client.related(id, explain=True))}


@router.post("/draft", openapi_extra=bodies.DRAFT)
async def desk_draft(request: Request, service: Serving, desk: _Desk) -> dict[str, Any]:
    """Return a draft's explained list, and in `forms` the shared lemmas of its written words."""
    draft = await _draft(request)

    def answer(client: Client) -> dict[str, Any]:
        related = client.similar(draft, explain=True)["related"]
        forms = desk.marker.forms(client.store, f"{draft.title} {draft.text}", related)
        return {"related": related, "forms": forms}

    return await service.index.run(answer)


@router.post("/sections", openapi_extra=bodies.DRAFT)
async def desk_sections(request: Request, service: Serving) -> dict[str, Any]:
    """Return the likeliest `sections` for a draft, each with its `probability`."""
    return {"sections": await service.signals.sections(await _draft(request))}


async def _draft(request: Request) -> Article:
    return parse_draft(await bodies.json_object(request))


@router.get("/trending")
async def desk_trending(service: Serving) -> dict[str, Any]:
    """Return the rising `words` and `stories`, without waiting in the public's share."""
    return (await service.signals.trending(_SHOWN, None))._asdict()


@router.get("/signals")
async def desk_signals(service: Serving, period: Period = "now") -> dict[str, Any]:
    """Return what is read and clicked, and the state of the events."""

    def answer(client: Client) -> dict[str, Any]:
        report = service.signals.report(client.store)
        return {
            "now": report.now,
            "status": report.status(),
            "most_read": report.most_read(period, _SHOWN),
            "together": report.together(_SHOWN // 2),
            "hourly_views": report.hourly_views(),
            "concentration": report.concentration(),
            "click_through": report.click_through(),
        }

    return await service.signals.counts.run(answer)


@router.get("/find")
async def desk_find(q: _Text, service: Serving) -> dict[str, list[dict[str, str]]]:
    """Return the articles that have this id, or these words in their title."""

    def answer(client: Client) -> list[dict[str, str]]:
        # An editor may open an embargoed or expired article, which `find` leaves out.
        named = [article.card() for article in client.store.archive.articles([q]).values()]
        return named + [card for card in client.find(q) if card["id"] != q]

    return {"articles": await service.index.run(answer)}


@router.get("/titles")
async def desk_titles(
    id: Annotated[list[str], Query(max_length=_MAX_IDS)], service: Serving
) -> dict[str, str]:
    """Return the title of each stored article among some ids."""
    found = await service.reads.run(lambda client: client.store.archive.articles(id))
    return {id: article.title for id, article in found.items()}


@router.get("/graph")
async def desk_graph(id: _Text, service: Serving) -> dict[str, Any]:
    """Return the `nodes` and `edges` of an article's neighbourhood."""
    return await service.reads.run(lambda client: neighbourhood(client, parse_id(id)))


@router.get("/tree")
async def desk_tree(desk: _Desk, lang: str | None = None, node: int = 0) -> dict[str, Any]:
    """Return a branch of the cluster tree: its `parts`, their words, and some of its articles."""
    if branch := await desk.maps.run(lambda client: desk.atlas.branch(client.store, lang, node)):
        return branch
    raise HTTPException(404, "the tree has no such branch")


@router.get("/status")
async def desk_status(service: Serving) -> dict[str, Any]:
    """Return the status, the `oldest` entry's wait in seconds, and the count of `handled` ones."""
    return await service.reads.run(lambda client: _status(client.store))


def _status(store: Store) -> dict[str, Any]:
    handled = store.inbox.handled()
    return {**store.status(), "oldest": oldest_entry_age(store), "handled": handled}
