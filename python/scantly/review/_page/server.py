"""The page's files and its few requests, on the loopback address."""

import mimetypes
import secrets
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from scantly._workflow.records import as_json
from scantly.review._page.desk import Desk, OutOfDate, describe
from scantly.review._page.guard import Guard
from scantly.review._page.overview import overview, rename, repeal, split
from scantly.review._page.table import Table
from scantly.review._page.theming import Theming

# The system's own table of types is wrong on some Windows machines.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def _route(name: str, action: Callable[..., Any], method: str = "POST") -> Route:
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

    return Route(f"/{name}", respond, methods=[method])


def make_app(desk: Desk, token: str) -> ASGIApp:
    table, themes = Table(desk), Theming(desk)
    actions: list[Callable[..., Any]] = [desk.answer, desk.skip, desk.undo, desk.open, desk.spot]
    actions += [desk.why, desk.similar, desk.export, table.rows, table.bulk]
    actions += [themes.themes, themes.parts]
    moves: list[Callable[..., Any]] = [rename, split, repeal, table.rule, themes.theme]
    api = [_route(get.__name__, get, "GET") for get in (desk.state, desk.labels)]
    api += [_route(action.__name__, action) for action in actions]
    api += [_route(move.__name__, partial(desk.change, move)) for move in moves]
    api.append(_route("overview", partial(overview, desk)))
    for ending, kind in _TYPES.items():
        mimetypes.add_type(kind, f".{ending}")
    files = StaticFiles(directory=Path(__file__).with_name("static"), html=True)
    routes = [Mount(f"/{token}/api", routes=api), Mount(f"/{token}", files)]
    return Guard(Starlette(routes=routes), token)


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
