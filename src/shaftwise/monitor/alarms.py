"""One alarm for one episode. Each change is queued for delivery in the transaction that makes it."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from shaftwise.monitor.database import Connection, as_json, storable
from shaftwise.monitor.plant import AlarmRules, in_plant_terms
from shaftwise.monitor.records import asset_row
from shaftwise.monitor.times import moment_text
from shaftwise.prognosis.history import History
from shaftwise.prognosis.results import Forecast
from shaftwise.results.diagnosis import Diagnosis

Kind = Literal["condition", "unusable", "silent"]


def alarm_json(row: sqlite3.Row) -> dict[str, Any]:
    """A row of the table of alarms as a dict, with its times as ISO 8601 in UTC."""
    moments = ("raised_at", "acknowledged_at", "ended_at")
    return dict(row) | {name: row[name] and moment_text(int(row[name])) for name in moments}


def standing(db: Connection, asset: str) -> dict[str, sqlite3.Row]:
    """The asset's alarms that have not ended, by their kind."""
    query = "SELECT * FROM alarms WHERE asset = ? AND ended_at IS NULL"
    return {row["kind"]: row for row in db.execute(query, (asset,))}


@dataclass(frozen=True)
class Alarms:
    """Raises, acknowledges and ends alarms. In each method, `now` is in seconds since 1970.

    `routes` are the ways by which each event leaves, and `source` makes its id unique across histories.
    """

    rules: AlarmRules
    routes: Sequence[str]
    source: str

    def consider(
        self, db: Connection, history: History, diagnosis: Diagnosis, forecast: Forecast, now: float
    ) -> None:
        """Count an asset's newest recording. One that says nothing of the condition neither raises nor ends."""
        asset, unusable = history.specimen, history.comparable[-1].unusable
        stopped = history.readings[-1].rpm == 0
        streaks: dict[str, int] = json.loads(asset_row(db, asset)["streaks"])
        if forecast.state == "degrading" or diagnosis.verdict == "fault":
            _extend_streak(streaks, "condition", bad=True)
            if max(streaks["condition"], _since_onset(history, forecast)) >= self.rules.persistence:
                fault = forecast.fault or next((finding.fault for finding in diagnosis.findings), None)
                summary = _summary(diagnosis, forecast)
                self.trigger(db, asset, "condition", summary, now, forecast.onset, fault)
        elif forecast.state == "healthy" and diagnosis.verdict != "inconclusive":
            calm = _extend_streak(streaks, "condition", bad=False)
            if calm >= self.rules.release:
                self.end(db, asset, "condition", now)
        elif diagnosis.verdict != "not_assessable":
            streaks["condition"] = 0
        if not stopped:
            run = _extend_streak(streaks, "unusable", bad=bool(unusable))
            if unusable and run >= self.rules.persistence:
                self.trigger(db, asset, "unusable", in_plant_terms(unusable), now)
            elif not unusable and run >= self.rules.release:
                self.end(db, asset, "unusable", now)
        db.execute("UPDATE assets SET streaks = ? WHERE name = ?", (as_json(streaks), asset))

    def trigger(
        self,
        db: Connection,
        asset: str,
        kind: Kind,
        summary: str,
        now: float,
        onset: float | str | None = None,
        fault: str | None = None,
    ) -> None:
        """Raise the alarm or, if it stands, bring it up to date without telling anyone again."""
        if alarm := standing(db, asset).get(kind):
            db.execute(
                "UPDATE alarms SET summary = ?, onset = coalesce(onset, ?), fault = coalesce(?, fault) WHERE"
                " id = ?",
                (storable(summary), onset, fault, alarm["id"]),
            )
            return
        query = "INSERT INTO alarms (asset, kind, summary, onset, fault, raised_at) VALUES (?, ?, ?, ?, ?, ?)"
        inserted = db.execute(query, (asset, kind, storable(summary), onset, fault, now))
        self._queue_event(db, inserted.lastrowid, "raised")

    def end(self, db: Connection, asset: str, kind: Kind, now: float, event: str = "cleared") -> None:
        """End the asset's alarm of this kind, if one stands, and send that out under the name `event`."""
        if alarm := standing(db, asset).get(kind):
            db.execute("UPDATE alarms SET ended_at = ? WHERE id = ?", (now, alarm["id"]))
            self._queue_event(db, alarm["id"], event)

    def acknowledge(self, db: Connection, alarm: int, now: float) -> bool:
        """Mark the alarm with the id `alarm` as seen, once, and say whether there is such an alarm."""
        query = "UPDATE alarms SET acknowledged_at = ? WHERE id = ? AND acknowledged_at IS NULL"
        if db.execute(query, (now, alarm)).rowcount:
            self._queue_event(db, alarm, "acknowledged")
        return bool(db.execute("SELECT 1 FROM alarms WHERE id = ?", (alarm,)).fetchone())

    def _queue_event(self, db: Connection, alarm: int | None, event: str) -> None:
        row = db.execute("SELECT * FROM alarms WHERE id = ?", (alarm,)).fetchone()
        body = as_json({"event_id": f"{self.source}-{alarm}-{event}", "event": event, **alarm_json(row)})
        db.executemany("INSERT INTO outbox VALUES (NULL, ?, ?)", [(route, body) for route in self.routes])


def _extend_streak(streaks: dict[str, int], kind: Kind, *, bad: bool) -> int:
    """The length of the present run. A run of bad recordings is stored as positive, and of good as negative."""
    sign = 1 if bad else -1
    run = max(sign * streaks.get(kind, 0), 0) + 1
    streaks[kind] = sign * run
    return run


def _since_onset(history: History, forecast: Forecast) -> int:
    """The readings that the forecast has already waited for count toward the persistence."""
    if forecast.onset is None or forecast.rests_on == ("severity",):
        return 0
    moments = map(history.moment, history.times[::-1])
    return next(count for count, moment in enumerate(moments, 1) if moment == forecast.onset)


def _summary(diagnosis: Diagnosis, forecast: Forecast) -> str:
    found = f"Found: {diagnosis.summary}." if diagnosis.findings else ""
    if forecast.state != "degrading":
        return found
    life = f"Life left: {forecast.remaining_life.text(dated=True)}." if forecast.remaining_life else ""
    return f"{found} {forecast.reason} {life}".strip()
