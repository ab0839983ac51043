"""Each asset's recordings: stored once, and followed by the forecast at a cost that does not grow with age."""

import hashlib
import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic_core import from_json

from shaftwise.core.errors import ShaftwiseError
from shaftwise.monitor.database import Connection, as_json
from shaftwise.monitor.evidence import Excerpt, drop_reference
from shaftwise.monitor.inbox import Arrival
from shaftwise.monitor.times import moment_text
from shaftwise.prognosis.history import History
from shaftwise.prognosis.reading import Reading
from shaftwise.prognosis.trends import START_READINGS
from shaftwise.recording import Recording
from shaftwise.results.diagnosis import Diagnosis

# The forecast follows up to this many readings, which costs about as much as the physical checks of one recording.
FOLLOWED = 500
# Beyond that, this share is dropped at once. Until the next time, what was learned of the past then still holds.
THINNED = 0.06
# Of those, the latest are never thinned: they are several times the run that raises or ends an alarm.
RECENT = 100
# A file that has grown still begins with the same samples, and two recordings do not.
OPENING_SAMPLES = 256
# Files that are copied together may share a time. Each is moved by this many seconds to keep them apart.
NUDGE = 1e-3
# Two clocks that are both set differ by less than so many seconds.
CLOCK_SLACK = 5.0
# Recordings that are all older than so many seconds are being replayed, and have a time of their own.
REPLAYED = 30 * 86400.0


@dataclass(frozen=True)
class Judged:
    """An analysed recording. `time` is in seconds since 1970; `opening` and `digest` hash its first and all samples.

    `stated` says that `time` is the message's or the file name's, and so identifies the recording. A plain reading
    has no `diagnosis` and no `excerpt`.
    """

    time: float
    stated: bool
    opening: bytes
    digest: bytes
    diagnosis: Diagnosis | None
    reading: Reading
    excerpt: Excerpt | None = None


class Stored(NamedTuple):
    """A recording's `id` and `time` in the history, and whether it is `new` rather than the rest of a file."""

    id: int
    time: float
    new: bool


def digest_of(recording: Recording, samples: int | None = None) -> bytes:
    """A hash of the first `samples` samples of each channel, or of all, by which a repeat is recognised."""
    digest = hashlib.sha256()
    for channel in recording.channels:
        for block in channel.part(0, samples).blocks():
            digest.update(np.ascontiguousarray(block).data)
    return digest.digest()[:12]


def asset_row(db: Connection, asset: str) -> sqlite3.Row:
    """The asset's row in the history, with its counts and its latest diagnosis and forecast."""
    return db.execute("SELECT * FROM assets WHERE name = ?", (asset,)).fetchone()


def store(db: Connection, arrival: Arrival, judged: Judged) -> Stored | None:
    """Add an analysed recording to its asset's history. None for a repeat."""
    asset, time, state = arrival.asset, judged.time, asset_row(db, arrival.asset)
    if earlier := _earlier_form(db, arrival, judged):
        if earlier["digest"] == judged.digest:
            return None
        if earlier["origin"] != arrival.origin:
            raise ShaftwiseError(
                f"{arrival.origin} has the time {moment_text(time)}, as has {earlier['origin']} with other"
                " samples. Check the sender's clock, or give each sensor an asset of its own."
            )
        db.execute("DELETE FROM recordings WHERE id = ?", (earlier["id"],))
        time = earlier["time"]
    elif state["forgotten_until"] is not None and time <= state["forgotten_until"]:
        raise ShaftwiseError(
            f"{arrival.origin} is from a time that has passed the retention, so it may be a repeat."
            " Remove it."
        )
    _refuse_frozen(db, arrival, judged)
    while _at(db, asset, time):
        time += NUDGE
    _drop_premature(db, asset, time, arrival.received)
    followed = state["reset_after"] is None or time > state["reset_after"]
    identity = (asset, time, arrival.received, arrival.origin, judged.opening, judged.digest)
    verdict, findings = (
        (judged.diagnosis.verdict, judged.diagnosis.findings) if judged.diagnosis else ("", ())
    )
    query = "INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    results = followed, verdict, as_json(findings), as_json(judged.reading.to_json())
    id = db.execute(query, (earlier["id"] if earlier else None, *identity, *results)).lastrowid
    db.execute(
        "UPDATE assets SET recordings = recordings + ?, heard_at = max(coalesce(heard_at, 0), ?) WHERE"
        " name = ?",
        (not earlier, arrival.received, asset),
    )
    return Stored(id or 0, time, not earlier)


def _drop_premature(db: Connection, asset: str, time: float, received: float) -> None:
    """A reading that is still in the future when an earlier one arrives had a wrong clock, and would hide the rest."""
    query = "UPDATE recordings SET followed = 0 WHERE asset = ? AND followed AND time > ?"
    db.execute(query, (asset, max(time, received + CLOCK_SLACK)))


def _at(db: Connection, asset: str, time: float) -> sqlite3.Row | None:
    return db.execute("SELECT * FROM recordings WHERE asset = ? AND time = ?", (asset, time)).fetchone()


def _refuse_frozen(db: Connection, arrival: Arrival, judged: Judged) -> None:
    """A logger that hangs sends its last buffer again and again. Dead signals are alike by nature, and count."""
    query = (
        "SELECT origin, time, digest FROM recordings WHERE asset = ? AND time < ? ORDER BY time DESC LIMIT 1"
    )
    before = db.execute(query, (arrival.asset, judged.time)).fetchone()
    if before and before["digest"] == judged.digest and judged.diagnosis and not judged.reading.unusable:
        raise ShaftwiseError(
            f"{arrival.origin} has the very samples of the recording of {moment_text(before['time'])}. Check"
            " that the logger has not frozen."
        )


def _earlier_form(db: Connection, arrival: Arrival, judged: Judged) -> sqlite3.Row | None:
    if judged.stated:
        return _at(db, arrival.asset, judged.time)
    # Two dead signals have the same samples, and are two recordings all the same.
    digest = None if judged.reading.unusable else judged.digest
    return db.execute(
        "SELECT * FROM recordings WHERE asset = ? AND opening = ? AND (digest = ? OR origin = ?)",
        (arrival.asset, judged.opening, digest, arrival.origin),
    ).fetchone()


def followed_history(db: Connection, asset: str) -> History | None:
    """The readings since the last reset. Past FOLLOWED, the middle is thinned where it is densest."""
    query = "SELECT id, time, reading FROM recordings WHERE asset = ? AND followed ORDER BY time"
    rows = db.execute(query, (asset,)).fetchall()
    for _ in range(len(rows) - FOLLOWED + int(THINNED * FOLLOWED) if len(rows) > FOLLOWED else 0):
        times = np.array([row["time"] for row in rows[START_READINGS - 1 : 1 - RECENT]])
        dropped = rows.pop(START_READINGS + int((times[2:] - times[:-2]).argmin()))
        db.execute("UPDATE recordings SET followed = 0 WHERE id = ?", (dropped["id"],))
    if not rows:
        return None
    readings = list(map(Reading.from_json, from_json(f"[{','.join(row['reading'] for row in rows)}]")))
    return History(asset, np.array([row["time"] for row in rows]), readings, dated=True)


def start_anew(db: Connection, asset: str, now: float) -> None:
    """What was recorded until `now`, in seconds since 1970, stays in the file and no longer counts."""
    query = "SELECT time FROM recordings WHERE asset = ? ORDER BY time DESC LIMIT 2"
    latest = [time for (time,) in db.execute(query, (asset,))]
    # A sender's clock may be ahead, which one reading alone does not show.
    after = (
        latest[0] if latest and latest[0] < now - REPLAYED else max([now, *latest[1:]]) if latest else None
    )
    db.execute("UPDATE recordings SET followed = 0 WHERE asset = ? AND followed", (asset,))
    query = (
        "UPDATE assets SET reset_after = ?, streaks = '{}', diagnosis = NULL, outlook = NULL WHERE name = ?"
    )
    db.execute(query, (after, asset))
    drop_reference(db, asset)
