"""Who may see and change the pages."""

import base64
import ipaddress
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from shaftwise.core.errors import ShaftwiseError

TOKEN = "SHAFTWISE_TOKEN"
# Too many to guess over a network, if they are random.
TOKEN_CHARACTERS = 16
HEADERS = {
    # The plotting library writes styles of its own.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline';"
    " connect-src 'self'; img-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """Whether `host` is localhost or a loopback address, which only this computer can reach."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.casefold() == "localhost"


def page_token(host: str) -> str | None:
    """The page's password, from SHAFTWISE_TOKEN. It may be None only if `host` is a loopback address."""
    token = os.environ.get(TOKEN, "").strip()
    if (token or not is_loopback(host)) and len(token) < TOKEN_CHARACTERS:
        raise ShaftwiseError(
            f"The page on {host} needs a token. Set {TOKEN} to {TOKEN_CHARACTERS} or more random characters."
        )
    return token or None


def refusal(method: str, headers: Mapping[str, str], token: str | None) -> tuple[HTTPStatus, str] | None:
    """The HTTP status and the message with which a request is refused, or None if it is allowed."""
    host = headers.get("host", "")
    if token and not secrets.compare_digest(_offered(headers.get("authorization", "")), token.encode()):
        return HTTPStatus.UNAUTHORIZED, "This page needs its token. Give it as the password, under any name."
    # Another site can point its own name at this machine, but the browser then sends that name.
    if not token and not is_loopback(_name(host)):
        return HTTPStatus.FORBIDDEN, f"Without a token this page answers only as localhost. Set {TOKEN}."
    # A browser names the page that sends a change. A script of the user's names none.
    origin = headers.get("origin")
    if method != "GET" and origin is not None and origin.partition("://")[2] != host:
        return HTTPStatus.FORBIDDEN, "Another site cannot change this page. Open the page itself."
    return None


def _name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _offered(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.casefold() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode() if scheme.casefold() == "bearer" else b""
