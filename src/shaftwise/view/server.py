"""A web application that only its own pages and its user can reach, and the server that runs it."""

import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode

import jinja2
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse

from shaftwise.core.errors import ShaftwiseError
from shaftwise.report.page import plotly_script, templates
from shaftwise.view.access import HEADERS, page_token, refusal
from shaftwise.view.source import UnknownError

LOOPBACK = "127.0.0.1"
CLOSING_SECONDS = 2
MEDIA = {".js": "text/javascript", ".css": "text/css"}
# The plotting library is large, and the same on every page.
KEPT_A_DAY = {"Cache-Control": "private, max-age=86400"}


def address(page: str, **query: object) -> str:
    """That of a page, relative to any other."""
    return f"{page}?{urlencode(query)}"


def page_templates(title: str, wording: Callable[[str], str], *layers: str) -> jinja2.Environment:
    """Those of the workbench and of these further `layers`. `title` names the first page."""
    environment = templates(*layers, "view", wording=wording)
    environment.filters["zip"] = zip
    environment.globals |= {"site": title, "address": address}
    return environment


@contextmanager
def known() -> Iterator[None]:
    """A machine or a recording that the source does not know is a page that is not found."""
    try:
        yield
    except UnknownError as error:
        raise HTTPException(HTTPStatus.NOT_FOUND, str(error)) from None


def guarded(host: str, pages: jinja2.Environment) -> FastAPI:
    """An application for `host` that refuses other sites and names, and serves the scripts and styles of `pages`."""
    app, token = FastAPI(openapi_url=None), page_token(host)
    assets = {name for name in pages.list_templates() if Path(name).suffix in MEDIA}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        refused = refusal(request.method, request.headers, token)
        response = PlainTextResponse(refused[1], refused[0]) if refused else await answer(request)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            response.headers["WWW-Authenticate"] = 'Basic realm="Shaftwise", charset="UTF-8"'
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.exception_handler(RequestValidationError)
    def mistyped(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        message = f"The address has a wrong '{first['loc'][1]}'. {first['msg']}."
        return PlainTextResponse(message, HTTPStatus.UNPROCESSABLE_ENTITY)

    @app.get("/assets/plotly.js")
    def library() -> Response:
        return Response(plotly_script(), media_type=MEDIA[".js"], headers=KEPT_A_DAY)

    @app.get("/assets/{name}")
    def asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return Response(pages.get_template(name).render(), media_type=MEDIA[Path(name).suffix])

    return app


@contextmanager
def serving(
    app: FastAPI,
    host: str,
    port: int,
    remedy: str,
    cert_file: Path | None = None,
    key_file: Path | None = None,
) -> Iterator[str]:
    """Serve `app` on a thread of its own while the block lasts, and give its address.

    Port 0 takes any free one. `remedy` tells the user how to choose another.
    """
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=CLOSING_SECONDS,
        ssl_certfile=cert_file,
        ssl_keyfile=key_file,
    )
    try:
        config.load()
    except (OSError, AssertionError) as error:
        raise ShaftwiseError(
            f"{cert_file or key_file} cannot be used for TLS. Give cert_file and key_file in PEM."
        ) from error
    family, named = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ShaftwiseError(
            f"The page cannot listen on {named}:{port}: {error.strerror}. {remedy}"
        ) from error
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    served = f"{'https' if cert_file else 'http'}://{named}:{listener.getsockname()[1]}/"
    with listener:
        thread.start()
        try:
            yield served
        finally:
            server.should_exit = True
            thread.join()
