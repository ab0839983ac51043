"""Turns the inbox into history and alarms. An arrival leaves it in the transaction that stores its results."""

import hashlib
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from shaftwise.core.errors import ShaftwiseError, detail
from shaftwise.io import open_recording
from shaftwise.io.contents import reading
from shaftwise.model.archive import load_model
from shaftwise.monitor import evidence, inbox, records
from shaftwise.monitor.alarms import Alarms, standing
from shaftwise.monitor.analyst import Analyst
from shaftwise.monitor.database import Connection, Database, as_json
from shaftwise.monitor.episodes import Episodes
from shaftwise.monitor.inbox import Arrival
from shaftwise.monitor.payload import read_message
from shaftwise.monitor.plant import Asset, Plant, in_plant_terms
from shaftwise.monitor.silence import Silence, allowed_silence
from shaftwise.monitor.times import time_in_name
from shaftwise.prognosis.history import SPANS
from shaftwise.prognosis.reading import Reading
from shaftwise.prognosis.results import Forecast
from shaftwise.recording import Recording

# An arrival that was being read this often when the process died is taken to be what killed it.
MAX_ATTEMPTS = 10
# Local time passed off as UTC is at most 14 hours ahead. Any later time is a clock that was never set.
MAX_AHEAD = SPANS["d"]


@dataclass(frozen=True, eq=False)
class Worker:
    """Analyses the inbox's arrivals one by one, and keeps each asset's history and alarms.

    In each method, `now` is in seconds since 1970.
    """

    database: Database
    analysts: Mapping[str, Analyst]
    alarms: Alarms
    episodes: Episodes
    silence: Silence

    @classmethod
    def of(cls, plant: Plant, database: Database, routes: list[str], now: float) -> Self:
        """A worker for the plant, whose alarms leave by `routes`. What was set aside gets another try."""
        load = cache(load_model)
        analysts = {asset.name: Analyst.of(asset, load) for asset in plant.assets}
        with database.transaction() as db:
            query = "INSERT OR IGNORE INTO assets (name, heard_at) VALUES (?, ?)"
            db.executemany(query, [(name, now) for name in analysts])
            inbox.try_again(db)
        alarms = Alarms(routes, database.id)
        return cls(
            database,
            analysts,
            alarms,
            Episodes(plant.alarms, alarms, plant.assets),
            Silence(plant.assets, alarms, now),
        )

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
        source: Path | Recording | Reading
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
        if isinstance(source, Reading):
            # The same values may well come again, so only their time tells a repeat.
            digest = hashlib.sha256(as_json([time, source.indicators, source.rpm]).encode()).digest()[:12]
            return records.Judged(time, stated is not None, digest, digest, None, source)
        recording = replace(open_recording(source, analyst.stated), name=arrival.origin)
        digests = records.digest_of(recording, records.OPENING_SAMPLES), records.digest_of(recording)
        diagnosis, taken = analyst.examine(recording)
        excerpt = evidence.excerpt_of(recording, diagnosis)
        return records.Judged(time, stated is not None, *digests, diagnosis, taken, excerpt)

    def _store(self, db: Connection, arrival: Arrival, judged: records.Judged, now: float) -> None:
        if not (stored := records.store(db, arrival, judged)):
            return
        asset = self.analysts[arrival.asset].asset
        self.alarms.end(db, asset.name, "silent", now)
        before = _told(db, asset)
        forecast = self._follow(db, asset, stored, judged, now)
        if judged.excerpt and judged.diagnosis:
            after = _told(db, asset)
            calm = (
                forecast
                and forecast.running
                and forecast.onset is None
                and not (after or judged.reading.unusable)
            )
            sound = bool(calm) and judged.diagnosis.verdict != "fault"
            alarm = max(after - before, default=(None, 0))[0]
            evidence.keep(db, stored.id, judged.excerpt, sound=sound, alarm=alarm)

    def _follow(
        self, db: Connection, asset: Asset, stored: records.Stored, judged: records.Judged, now: float
    ) -> Forecast | None:
        """Bring the asset's forecast and alarms up to date. It gives the forecast, if that is of this recording."""
        if not (history := records.followed_history(db, asset.name)):
            return None
        forecast, trend = self.analysts[asset.name].look_ahead(history)
        outlook = {"forecast": forecast.to_json(), "trend": trend, "patience": allowed_silence(history)}
        db.execute("UPDATE assets SET outlook = ? WHERE name = ?", (as_json(outlook), asset.name))
        # A late recording takes its place in the history, but says nothing of the present.
        if stored.time != history.times[-1]:
            return None
        diagnosis = judged.diagnosis and judged.diagnosis.to_json() | {"summary": judged.diagnosis.summary}
        query = "UPDATE assets SET diagnosis = ? WHERE name = ?"
        db.execute(query, (in_plant_terms(as_json(diagnosis)), asset.name))
        if stored.new:
            self.episodes.consider(db, asset, history, judged.diagnosis, forecast, now)
        return forecast

    def notice_silence(self, now: float, *, linked: bool = True) -> None:
        """Raise an alarm for each asset that has been silent for too long or, if not `linked`, one for the broker."""
        with self.database.transaction() as db:
            self.silence.notice(db, now, linked=linked)

    def reset(self, name: str, now: float) -> None:
        """After a repair, the alarm of the machine of that name or point ends, and it learns its normal anew."""
        with self.database.transaction() as db:
            for asset in self.episodes.points_of(name):
                self.alarms.end(db, asset.machine_name, "condition", now, "reset")
                self.alarms.end(db, asset.name, "unusable", now, "reset")
                records.start_anew(db, asset.name, now)


def _told(db: Connection, asset: Asset) -> set[tuple[int, int]]:
    """The id of each alarm that stands on the asset or its machine, with how often it has worsened."""
    names = {asset.name, asset.machine_name}
    return {(each["id"], each["worsened"]) for name in names for each in standing(db, name).values()}
