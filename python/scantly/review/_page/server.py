"""The page's files and its few requests, on the loopback address."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from scantly._workflow.records import as_json
from scantly.review._page.desk import Desk, OutOfDate, describe
from scantly.review._page.guard import Guard
from scantly.review._page.outlook import Lookout
from scantly.review._page.overview import Overview
from scantly.review._page.table import Table
from scantly.review._page.theming import Theming

_Endpoint = Callable[[Request], Awaitable[Response]]
# Stated here, since the system's own table of types is wrong on some Windows machines.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def _file(path: Path) -> _Endpoint:
    content = path.read_bytes()

    async def respond(request: Request) -> Response:
        return Response(content, media_type=_TYPES[path.suffix])

    return respond


def _call(action: Callable[..., Any]) -> _Endpoint:
    """The members of the request's JSON object are the action's arguments."""

    async def respond(request: Request) -> Response:
        try:
            arguments = await request.json() if request.method == "POST" else {}
            result = as_json(await run_in_threadpool(lambda: action(**arguments)))
        except OutOfDate as error:
            return JSONResponse({"error": str(error)}, 409)
        except (ValueError, TypeError, RecursionError) as error:
            return JSONResponse({"error": describe(error)}, 400)
        except (OSError, MemoryError, ImportError) as error:
            return JSONResponse({"error": describe(error)}, 500)
        return Response(result.encode(errors="replace"), media_type="application/json")

    return respond


def make_app(desk: Desk, token: str) -> ASGIApp:
    folder = Path(__file__).with_name("static")
    files = [path for path in folder.iterdir() if path.suffix in _TYPES]
    routes = [Route(f"/{path.name.removesuffix('index.html')}", _file(path)) for path in files]
    routes += [Route(f"/api/{get.__name__}", _call(get)) for get in (desk.state, desk.labels)]
    lookouts = list(map(Lookout, desk.columns))
    table, labels, themes = Table(desk, lookouts), Overview(desk, lookouts), Theming(desk, lookouts)
    actions: list[Callable[..., Any]] = [desk.answer, desk.skip, desk.undo, desk.open, desk.spot]
    actions += [desk.why, desk.similar, desk.export, table.rows, table.bulk, table.rule]
    actions += [labels.overview, labels.rename, labels.split, labels.repeal]
    actions += [themes.themes, themes.theme, themes.parts]
    routes += [Route(f"/api/{act.__name__}", _call(act), methods=["POST"]) for act in actions]
    return Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token)


class Server:
    """Takes its port at once, so that a busy one is known before any long work."""

    def __init__(self, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise ValueError(f"Cannot listen: {error.strerror}. Try another `port=`.") from None
        # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{self._token}/"

    def run(self, desk: Desk) -> None:
        """Serve until interrupted."""
        app = make_app(desk, self._token)
        config = uvicorn.Config(
            app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=1
        )
        uvicorn.Server(config).run([self._socket])

    def close(self) -> None:
        self._socket.close()
