"""Turns the inbox into history and alarms. An arrival leaves it in the transaction that stores its results."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from shaftwise.core.errors import ShaftwiseError, detail
from shaftwise.io import open_recording
from shaftwise.io.contents import reading
from shaftwise.model.archive import load_model
from shaftwise.monitor import inbox, records
from shaftwise.monitor.alarms import Alarms, standing
from shaftwise.monitor.analyst import Analyst
from shaftwise.monitor.database import Connection, Database, as_json
from shaftwise.monitor.inbox import Arrival
from shaftwise.monitor.payload import read_message
from shaftwise.monitor.plant import Plant, in_plant_terms
from shaftwise.monitor.times import moment_text, time_in_name
from shaftwise.prognosis.history import SPANS, History, span_text
from shaftwise.recording import Recording

# An arrival that was being read this often when the process died is taken to be what killed it.
MAX_ATTEMPTS = 10
# Local time passed off as UTC is at most 14 hours ahead. A later time would hide all recordings until then.
MAX_AHEAD = SPANS["d"]
# A sensor is silent after this many of its longer pauses, so that one or two lost recordings raise nothing.
MISSED_PAUSES, LONGER_PAUSE = 3.5, 0.9
# A restart of a gateway or a broker takes less.
LEAST_SILENCE = 5 * SPANS["min"]
# Until an asset has shown its rhythm, it is expected daily.
FIRST_SILENCE, RHYTHM_READINGS = 1.5 * SPANS["d"], 3
# After a start, what was sent meanwhile gets this many seconds to come in.
GRACE = 60.0


@dataclass(frozen=True, eq=False)
class Worker:
    """Analyses the inbox's arrivals one by one, and keeps each asset's history and alarms.

    `started`, and `now` in each method, are in seconds since 1970.
    """

    database: Database
    analysts: Mapping[str, Analyst]
    alarms: Alarms
    started: float

    @classmethod
    def of(cls, plant: Plant, database: Database, routes: list[str], now: float) -> Self:
        """A worker for the plant, whose alarms leave by `routes`. What was set aside gets another try."""
        load = cache(load_model)
        analysts = {asset.name: Analyst.of(asset, load) for asset in plant.assets}
        with database.transaction() as db:
            query = "INSERT OR IGNORE INTO assets (name, heard_at) VALUES (?, ?)"
            db.executemany(query, [(name, now) for name in analysts])
            inbox.try_again(db)
        return cls(database, analysts, Alarms(plant.alarms, routes, database.id), now)

    def step(self, now: float) -> bool:
        """Handle the oldest arrival, if there is one. If the history cannot be written, it stays in the inbox."""
        with self.database.transaction() as db:
            if not (arrival := inbox.take(db)):
                return False
        try:
            judged = self._judge(arrival)
            with self.database.transaction() as db:
                if judged:
                    self._store(db, arrival, judged, now)
                inbox.remove(db, arrival.id)
        except sqlite3.Error:
            with self.database.transaction() as db:
                inbox.count_attempts(db, arrival.id, arrival.attempts)
            raise
        except Exception as error:  # No recording may stop the watch over the others.
            unforeseen = (
                f"{arrival.origin} could not be analysed{detail(error)}. Report this, with the recording."
            )
            reason = in_plant_terms(str(error)) if isinstance(error, ShaftwiseError) else unforeseen
            with self.database.transaction() as db:
                inbox.count_attempts(db, arrival.id, arrival.attempts)
                inbox.set_aside(db, arrival.id, arrival.asset, reason)
        return True

    def _judge(self, arrival: Arrival) -> records.Judged | None:
        """None for a file that is being written again, and so will arrive again."""
        if not (analyst := self.analysts.get(arrival.asset)):
            raise ShaftwiseError(
                f"{arrival.origin} is for no asset of the plant file. Add one, or stop sending."
            )
        if arrival.attempts >= MAX_ATTEMPTS:
            raise ShaftwiseError(
                f"The monitor died {MAX_ATTEMPTS} times while it read {arrival.origin}. Export it again."
            )
        source: Path | Recording
        if arrival.path:
            source, stated = arrival.path, time_in_name(arrival.path.name, analyst.asset.time_pattern)
            with reading(source):
                status = source.stat()
            unstated = status.st_mtime
            if inbox.stamp_of(status) != arrival.stamp:
                with self.database.transaction() as db:
                    inbox.forget_file(db, arrival)
                if stated is not None:
                    return None
                raise ShaftwiseError(
                    f"{source} changed before it was read. Give each recording its own name."
                )
        else:
            source, stated = read_message(arrival.origin, arrival.payload or b"")
            unstated = arrival.received
        time = unstated if stated is None else stated
        if not 0 <= time <= arrival.received + MAX_AHEAD:
            when = "before 1970" if time < 0 else "in the future"
            raise ShaftwiseError(f"{arrival.origin} is dated {when}. Set the sender's clock.")
        recording = replace(open_recording(source, analyst.stated), name=arrival.origin)
        digests = records.digest_of(recording, records.OPENING_SAMPLES), records.digest_of(recording)
        return records.Judged(time, stated is not None, *digests, *analyst.examine(recording))

    def _store(self, db: Connection, arrival: Arrival, judged: records.Judged, now: float) -> None:
        asset = arrival.asset
        if not (stored := records.store(db, arrival, judged)):
            return
        self.alarms.end(db, asset, "silent", now)
        if not (history := records.followed_history(db, asset)):
            return
        forecast, trend = self.analysts[asset].look_ahead(history)
        outlook = {"forecast": forecast.to_json(), "trend": trend, "patience": _allowed_silence(history)}
        db.execute("UPDATE assets SET outlook = ? WHERE name = ?", (as_json(outlook), asset))
        time, new = stored
        # A late recording takes its place in the history, but says nothing of the present.
        if time == history.times[-1]:
            diagnosis = judged.diagnosis.to_json() | {"summary": judged.diagnosis.summary}
            worded = in_plant_terms(as_json(diagnosis))
            db.execute("UPDATE assets SET diagnosis = ? WHERE name = ?", (worded, asset))
            if new:
                self.alarms.consider(db, history, judged.diagnosis, forecast, now)

    def notice_silence(self, now: float) -> None:
        """Raise an alarm for each asset from which no recording could be read for too long."""
        with self.database.transaction() as db:
            waiting = inbox.waiting(db)
            query = "SELECT name, heard_at, json_extract(outlook, '$.patience') FROM assets"
            for name, heard_at, learned in db.execute(query).fetchall():
                if name not in self.analysts or name in waiting:
                    continue
                patience = self.analysts[name].asset.silent_after or learned or FIRST_SILENCE
                overdue = now - heard_at > patience and now - self.started > min(patience, GRACE)
                if overdue and "silent" not in standing(db, name):
                    summary = (
                        f"No new recording could be read for {span_text(now - heard_at, dated=True)}, since"
                        f" {moment_text(int(heard_at))} UTC. Check the sensor and its link."
                    )
                    self.alarms.trigger(db, name, "silent", summary, now)

    def reset(self, asset: str, now: float) -> None:
        """After a repair, the alarm ends and the asset learns its normal anew."""
        with self.database.transaction() as db:
            self.alarms.end(db, asset, "condition", now, "reset")
            self.alarms.end(db, asset, "unusable", now, "reset")
            records.start_anew(db, asset)


def _allowed_silence(history: History) -> float | None:
    """How long a silence may last, going by the asset's latest pauses."""
    if len(history) < RHYTHM_READINGS:
        return None
    pauses = np.diff(history.times[-records.RECENT :])
    return max(MISSED_PAUSES * float(np.quantile(pauses, LONGER_PAUSE, method="lower")), LEAST_SILENCE)
