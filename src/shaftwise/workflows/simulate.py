"""Write simulated recordings, as a labelled set or as histories, with their manifest and machine file."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from shaftwise.core.errors import ShaftwiseError, look_up
from shaftwise.io import write_signal
from shaftwise.io.conditions import is_healthy
from shaftwise.io.output import atomic, write_csv
from shaftwise.parallel.batch import Batch
from shaftwise.recording import Recording
from shaftwise.simulate import (
    BRUSHLESS_CONDITIONS,
    STARTER_CONDITIONS,
    brushless,
    cranking,
    current,
    vibration,
)
from shaftwise.simulate.history import WearStage, starter_wear, wear

BEARING_SET = ("healthy", "outer_race", "inner_race", "rolling_element")
# The specimens of a fault take these severities in turn, unless one is given.
SEVERITIES = (0.4, 0.9, 0.65)
SPECIMENS_PER_SEED = 1_000_000
MARK = "simulated"
MACHINE_FILE = "machine.toml"
# A history that is still running is this far through its life.
RUNNING_SHARE = 0.85


@dataclass(frozen=True)
class Simulator:
    """`faults` are the default set. `severities` is given where the condition itself fixes the severity."""

    simulate: Callable[..., Recording]
    faults: tuple[str, ...]
    severities: dict[str, float] | None = None


SIMULATORS = {
    "vibration": Simulator(vibration, BEARING_SET),
    "current": Simulator(current, ("healthy", "broken_rotor_bar", "current_unbalance", "eccentricity")),
    "starter": Simulator(cranking, tuple(STARTER_CONDITIONS), STARTER_CONDITIONS),
    "brushless": Simulator(brushless, tuple(BRUSHLESS_CONDITIONS)),
}


def write_simulated_set(
    folder: Path,
    faults: Sequence[str] | None = None,
    *,
    signal: str = "vibration",
    specimens: int = 4,
    recordings: int = 2,
    severity: float | None = None,
    seed: int = 0,
    batch: Batch,
    **settings: Any,
) -> Path:
    """The path of the manifest. Each seed has specimens of its own. `settings` go to the simulator."""
    simulator = look_up(SIMULATORS, signal.strip().casefold(), "simulated signal")
    labels = faults or simulator.faults
    manifest = _manifest_path(
        folder, signal, simulator, (*settings, *(() if severity is None else ("severity",)))
    )

    def write(job: tuple[int, int, int]) -> dict[str, Any]:
        kind, specimen, take = job
        fault = labels[kind]
        grade = SEVERITIES[specimen % len(SEVERITIES)] if severity is None else severity
        number = seed * SPECIMENS_PER_SEED + kind * specimens + specimen
        if simulator.severities:
            recording = simulator.simulate(fault, specimen=number, seed=take, **settings)
            grade = simulator.severities[fault.strip().casefold()]
        else:
            recording = simulator.simulate(fault, severity=grade, specimen=number, seed=take, **settings)
        file = f"{fault}_{specimen + 1}_{take + 1}.parquet"
        write_signal(recording, folder / file)
        if job == (0, 0, 0):
            _write_machine(recording, folder)
        return {
            "file": file,
            MARK: "yes",
            "label": fault,
            "severity": 0.0 if is_healthy(fault) else grade,
            "specimen": f"{MARK}-{number}",
            "machine": MACHINE_FILE,
        }

    jobs = [
        (kind, specimen, take)
        for kind in range(len(labels))
        for specimen in range(specimens)
        for take in range(recordings)
    ]
    write_csv(pd.DataFrame(batch.map(write, jobs, "Simulating")), manifest)
    return manifest


def write_simulated_histories(
    folder: Path,
    faults: Sequence[str] | None = None,
    *,
    signal: str = "vibration",
    specimens: int = 4,
    recordings: int = 40,
    seed: int = 0,
    batch: Batch,
    **settings: Any,
) -> Path:
    """The path of the manifest. A specimen has about that many recordings, one a day, and takes the faults in turn.

    All run to failure but the last, which is still running. A starter's manifest states its severity.
    """
    simulator = look_up(SIMULATORS, signal.strip().casefold(), "simulated signal")
    if simulator.severities and faults:
        raise ShaftwiseError("A simulated starter wears through all its conditions. Leave out `fault=`.")
    manifest = _manifest_path(folder, signal, simulator, tuple(settings))
    labels = faults or [fault for fault in simulator.faults if not is_healthy(fault)]
    jobs = []
    for place in range(specimens):
        number = seed * SPECIMENS_PER_SEED + place
        stages = (
            starter_wear(recordings=recordings, specimen=number)
            if simulator.severities
            else wear(labels[place % len(labels)], recordings=recordings, specimen=number)
        )
        running = place == specimens - 1
        seen = stages[: math.ceil(RUNNING_SHARE * len(stages))] if running else stages
        jobs += [(number, day, stage, None if running else len(stages)) for day, stage in enumerate(seen)]

    def write(job: tuple[int, int, WearStage, int | None]) -> dict[str, Any]:
        number, day, stage, life = job
        grade = {} if simulator.severities else {"severity": stage.severity}
        recording = simulator.simulate(stage.condition, specimen=number, seed=day, **grade, **settings)
        file = f"{MARK}-{number}_day{day}.parquet"
        write_signal(recording, folder / file)
        if job is jobs[0]:
            _write_machine(recording, folder)
        return {
            "file": file,
            MARK: "yes",
            "specimen": f"{MARK}-{number}",
            "time": day,
            "failed_at": life,
            "label": stage.condition,
            **({"severity": stage.severity} if simulator.severities else {}),
            "machine": MACHINE_FILE,
        }

    write_csv(pd.DataFrame(batch.map(write, jobs, "Simulating")), manifest)
    return manifest


def _manifest_path(folder: Path, signal: str, simulator: Simulator, given: Sequence[str]) -> Path:
    """Refuses a setting that the simulator lacks, and a folder of other files."""
    accepted = inspect.signature(simulator.simulate).parameters
    for name in given:
        if name not in accepted:
            raise ShaftwiseError(f"The {signal} signal has no --{name.replace('_', '-')}. Leave it out.")
    manifest = folder / "manifest.csv"
    if any(folder.glob("*")) and not (
        manifest.is_file() and manifest.read_bytes().startswith(f"file,{MARK},".encode())
    ):
        raise ShaftwiseError(
            f"{folder} holds files that were not simulated, which might be overwritten. Choose a new folder."
        )
    return manifest


def _write_machine(recording: Recording, folder: Path) -> None:
    with atomic(folder / MACHINE_FILE) as scratch:
        scratch.write_text(tomli_w.dumps(recording.machine.model_dump(exclude_defaults=True)), "utf-8")
