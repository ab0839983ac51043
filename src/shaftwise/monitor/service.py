"""Starts the monitor's parts, each on a thread of its own, and keeps them running."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from shaftwise.core.errors import ShaftwiseError, detail
from shaftwise.monitor.database import Database
from shaftwise.monitor.delivery import Send, deliver, webhook
from shaftwise.monitor.folder import Folders
from shaftwise.monitor.mqtt import Link
from shaftwise.monitor.plant import Plant
from shaftwise.monitor.retention import forget
from shaftwise.monitor.troubles import Troubles
from shaftwise.monitor.web import application
from shaftwise.monitor.worker import Worker
from shaftwise.view.server import serving

IDLE_SECONDS = 0.1
SILENCE_CHECK_SECONDS = 1.0
RETENTION_SECONDS = 3600.0
# A part that failed starts again after this long, and counts as mended once it has run for as long again.
RESTART_SECONDS = 2.0


@dataclass(frozen=True)
class Monitor:
    """A running monitor: the `address` of its page, its history, and its `link` to the MQTT broker, if any."""

    address: str
    database: Database
    link: Link | None


@contextmanager
def running(plant: Plant, announce: Callable[[dict[str, Any]], None]) -> Iterator[Monitor]:
    """The plant is watched while the block lasts. `announce` is the log, and gets each alarm event."""
    assert plant.history
    troubles, stop = Troubles(), threading.Event()
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(plant.history)))
        routes: dict[str, Send] = {"log": lambda event: announce(json.loads(event))}
        link = Link(plant.mqtt, plant.assets, database, troubles) if plant.mqtt else None
        if link:
            routes["MQTT"] = link.publish
        if plant.alarms.webhook:
            routes["webhook"] = webhook(plant.alarms.webhook)
        try:
            worker = Worker.of(plant, database, list(routes), time.time())
        except sqlite3.Error as error:
            raise ShaftwiseError(database.trouble(error)) from error
        app, remedy = application(plant, worker, troubles), "Set another host or port in [page]."
        address = stack.enter_context(serving(app, remedy=remedy, **plant.page.model_dump()))

        parts: dict[str, Callable[[], None]] = {"The analysis": partial(_analyse, worker, link, stop)}
        if link:
            parts["The link to the broker"] = partial(link.run, stop)
        for route, send in routes.items():
            parts[f"The {route} outbox"] = partial(deliver, route, send, database, troubles, stop)
        if any(asset.folder for asset in plant.assets):
            folders = Folders(plant.assets, plant.settle, database, troubles)
            parts["The folder watch"] = partial(folders.watch, stop)
        if plant.retention:
            parts["The retention"] = partial(_retain, database, plant.retention, stop)
        for name, part in parts.items():
            arguments = (name, part, database, troubles, stop)
            thread = threading.Thread(target=_keep_running, args=arguments, daemon=True)
            thread.start()
            stack.callback(thread.join)
        stack.callback(stop.set)
        yield Monitor(address, database, link)


def _keep_running(
    name: str, part: Callable[[], None], database: Database, troubles: Troubles, stop: threading.Event
) -> None:
    """A part that died unseen would leave a page that looks well, so a failure is shown and the part restarts."""
    while not stop.is_set():
        mended = threading.Timer(RESTART_SECONDS, troubles.clear, [name])
        mended.start()
        try:
            part()
        except sqlite3.Error as error:
            troubles.report(name, database.trouble(error))
        except Exception as error:
            troubles.report(name, f"{name} failed{detail(error)}, and starts again. Report this.")
        finally:
            mended.cancel()
        stop.wait(RESTART_SECONDS)


def _analyse(worker: Worker, link: Link | None, stop: threading.Event) -> None:
    check_at = 0.0
    while not stop.is_set():
        if not worker.step(time.time()):
            stop.wait(IDLE_SECONDS)
        if time.monotonic() >= check_at:
            worker.notice_silence(time.time(), linked=not link or link.connected)
            check_at = time.monotonic() + SILENCE_CHECK_SECONDS


def _retain(database: Database, retention: float, stop: threading.Event) -> None:
    while not stop.is_set():
        forget(database, time.time() - retention)
        stop.wait(RETENTION_SECONDS)
