"""The state of the plant, most urgent asset first. The page and the JSON are two views of it."""

import json
import math
import sqlite3
from typing import Any

from shaftwise.monitor import inbox, records
from shaftwise.monitor.alarms import alarm_json, standing
from shaftwise.monitor.database import Connection
from shaftwise.monitor.plant import Plant
from shaftwise.monitor.times import moment_text
from shaftwise.results.diagnosis import SEVERITIES

# From the most urgent to the least.
STATES = ("alarm", "suspect", "silent", "not_assessable", "healthy")
LISTED = 50


def fleet(db: Connection, plant: Plant) -> dict[str, Any]:
    """Each asset's state, alarms, diagnosis and forecast, with what waits or was set aside, ready for JSON."""
    refused = inbox.latest_aside(db)
    assets = [_asset(db, asset.name, refused.get(asset.name)) for asset in plant.assets]
    ended = "SELECT * FROM alarms WHERE ended_at NOTNULL ORDER BY ended_at DESC LIMIT ?"
    return {
        "name": plant.name,
        "note": plant.note,
        "assets": sorted(assets, key=_urgency),
        "waiting": sum(inbox.waiting(db).values()),
        "set_aside": inbox.aside(db, LISTED),
        "ended_alarms": [alarm_json(row) for row in db.execute(ended, (LISTED,))],
    }


def _asset(db: Connection, name: str, refused: sqlite3.Row | None) -> dict[str, Any]:
    row, alarms = records.asset_row(db, name), standing(db, name)
    diagnosis, outlook = json.loads(row["diagnosis"] or "null"), json.loads(row["outlook"] or "{}")
    forecast = outlook.get("forecast")
    # Thinning moves the onset that the forecast finds, so the alarm's is the one to go by.
    if forecast and forecast["onset"] and "condition" in alarms:
        forecast["onset"] = alarms["condition"]["onset"] or forecast["onset"]
    unread = refused["reason"] if refused and refused["received"] >= row["heard_at"] else None
    state, reason = _state(alarms, diagnosis, forecast, unread)
    return {
        "name": name,
        "state": state,
        "reason": reason,
        "recordings": row["recordings"],
        "set_aside": refused["count"] if refused else 0,
        "heard_at": moment_text(int(row["heard_at"])) if row["recordings"] else None,
        "alarms": [alarm_json(alarm) for alarm in alarms.values()],
        "diagnosis": diagnosis,
        "forecast": forecast,
        "trend": outlook.get("trend"),
    }


def _state(
    alarms: dict[str, sqlite3.Row], diagnosis: Any, forecast: Any, unread: str | None
) -> tuple[str, str]:
    """Healthy takes a fresh, usable recording that both the checks and the trend clear."""
    if "condition" in alarms:
        return "alarm", alarms["condition"]["summary"]
    if forecast and forecast["state"] == "degrading":
        return "suspect", forecast["reason"]
    if diagnosis and diagnosis["verdict"] in ("fault", "inconclusive"):
        return "suspect", diagnosis["summary"]
    if "silent" in alarms:
        return "silent", alarms["silent"]["summary"]
    if unread or not diagnosis:
        return "not_assessable", unread or "It waits for its first recording."
    if diagnosis["verdict"] == "not_assessable":
        return "not_assessable", diagnosis["summary"]
    return forecast["state"], forecast["reason"]


def _urgency(asset: dict[str, Any]) -> tuple[Any, ...]:
    """By state, then the shortest life, the gravest finding and the health index. Seeing an alarm mends nothing."""
    forecast, findings = asset["forecast"] or {}, (asset["diagnosis"] or {}).get("findings", ())
    return (
        STATES.index(asset["state"]),
        (forecast.get("remaining_life") or {}).get("median", math.inf),
        -max((SEVERITIES.index(finding["severity"] or "slight") for finding in findings), default=-1),
        # Under its threshold the index is noise, and would shuffle the page at each recording.
        -max(forecast.get("health_index") or 0, 1),
    )
