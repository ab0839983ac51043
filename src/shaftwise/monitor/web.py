"""Serves the fleet page and its JSON, and the workbench for each asset."""

import sqlite3
import time
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from shaftwise.monitor.database import as_json
from shaftwise.monitor.fleet import fleet
from shaftwise.monitor.page import fleet_page, fleet_templates
from shaftwise.monitor.plant import Plant, in_plant_terms
from shaftwise.monitor.shown import ShownHistory
from shaftwise.monitor.troubles import Troubles
from shaftwise.monitor.worker import Worker
from shaftwise.results.shown_units import ShownUnits
from shaftwise.view.choices import MAX_ID
from shaftwise.view.pages import add_workbench
from shaftwise.view.server import guarded
from shaftwise.view.workbench import Workbench


def application(plant: Plant, worker: Worker, troubles: Troubles) -> FastAPI:
    """The web application: the pages, the fleet's JSON, and the calls that acknowledge an alarm or reset an asset."""
    pages, database = fleet_templates(plant.name), worker.database
    app = guarded(plant.page.host, pages)
    add_workbench(app, Workbench(ShownHistory(worker), ShownUnits()), pages, in_plant_terms)

    def state() -> dict[str, Any]:
        with database.transaction() as db:
            return fleet(db, plant, time.time()) | {"troubles": troubles.messages()}

    @app.exception_handler(sqlite3.Error)
    def unwritable(_: Request, error: sqlite3.Error) -> Response:
        return PlainTextResponse(database.trouble(error), HTTPStatus.SERVICE_UNAVAILABLE)

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(fleet_page(pages, state()))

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
