"""Sends alarm events in their order. An event leaves the outbox only once it has arrived."""

import os
import threading
import urllib.error
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any

from shaftwise.core.errors import ShaftwiseError
from shaftwise.monitor.database import Database
from shaftwise.monitor.troubles import Troubles

WEBHOOK_TOKEN = "SHAFTWISE_WEBHOOK_TOKEN"
WEBHOOK_SECONDS = 10.0
IDLE_SECONDS = 0.2
# The wait doubles from the first to the longest, and an event is never given up.
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 60.0

Send = Callable[[str], None]


def deliver(route: str, send: Send, database: Database, troubles: Troubles, stop: threading.Event) -> None:
    """Pass the outbox's events for `route` to `send` until `stop` is set. One that fails is tried again."""
    part, wait = f"Sending alarms by {route}", FIRST_WAIT_SECONDS
    while not stop.is_set():
        with database.transaction() as db:
            row = db.execute("SELECT * FROM outbox WHERE route = ? ORDER BY id LIMIT 1", (route,)).fetchone()
        if not row:
            stop.wait(IDLE_SECONDS)
            continue
        try:
            send(row["event"])
        except (OSError, HTTPException, RuntimeError) as error:
            troubles.report(
                part, f"{part} fails: {error}. Check the receiver; the alarms are kept and retried."
            )
            stop.wait(wait)
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        else:
            troubles.clear(part)
            wait = FIRST_WAIT_SECONDS
            with database.transaction() as db:
                db.execute("DELETE FROM outbox WHERE id = ?", (row["id"],))


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """A redirect would drop the event, and could take the token to another host."""

    def redirect_request(self, *_: Any) -> None:
        """Follow no redirect, so that it counts as a refusal."""


def webhook(address: str) -> Send:
    """A function that posts an event's JSON to `address`. An address is often a secret, so no message holds it."""
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get(WEBHOOK_TOKEN, "").strip():
        if not (token.isascii() and token.isprintable()):
            raise ShaftwiseError(f"{WEBHOOK_TOKEN} holds characters that a header cannot. Use plain ASCII.")
        headers["Authorization"] = f"Bearer {token}"
    opener = urllib.request.build_opener(_NoRedirect)

    def send(event: str) -> None:
        try:
            request = urllib.request.Request(address, event.encode(), headers)
            opener.open(request, timeout=WEBHOOK_SECONDS).close()
        except urllib.error.HTTPError as refusal:
            refusal.close()
            raise ConnectionError(f"it answers with status {refusal.code}") from None
        except ValueError:
            raise ConnectionError("its address is not valid") from None

    return send
