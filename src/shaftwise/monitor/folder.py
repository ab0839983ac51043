"""Watched folders. A file is accepted once it has stopped changing, and is never moved or written to."""

import os
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from stat import S_ISREG

import watchfiles

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.inputs import named_as_recording
from shaftwise.monitor import inbox
from shaftwise.monitor.database import Database
from shaftwise.monitor.plant import Asset
from shaftwise.monitor.times import time_in_name
from shaftwise.monitor.troubles import Troubles
from shaftwise.monitor.writers import Writers

TICK_MS = 200
# A network share sends no events, so folders are also listed: this often, but for no more than this share of
# the time.
RESCAN_SECONDS, RESCAN_SHARE = 10.0, 0.02


@dataclass(frozen=True)
class _UnsettledFile:
    stamp: str
    since: float
    modified: float
    assets: Sequence[Asset]


class Folders:
    """Puts the new files of the assets' folders into the inbox, once they are unchanged for `settle` seconds.

    In each method, `now` is in seconds on the clock of `time.monotonic`.
    """

    def __init__(
        self, assets: Sequence[Asset], settle: float, database: Database, troubles: Troubles
    ) -> None:
        self._settle, self._database, self._troubles = settle, database, troubles
        self._assets: dict[Path, list[Asset]] = {}
        for asset in assets:
            if asset.folder:
                self._assets.setdefault(asset.folder, []).append(asset)
        self._unsettled: dict[Path, _UnsettledFile] = {}
        self._writers = Writers()

    def watch(self, stop: threading.Event) -> None:
        """Follow the folders' events, list them now and then, and accept settled files, until `stop` is set."""
        rescan_at = 0.0
        self._writers.watch(self._assets)
        with closing(self._writers), closing(self._events(stop)) as events:
            for changed in events:
                if (began := time.monotonic()) >= rescan_at:
                    self._writers.watch(self._assets)
                    self.scan(began)
                    rescan_at = began + max(RESCAN_SECONDS, (time.monotonic() - began) / RESCAN_SHARE)
                self.look_at(changed, time.monotonic())
                self.accept_settled(time.monotonic())

    def _events(self, stop: threading.Event) -> Generator[list[Path]]:
        """The files that changed, once a tick. Where the system gives no events, the listings do it all."""
        with suppress(OSError, RuntimeError):
            for changes in watchfiles.watch(
                *self._assets,
                watch_filter=None,
                debounce=TICK_MS,
                rust_timeout=TICK_MS,
                yield_on_timeout=True,
                stop_event=stop,
                recursive=False,
            ):
                yield [Path(name) for _, name in changes]
        while not stop.wait(TICK_MS / 1000):
            yield []

    def scan(self, now: float) -> None:
        """List every folder and look at its files. One that cannot be listed is reported as a trouble."""
        for folder in self._assets:
            try:
                with os.scandir(folder) as entries:
                    self.look_at((Path(entry) for entry in entries), now)
                self._troubles.clear(str(folder))
            except OSError as error:
                self._troubles.report(str(folder), f"{folder} cannot be listed: {error.strerror}. Check it.")

    def look_at(self, paths: Iterable[Path], now: float) -> None:
        """Start the wait to settle for each of these files that is new or has changed, if an asset reads it."""
        for path in paths:
            before = self._unsettled.pop(path, None)
            if not (assets := list(self._readers(path))):
                continue
            try:
                status = path.stat()
            except OSError:
                continue
            stamp = inbox.stamp_of(status)
            if before and before.stamp == stamp:
                self._unsettled[path] = before
            elif S_ISREG(status.st_mode):
                with self._database.transaction() as db:
                    assets = [asset for asset in assets if not inbox.knows_file(db, asset.name, path, stamp)]
                if assets:
                    self._unsettled[path] = _UnsettledFile(stamp, now, status.st_mtime, assets)

    def _readers(self, path: Path) -> Iterator[Asset]:
        """Copy tools hide a file, or give it another extension, until it is whole. `files` may name any."""
        name = path.name.casefold()
        if path.stem.casefold() == "manifest":
            return
        for asset in self._assets.get(path.parent, ()):
            readable = named_as_recording(path) or not (asset.files.endswith("*") or name.startswith("."))
            if readable and fnmatchcase(name, asset.files.casefold()) and path != asset.baseline:
                yield asset

    def accept_settled(self, now: float) -> None:
        """Put the files that have settled, and that no process writes to, into the inbox.

        In the order of their times, so that a backlog raises the alarms that it would have raised live.
        """
        due = [path for path, seen in self._unsettled.items() if now - seen.since >= self._settle]
        self.look_at(due, now)
        self._writers.catch_up()
        settled = {
            path: seen
            for path in due
            if (seen := self._unsettled.get(path)) and seen.since < now and not self._writers.writes_to(path)
        }
        with self._database.transaction() as db:
            for path, seen in sorted(settled.items(), key=lambda item: (_time_of(*item), item[0])):
                for asset in seen.assets:
                    inbox.accept_file(db, asset.name, path, seen.stamp, time.time())
        for path in settled:
            del self._unsettled[path]


def _time_of(path: Path, seen: _UnsettledFile) -> float:
    with suppress(ShaftwiseError):
        return time_in_name(path.name, seen.assets[0].time_pattern) or seen.modified
    return seen.modified
