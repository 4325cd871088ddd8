"""The built pages, which the wheel carries."""

from collections.abc import Mapping
from pathlib import Path

from aiohttp import web

from telehand.errors import UserError
from telehand.pages.guard import Handler

_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


def add_files(app: web.Application, files: Mapping[str, str]) -> None:
    """`files` gives a file's name for each route."""
    for route, name in files.items():
        app.router.add_get(route, _handler(_STATIC / name))


def _handler(path: Path) -> Handler:
    try:
        body = path.read_bytes()
    except OSError:
        raise UserError(f"The page is not built: {path} is missing. Install Telehand again.") from None

    async def handler(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return handler
