"""A recording on the bench: analysed as the user has asked, and kept for the next look at it."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.recording import STRETCH_SAMPLES, Analysis
from shaftwise.analysis.speed import Speed
from shaftwise.core.caching import cached, cached_recent
from shaftwise.core.errors import NotAssessableError, ShaftwiseError
from shaftwise.core.units import VIBRATION
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STEADY_QUANTITIES
from shaftwise.results.diagnosis import Diagnosis, Finding
from shaftwise.results.shown_units import ShownUnits
from shaftwise.view.choices import Choices, Scale
from shaftwise.view.source import Case, Source, Visit
from shaftwise.workflows.opening import Opened

# No part that is analysed has more samples in a channel.
MOST_SAMPLES = 8 * STRETCH_SAMPLES
KEPT_BENCHES = 6

Part = tuple[float, float]


def channel_of(recording: Recording, name: str | None) -> Channel:
    """That of this name. Without it, the first of vibration or else the first signal."""
    return min(
        recording.channels,
        key=lambda each: (
            each.name != name,
            each.quantity not in VIBRATION,
            each.quantity in STEADY_QUANTITIES,
        ),
    )


@dataclass(frozen=True, eq=False)
class Bench:
    """The `part` of a case's recording, from and to a time in seconds. Hold its `turn` while you ask for spectra."""

    case: Case
    part: Part
    turn: threading.RLock = field(default_factory=threading.RLock)

    @property
    def recording(self) -> Recording:
        """The whole recording."""
        return self.case.recording

    @property
    def name(self) -> str:
        """The last part of the recording's name, for a legend."""
        return PurePath(self.recording.name).name

    @property
    def is_whole(self) -> bool:
        """Whether the part is all of the recording."""
        return self.part == (0, self.recording.seconds)

    def channel(self, name: str | None) -> Channel:
        """The recording's channel of that name, or the likeliest."""
        return channel_of(self.recording, name)

    @cached
    def _opened(self) -> Opened:
        return Opened.of(self.recording if self.is_whole else self.recording.between(*self.part), {})

    @property
    def analysis(self) -> Analysis:
        """That of the part's channels that have a spectrum."""
        return self._opened().analysis

    @cached
    def analysed(self, name: str) -> ChannelAnalysis:
        """The channel of that name. Where it cannot be brought to a steady speed, it is as recorded."""
        if self.channel(name).quantity in STEADY_QUANTITIES:
            raise ShaftwiseError(f"Channel '{name}' is one of speed. Choose a signal to see its spectrum.")
        if not (held := next((each for each in self.analysis.signals if each.name == name), None)):
            raise NotAssessableError(self._opened().faults[name])
        try:
            return self.analysis.channel(name)
        except NotAssessableError:
            return ChannelAnalysis(held, held, self.recording.machine, self.sensed_speed())

    @cached
    def sensed_speed(self) -> Speed | None:
        """The part's speed as it is stated or a sensor gives it, however wide its range."""
        with suppress(NotAssessableError):
            return self.analysis.given_speed()[0]
        return None

    @cached
    def diagnosis(self) -> Diagnosis:
        """What the checks say of the part."""
        recording = self.recording if self.is_whole else self.recording.between(*self.part)
        return self.case.diagnoser.of_analysis(Analysis(recording), self.case.baselines)


@dataclass(frozen=True)
class Scene:
    """What one request is about: a visit on its `bench`, with the user's choices and what is said of it."""

    visit: Visit
    bench: Bench
    choices: Choices
    units: ShownUnits
    diagnosis: Diagnosis | None
    # Whether the diagnosis is of the bench's part alone.
    diagnosed_part: bool = False

    @property
    def y_scale(self) -> Scale:
        """That of the spectra. The lines of a current are far under the supply's."""
        return self.choices.y or ("log" if self.channel.quantity == "current" else "linear")

    @property
    def said(self) -> tuple[Finding, ...]:
        """The faults, and then the early signs."""
        return self.diagnosis.findings + self.diagnosis.suspected if self.diagnosis else ()

    @property
    def channel(self) -> Channel:
        """The one that was chosen, or else that of the first finding."""
        return self.bench.channel(self.choices.channel or next((each.channel for each in self.said), None))


@dataclass(frozen=True, eq=False)
class Workbench:
    """Keeps the latest few recordings of a `source` open. `units` are those that the pages begin with."""

    source: Source
    units: ShownUnits
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def scene(self, choices: Choices, *, diagnose: bool = True) -> Scene:
        """Of the chosen visit. Without `diagnose`, no time is spent on a verdict that is not at hand."""
        visit, stored = self.source.visit(choices.id), self.source.diagnosis(choices.id)
        said = (*stored.findings, *stored.suspected) if stored else ()
        part = next((each.evidence.facts.get("seconds") for each in said), None)
        if chosen := choices.start is not None and choices.end is not None:
            part = choices.start, choices.end
        bench = self.bench(visit, choices.rpm, choices.bearing, part)
        changed = choices.rpm is not None or choices.bearing or chosen
        if diagnose and (changed or (stored is None and visit.action)):
            with bench.turn:
                return Scene(
                    visit, bench, choices, choices.units(self.units), bench.diagnosis(), not bench.is_whole
                )
        return Scene(visit, bench, choices, choices.units(self.units), stored)

    def bench(
        self, visit: Visit, rpm: float | None = None, bearing: str | None = None, part: Part | None = None
    ) -> Bench:
        """The visit's recording, with another speed or bearing if one is given."""
        with self._turn:
            return self._bench(visit, rpm, bearing, part)

    def compared(self, scene: Scene) -> Bench | None:
        """The recording that is laid under the scene's."""
        if isinstance(over := scene.choices.over, int):
            return self.bench(self.source.visit(over))
        with self._turn:
            return self._healthy(scene.bench) if over == "baseline" else None

    @cached_recent
    def _case(self, visit: Visit) -> Case:
        if visit.missing:
            raise ShaftwiseError(visit.missing)
        return self.source.case(visit.id)

    def _new_bench(self, visit: Visit, rpm: float | None, bearing: str | None, part: Part | None) -> Bench:
        case = _changed(self._case(visit), rpm, bearing)
        return Bench(case, _part(case.recording, part))

    _bench = cached(_new_bench, KEPT_BENCHES)

    @cached_recent
    def _healthy(self, bench: Bench) -> Bench | None:
        if not (healthy := bench.case.healthy):
            return None
        # A baseline that states no speed is of the same duty.
        healthy = replace(healthy, rpm=healthy.rpm or bench.recording.rpm, machine=bench.recording.machine)
        return Bench(Case(healthy, bench.case.diagnoser, None, None), _part(healthy, None))


def _changed(case: Case, rpm: float | None, bearing: str | None) -> Case:
    """A speed that was stated wrongly was stated as wrongly for the baselines."""
    if rpm is None and not bearing:
        return case
    if rpm is not None and rpm <= 0:
        raise ShaftwiseError(f"The speed must be over 0 rpm, not {rpm:g}.")
    recording, machine = case.recording, case.recording.machine.with_bearing(bearing)
    stated_hz = recording.stated_shaft_hz

    def like(other: Recording) -> Recording:
        own = other.stated_shaft_hz
        speed = other.rpm if rpm is None else rpm * own / stated_hz if own and stated_hz else rpm
        return replace(other, rpm=speed, machine=machine)

    baselines = case.baselines and replace(
        case.baselines,
        members=[Baseline(like(each.recording), each.segments) for each in case.baselines.members],
    )
    return Case(like(recording), case.diagnoser, baselines, case.healthy and like(case.healthy))


def _part(recording: Recording, wanted: Part | None) -> Part:
    rate, seconds = max(each.rate for each in recording.channels), recording.seconds
    if wanted is None:
        return 0, min(seconds, STRETCH_SAMPLES / rate)
    start, end = max(wanted[0], 0), min(wanted[1], seconds)
    if start >= end:
        raise ShaftwiseError(
            f"The recording lasts {seconds:.4g} s, so it has no part from {wanted[0]:g} to {wanted[1]:g} s."
        )
    return start, min(end, start + MOST_SAMPLES / rate)
