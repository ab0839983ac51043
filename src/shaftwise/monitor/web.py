"""Serves the fleet page and its JSON."""

import socket
import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from shaftwise.core.errors import ShaftwiseError
from shaftwise.monitor.access import HEADERS, page_token, refusal
from shaftwise.monitor.database import as_json
from shaftwise.monitor.fleet import fleet
from shaftwise.monitor.page import fleet_page, render
from shaftwise.monitor.plant import Page, Plant
from shaftwise.monitor.troubles import Troubles
from shaftwise.monitor.worker import Worker

# SQLite's integers end here.
MAX_ID = 2**63 - 1
CLOSING_SECONDS = 2


def application(plant: Plant, worker: Worker, troubles: Troubles) -> FastAPI:
    """The web application: the fleet page, its JSON, and the calls that acknowledge an alarm or reset an asset."""
    app, token, database = FastAPI(openapi_url=None), page_token(plant.page.host), worker.database

    def state() -> dict[str, Any]:
        with database.transaction() as db:
            return fleet(db, plant, time.time()) | {"troubles": troubles.messages()}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        refused = refusal(request.method, request.headers, token)
        response = PlainTextResponse(refused[1], refused[0]) if refused else await answer(request)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            response.headers["WWW-Authenticate"] = 'Basic realm="Shaftwise", charset="UTF-8"'
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(sqlite3.Error)
    def unwritable(_: Request, error: sqlite3.Error) -> Response:
        return PlainTextResponse(database.trouble(error), HTTPStatus.SERVICE_UNAVAILABLE)

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(fleet_page(state()))

    @app.get("/fleet.css")
    def style() -> Response:
        return Response(render("fleet.css"), media_type="text/css")

    @app.get("/fleet.js")
    def script() -> Response:
        return Response(render("fleet.js"), media_type="text/javascript")

    @app.get("/api/fleet")
    def data() -> Response:
        return Response(as_json(state()), media_type="application/json")

    @app.post("/api/alarms/{alarm}/acknowledge", status_code=HTTPStatus.NO_CONTENT)
    def acknowledge(alarm: Annotated[int, Path(gt=0, le=MAX_ID)]) -> None:
        with database.transaction() as db:
            if not worker.alarms.acknowledge(db, alarm, time.time()):
                raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no alarm {alarm}. See /api/fleet.")

    @app.post("/api/reset", status_code=HTTPStatus.NO_CONTENT)
    def reset(asset: str) -> None:
        if not worker.episodes.points_of(asset):
            raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no asset '{asset}'. See /api/fleet.")
        worker.reset(asset, time.time())

    return app


@contextmanager
def serving(app: FastAPI, page: Page) -> Iterator[str]:
    """Serve `app` on a thread of its own while the block lasts, and give the page's address."""
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=CLOSING_SECONDS,
        ssl_certfile=page.cert_file,
        ssl_keyfile=page.key_file,
    )
    try:
        config.load()
    except (OSError, AssertionError) as error:
        raise ShaftwiseError(
            f"{page.cert_file or page.key_file} cannot be used for TLS. Give cert_file and key_file in PEM."
        ) from error
    family, host = (socket.AF_INET6, f"[{page.host}]") if ":" in page.host else (socket.AF_INET, page.host)
    try:
        listener = socket.create_server((page.host, page.port), family=family)
    except OSError as error:
        raise ShaftwiseError(
            f"The page cannot listen on {host}:{page.port}: {error.strerror}. Set another host or port in"
            " [page]."
        ) from error
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    address = f"{'https' if page.cert_file else 'http'}://{host}:{listener.getsockname()[1]}/"
    with listener:
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
