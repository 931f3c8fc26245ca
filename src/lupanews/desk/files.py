"""The desk's page, scripts and styles, and the widget. They hold no data, so they are public."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from xxhash import xxh64_hexdigest

_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_DESK = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
}
# A page needs CORS to check the script's `integrity`.
_WIDGET = {
    "Cache-Control": "public, max-age=3600",
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return _answer(request, "index.html", _DESK)


@router.api_route("/widget.js", methods=["GET", "HEAD"])
async def widget(request: Request) -> Response:
    return _answer(request, "widget.js", _WIDGET)


@router.api_route("/desk/{name:path}", methods=["GET", "HEAD"])
async def part(request: Request, name: str) -> Response:
    return _answer(request, name, _DESK)


@cache
def _files() -> dict[str, bytes]:
    """A request's name is only ever a key of this, never a path."""
    paths = (path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    return {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}


def _answer(request: Request, name: str, headers: dict[str, str]) -> Response:
    if (content := _files().get(name)) is None:
        raise HTTPException(404)
    headers = {**headers, "ETag": f'"{xxh64_hexdigest(content)}"'}
    if headers["ETag"] in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[Path(name).suffix])
