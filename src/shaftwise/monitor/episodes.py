"""What an asset's newest reading means for its alarms. The points of one machine share one alarm of its condition."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shaftwise.monitor.alarms import Alarms
from shaftwise.monitor.database import Connection, as_json
from shaftwise.monitor.plant import AlarmRules, Asset, in_plant_terms
from shaftwise.monitor.records import asset_row
from shaftwise.prognosis.history import History
from shaftwise.prognosis.normal import NORMAL_READINGS
from shaftwise.prognosis.results import Forecast
from shaftwise.results.diagnosis import ACTIONS, Action, Diagnosis

# What is merely not assessable must last this many times as long as a broken signal, and a standstill that nobody
# announced this many times as long as the longest before it.
PATIENCE = 2
LONG_STOP = "It has been as quiet as a stopped machine for {count} readings. If it runs, check the sensor."

# What is kept of each point between readings: the runs of bad and good ones, and its part in the machine's alarm.
Streaks = dict[str, Any]


@dataclass(frozen=True)
class Episodes:
    """Counts the readings of the plant's `assets`, and raises and ends their `alarms` by the `rules`."""

    rules: AlarmRules
    alarms: Alarms
    assets: Sequence[Asset]

    def points_of(self, name: str) -> list[Asset]:
        """All the points of the machine that has this name, or that has a point of this name."""
        machines = {each.machine_name for each in self.assets if name in (each.name, each.machine_name)}
        return [each for each in self.assets if each.machine_name in machines]

    def consider(
        self,
        db: Connection,
        asset: Asset,
        history: History,
        diagnosis: Diagnosis | None,
        forecast: Forecast,
        now: float,
    ) -> None:
        """Count an asset's newest reading. A plain one has no `diagnosis`."""
        streaks: Streaks = json.loads(asset_row(db, asset.name)["streaks"])
        told = self._count_condition(streaks, history, diagnosis, forecast)
        self._count_unusable(db, asset, streaks, history, diagnosis, forecast, now)
        db.execute("UPDATE assets SET streaks = ? WHERE name = ?", (as_json(streaks), asset.name))
        if told:
            self._tell_machine(db, asset, now)

    def _count_condition(
        self, streaks: Streaks, history: History, diagnosis: Diagnosis | None, forecast: Forecast
    ) -> bool:
        """Whether the point has something to tell. What says nothing of the condition neither raises nor ends."""
        findings = diagnosis.findings if diagnosis and diagnosis.verdict == "fault" else ()
        if forecast.state == "degrading" or findings:
            run = _extend(streaks, "condition", bad=True)
            present = max(
                forecast.action, diagnosis.action if diagnosis and findings else "watch", key=ACTIONS.index
            )
            # One bad reading does not make an alarm worse.
            streaks["actions"] = [*streaks.get("actions", []), present][-self.rules.persistence :]
            if max(run, _since_onset(history, forecast)) < self.rules.persistence:
                return False
            action: Action = min(streaks["actions"], key=ACTIONS.index)
            streaks["alarm"] = {
                "summary": _summary(diagnosis, forecast),
                "action": action,
                "onset": forecast.onset,
                "fault": forecast.fault or next((finding.fault for finding in findings), None),
                "strength": history.comparable[-1].indicators.get("rms") or forecast.health_index or 0,
            }
            return True
        signs = {each.fault for each in diagnosis.suspected} if diagnosis else set()
        if forecast.state == "healthy" and streaks.get("alarm", {}).get("fault") not in signs:
            if _extend(streaks, "condition", bad=False) < self.rules.release:
                return False
            streaks["actions"] = []
            streaks.pop("alarm", None)
            return True
        if forecast.state == "healthy" or (
            diagnosis and diagnosis.verdict != "not_assessable" and forecast.running
        ):
            streaks["condition"] = 0
        return False

    def _tell_machine(self, db: Connection, asset: Asset, now: float) -> None:
        """The machine's alarm is that of its worst point, and ends when the last has been calm for long enough."""
        points = self.points_of(asset.name)
        streaks = {each.point: json.loads(asset_row(db, each.name)["streaks"]) for each in points}
        if not (told := {point: own["alarm"] for point, own in streaks.items() if "alarm" in own}):
            self.alarms.end(db, asset.machine_name, "condition", now)
            return
        point = max(told, key=lambda point: (ACTIONS.index(told[point]["action"]), told[point]["strength"]))
        others = ", ".join(str(each) for each in told if each != point)
        summary = (
            f"At {point}: " * bool(point)
            + told[point]["summary"]
            + f" It shows at {others} too." * bool(others)
        )
        facts = {name: told[point][name] for name in ("action", "onset", "fault")}
        self.alarms.trigger(db, asset.machine_name, "condition", summary, now, **facts)

    def _count_unusable(
        self,
        db: Connection,
        asset: Asset,
        streaks: Streaks,
        history: History,
        diagnosis: Diagnosis | None,
        forecast: Forecast,
        now: float,
    ) -> None:
        reading, needed, why = history.comparable[-1], self.rules.persistence, ""
        if reading.rpm == 0 and not forecast.running:
            return
        streaks["stop"] = 0 if forecast.running else streaks.get("stop", 0) + 1
        if not forecast.running:
            # A first collapse is the sensor's if an alarm stands. Else it is a stop, until far longer than any before.
            usual = max(self.rules.release, PATIENCE * streaks.get("longest_stop", 0))
            first = "alarm" in streaks and not streaks.get("longest_stop")
            needed, why = needed if first else usual, LONG_STOP.format(count=streaks["stop"])
            streaks["last_stop"] = streaks["stop"]
            if streaks["stop"] >= needed:
                self.alarms.trigger(db, asset.name, "unusable", why, now)
            return
        streaks["longest_stop"] = max(streaks.get("longest_stop", 0), streaks.pop("last_stop", 0))
        if forecast.action == "remeasure" or reading.unusable:
            why = (reading.rpm != 0 and reading.unusable) or forecast.reason
        elif forecast.state == "not_assessable":
            needed, why = PATIENCE * max(needed, NORMAL_READINGS), forecast.reason
        elif diagnosis and diagnosis.verdict == "not_assessable":
            needed, why = PATIENCE * max(needed, NORMAL_READINGS), diagnosis.summary
        run = _extend(streaks, "unusable", bad=bool(why))
        if why and run >= needed:
            self.alarms.trigger(db, asset.name, "unusable", in_plant_terms(why), now)
        elif not why and run >= self.rules.release:
            self.alarms.end(db, asset.name, "unusable", now)


def _extend(streaks: Streaks, kind: str, *, bad: bool) -> int:
    """The length of the present run. A run of bad readings is stored as positive, and of good as negative."""
    sign = 1 if bad else -1
    run = max(sign * int(streaks.get(kind, 0)), 0) + 1
    streaks[kind] = sign * run
    return run


def _since_onset(history: History, forecast: Forecast) -> int:
    """The readings that the forecast has already waited for count toward the persistence."""
    if forecast.onset is None or forecast.rests_on == ("severity",):
        return 0
    moments = map(history.moment, history.times[::-1])
    return next(count for count, moment in enumerate(moments, 1) if moment == forecast.onset)


def _summary(diagnosis: Diagnosis | None, forecast: Forecast) -> str:
    found = f"Found: {diagnosis.summary}." if diagnosis and diagnosis.findings else ""
    if forecast.state != "degrading":
        return found
    life = (
        f"Life left at that reading: {forecast.life_text}."
        if forecast.remaining_life and not forecast.past_limit
        else ""
    )
    return f"{found} {forecast.reason} {life}".strip()
