"""A simulated plant in which one bearing fails, for the monitor's demo."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from pathlib import Path

import tomli_w

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import write_signal
from shaftwise.io.output import atomic
from shaftwise.simulate import vibration
from shaftwise.simulate.vibration import DEFAULT_MACHINE

MARK = "# A simulated plant."
NOTE = "This plant is simulated, with a day in each second. It proves no accuracy on real machines."
ASSETS = ("Cooling fan", "Feed pump", "Conveyor drive", "Compressor")
FAILING = "Feed pump"
# The damage starts on the day ONSET, and is at its worst on the last.
DAYS, ONSET = 45, 15
# In m/s²: about twice a sound machine's level, which the bearing would pass a little after the last day.
LIMIT = 2.5


def write_plant(wanted: Path) -> Path:
    """The plant file, in that folder or, if an earlier demo has left its history there, in a numbered one beside it."""
    earlier = wanted / "plant.toml"
    if any(wanted.glob("*")) and not (earlier.is_file() and earlier.read_bytes().startswith(MARK.encode())):
        raise ShaftwiseError(f"{wanted} holds files that were not simulated. Choose another folder with -o.")
    folders = chain([wanted], (wanted.with_name(f"{wanted.name}-{number}") for number in count(2)))
    folder = next(folder for folder in folders if not folder.is_file() and not any(folder.glob("*")))
    plant = folder / "plant.toml"
    assets = [{"name": name, "folder": name, "machine": "machine.toml", "limit": LIMIT} for name in ASSETS]
    settings = {"name": "Simulated plant", "note": NOTE, "settle": 0.2, "page": {"port": 0}, "assets": assets}
    texts = {
        plant: f"{MARK}\n{tomli_w.dumps(settings)}",
        folder / "machine.toml": tomli_w.dumps(DEFAULT_MACHINE.model_dump(exclude_defaults=True)),
    }
    for path, text in texts.items():
        with atomic(path) as scratch:
            scratch.write_text(text, "utf-8")
    for name in ASSETS:
        (folder / name).mkdir()
    return plant


def record_days(folder: Path) -> Iterator[None]:
    """Writes one day's recordings at each step. The last day is today."""
    first = datetime.now(UTC) - timedelta(days=DAYS)
    for day in range(1, DAYS + 1):
        for specimen, name in enumerate(ASSETS):
            damage = (day - ONSET) / (DAYS - ONSET) if name == FAILING else -1
            fault = "outer_race" if damage >= 0 else "healthy"
            recording = vibration(fault, severity=max(damage, 0), seconds=1, specimen=specimen, seed=day)
            file = f"simulated_{first + timedelta(day):%Y%m%d_%H%M%S}.parquet"
            write_signal(recording, folder / name / file)
        yield
