"""Forgets what arrived longer ago than the retention, except what the forecast still follows."""

import os
from pathlib import Path

from shaftwise.monitor.database import Database

# Rows at a time, so that the other threads get their turn.
BATCH = 1000


def forget(database: Database, before: float) -> None:
    """Delete what is older than `before`, in seconds since 1970.

    That is refused arrivals, ended alarms, the recordings that neither the forecast nor an alarm nor the reference
    needs, and the record of files that have left their folder. No file is deleted.
    """
    with database.transaction() as db:
        db.execute("DELETE FROM inbox WHERE reason IS NOT NULL AND received < ?", (before,))
        db.execute("DELETE FROM alarms WHERE ended_at < ?", (before,))
    while _forget_recordings(database, before):
        pass
    _forget_files(database, before)


def _forget_recordings(database: Database, before: float) -> bool:
    query = (
        "SELECT id, asset, time FROM recordings WHERE NOT followed AND received < ? AND NOT EXISTS (SELECT 1 FROM"
        " evidence WHERE recording = recordings.id AND (reference OR alarm IN (SELECT id FROM alarms))) LIMIT ?"
    )
    with database.transaction() as db:
        rows = [dict(row) for row in db.execute(query, (before, BATCH))]
        db.executemany("DELETE FROM evidence WHERE recording = :id", rows)
        db.executemany("DELETE FROM recordings WHERE id = :id", rows)
        db.executemany(
            "UPDATE assets SET forgotten_until = max(coalesce(forgotten_until, :time), :time) WHERE name ="
            " :asset",
            rows,
        )
    return bool(rows)


def _forget_files(database: Database, before: float) -> None:
    """A file that is still in its folder stays known, or it would be read again."""
    query = "SELECT * FROM files WHERE (asset, path) > (?, ?) AND received < ? ORDER BY asset, path LIMIT ?"
    last = ("", b"")
    while True:
        with database.transaction() as db:
            known = [(row["asset"], row["path"]) for row in db.execute(query, (*last, before, BATCH))]
        if not known:
            return
        gone = [key for key in known if not Path(os.fsdecode(key[1])).exists()]
        with database.transaction() as db:
            db.executemany("DELETE FROM files WHERE asset = ? AND path = ?", gone)
        last = known[-1]
