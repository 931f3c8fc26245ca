"""The editors' desk and the widget. `docs/desk.md` describes them."""

from fastapi import APIRouter

from lupanews.desk import data, files

router = APIRouter()
router.include_router(files.router)
router.include_router(data.router)

__all__ = ["router"]
