"""The application, and the server that runs it."""

import mimetypes
import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from cbr.advice import on_page
from cbr.errors import CbrError, InputError, StoreError
from cbr.web import api, file_routes, list_routes, page, pair_routes, review_routes
from cbr.web.access import AccessRules, Guard
from cbr.web.replies import Problem, problem
from cbr.web.state import ServerState

_STATIC = Path(__file__).with_name("static")


def create_app(db: Path, rules: AccessRules) -> FastAPI:
    """Return the application for one case base."""
    refusals = {status: {"model": Problem} for status in (400, 401, 403, 409, 413, 422)}
    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(title="cbr", version=version("cbr"), docs_url=None, redoc_url=None, responses=refusals)  # type: ignore[arg-type]
    app.state.server = ServerState(db)
    app.include_router(api.routes)
    for routes in (page.routes, file_routes.routes, list_routes.routes, review_routes.routes, pair_routes.routes):
        app.include_router(routes, include_in_schema=False)
    # Windows takes these from its registry, where a script may be plain text, which a browser will not run.
    for extension, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, extension)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(Guard, rules=rules)

    @app.get("/", include_in_schema=False)
    def index() -> Response:
        return Response((_STATIC / "index.html").read_bytes(), media_type="text/html")

    @app.exception_handler(CbrError)
    def refused(request: Request, error: CbrError) -> Response:
        detail = on_page(error) if request.url.path.startswith("/page/") else str(error)
        return problem(409 if isinstance(error, StoreError) else 400, detail)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        return problem(422, "; ".join(faults))

    return app


def serve(db: Path, host: str, port: int, rules: AccessRules, announce: Callable[[int], None]) -> None:
    """Run the server until it is stopped. `announce` gets the port once it listens."""
    app = create_app(db, rules)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        announce(listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)).run([listener])
