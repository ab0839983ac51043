"""A history as the watch reads it: the indicators that are followed, the operating point, and what is no reading."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.features.pinned.indicators import LEVEL, VELOCITY
from shaftwise.prognosis.history import SPANS, SPEED, History
from shaftwise.prognosis.normal import BAND_RISE, RISE, Columns
from shaftwise.prognosis.roles import CONDITIONS, LOADS, SHAPES, Role, name_words, roles_of
from shaftwise.prognosis.standstill import standstills, still_bounds
from shaftwise.prognosis.validity import CAUSES, CODE, SOUND, STUCK, ZERO, faults_of, stuck
from shaftwise.prognosis.warming import warming_up

# With no speed, a level of so many times the running one is no standstill.
SHAKES = 1.6
NO_SPEED = (
    "The speed reads 0, but the machine shakes more than it did while running. Check it and its tachometer."
)


@dataclass(frozen=True, eq=False)
class Followed:
    """A row for each reading.

    Attributes
    ----------
    names, raw, faults
        The indicators, their values, and what is wrong with each value, as `validity` numbers it.
    values
        The same on the scale on which damage adds: a vibration's logarithm, or the negative of what falls.
    operating
        The operating columns. A reading that lacks one ran as the last did.
    stopped, started
        As in `Standstills`.
    warming, shakes
        Whether a temperature is left out since it warms up, and whether the level belies a speed of 0.
    """

    roles: dict[str, Role]
    names: tuple[str, ...]
    raw: Floats
    faults: Integers
    values: Floats
    operating: Floats
    columns: Columns
    overall: Booleans
    stopped: Booleans
    started: Booleans
    warming: Booleans
    shakes: Booleans

    @classmethod
    def of(cls, history: History, stated: Mapping[str, Role], indicator: str | None = None) -> Self:
        """With the roles that are `stated`. With an `indicator`, only that is followed."""
        frame, duty = history.indicators, history.operating
        roles = roles_of(frame, stated) | {str(name): _duty_role(str(name), stated) for name in duty}
        if indicator and roles[indicator] not in CONDITIONS:
            roles[indicator] = "rises"
        # A peak follows single knocks, and the kurtosis already tells of impacts.
        wanted = [name for name in map(str, frame) if roles[name] in CONDITIONS]
        names = [indicator] if indicator else [name for name in wanted if name != "peak"] or wanted
        whole = pd.concat([frame.drop(columns=frame.columns.intersection(duty.columns)), duty], axis=1)
        told = [name for name, role in roles.items() if role in ("speed", "operating")]
        operating = (
            whole[told].mask(whole[told].apply(_coded)).ffill().to_numpy(np.float64)
            if told
            else whole[[]].to_numpy()
        )
        speeds = np.array([roles[name] == "speed" for name in told], dtype=np.bool_)
        raw, logged = (
            frame[names].to_numpy(np.float64),
            np.array([roles[name] == "vibration" for name in names], dtype=np.bool_),
        )
        amplitudes = logged & np.array([not name_words(name) & SHAPES for name in names], dtype=np.bool_)
        bands = np.array(
            [name.endswith("_hz") or "peak" in name_words(name) for name in names], dtype=np.bool_
        )
        overall = np.array([name.casefold() == LEVEL for name in names], dtype=np.bool_)
        overall = (
            overall if overall.any() else amplitudes & ~bands if (amplitudes & ~bands).any() else amplitudes
        )
        usable = np.array([not each.unusable for each in history.comparable], dtype=np.bool_)
        warms = np.array([roles[name] == "temperature" for name in names], dtype=np.bool_)
        faults = np.zeros(raw.shape, dtype=np.int64)
        for at in range(len(names)):
            faults[usable, at] = faults_of(
                raw[usable, at], positive=bool(amplitudes[at]), thermometer=bool(warms[at])
            )
        sound = np.where(faults == SOUND, raw, np.nan)
        rpm = np.abs(operating[:, speeds][:, 0]) if speeds.any() else np.full(len(raw), np.nan)
        level_names = [name for name, used in zip(names, overall, strict=True) if used]
        bounds = still_bounds(level_names[0], history.unit) if level_names else None
        # The loudest direction tells: one dead axis is no standstill. All at zero is.
        level = np.fmax.reduce(np.where(raw == 0, 0, sound)[:, overall], axis=1, initial=np.nan)
        loads = [at for at, name in enumerate(told) if name_words(name) & LOADS]
        load = operating[:, loads[0]] if loads else np.full(len(raw), np.nan)
        stopped, started = standstills(np.where(rpm == 0, 0, level), rpm, load, bounds)
        # Where nothing says that it turns, what a sensor reads at rest is no sign of anything.
        rest = bounds[0] if bounds and not speeds.any() else 0
        running = usable & ~stopped & ~(level < rest)
        for at in range(len(names)):
            rows = np.flatnonzero(running & np.isfinite(sound[:, at]))
            faults[rows[stuck(raw[rows, at], must_vary=bool(amplitudes[at]))], at] = STUCK
        # What a recording gives depends on its rate and length, and its own checks have vouched for it.
        faults[[bool(each.levels) for each in history.comparable]] = SOUND
        sound[:, overall] = np.maximum(sound[:, overall], rest)
        signs = np.where([roles[name] == "falls" for name in names], -1, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.where(logged, np.log(np.where(sound > 0, sound, np.nan)), signs * sound)
        warming = warming_up(history.times * history.tick, values[:, warms], stopped | ~usable)
        values[:, warms] = np.where(warming, np.nan, values[:, warms])
        columns = Columns(
            logged,
            amplitudes,
            warms,
            np.where(bands | (logged & ~amplitudes), BAND_RISE, RISE),
            speeds,
            SPANS["d"] / history.tick,
        )
        overall |= np.array([name == VELOCITY for name in names], dtype=np.bool_)
        return cls(
            roles,
            tuple(names),
            raw,
            faults,
            values,
            operating,
            columns,
            overall,
            stopped,
            started,
            np.asarray(warming.any(axis=1)),
            _shakes(history, level_names, np.where(stopped, np.nan, level)),
        )

    @property
    def left_out(self) -> Booleans:
        """The readings that a life model must not read: of a standstill, or with a code or a zero in them."""
        return np.asarray(self.stopped | np.isin(self.faults, (CODE, ZERO)).any(axis=1))

    def trouble(self, row: int) -> str:
        """What is wrong with the first indicator of that reading that is no measurement; empty if none is."""
        for at in np.flatnonzero(self.faults[row]):
            cause = CAUSES[int(self.faults[row, at])].format(value=self.raw[row, at])
            return f"{self.names[at]} {cause}. Check its sensor, or set its role to ignored with `roles=`."
        return ""


def _shakes(history: History, names: list[str], running: Floats) -> Booleans:
    at_rest = np.zeros(len(history))
    for row, each in enumerate(history.comparable):
        if each.rpm == 0:
            at_rest[row] = max((each.indicators.get(name, 0) for name in names), default=0)
    if not at_rest.any():
        return np.zeros(len(history), dtype=np.bool_)
    return np.asarray(at_rest >= SHAKES * pd.Series(running).expanding().median().to_numpy())


def _duty_role(name: str, stated: Mapping[str, Role]) -> Role:
    ignored = any(each.casefold() == name.casefold() and role == "ignored" for each, role in stated.items())
    return "ignored" if ignored else "speed" if name == SPEED else "operating"


def _coded(column: pd.Series) -> pd.Series:
    return pd.Series(faults_of(column.to_numpy(np.float64), positive=False) == CODE, index=column.index)
