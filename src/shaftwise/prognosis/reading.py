"""What a history keeps of one recording: a few numbers, small enough to store for years."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any, Self

from shaftwise.analysis.recording import Analysis, analysed
from shaftwise.analysis.zones import zone_boundaries
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.pinned.indicators import BAND_EDGES_HZ, LEVEL, VELOCITY, indicators
from shaftwise.recording import Recording
from shaftwise.recording.quality import STEADY_QUANTITIES, STOPPED
from shaftwise.results.diagnosis import Diagnosis
from shaftwise.rules.assess import ONLY_SPEED, assess

# The levels of a diagnosis that are followed, under their names as indicators.
LEVELS = {VELOCITY: "velocity_rms_mm_s", "high_frequency_rms_g": "high_frequency_rms_g"}
# All that a recording can give, beside each channel's own `<channel>.rms`.
RECORDED_INDICATORS = (
    LEVEL,
    "peak",
    "kurtosis",
    *LEVELS,
    *(f"{LEVEL}_{low}_{high}_hz" for low, high in pairwise(BAND_EDGES_HZ)),
)


@dataclass(frozen=True)
class Reading:
    """What a history keeps of one recording. `take_reading` makes one, or you can fill one with your own values.

    Attributes
    ----------
    indicators
        Values by name. Those of a recording are the levels `rms`, `peak` and each band's RMS in `unit`, the
        `kurtosis` and, for a machine with an ISO 20816-3 class, the velocity in mm/s.
    rpm
        The shaft speed in revolutions per minute, if it is known. The normal follows it.
    fault
        What the physical checks name most surely, if anything.
    unusable
        Why there are no indicators, such as that the machine is stopped. None for a usable reading.
    unit
        That of the levels, such as `g`.
    zone_limit
        The machine's danger limit or ISO 20816-3 C/D boundary in mm/s, if it has one.
    severity
        The present grade, where the user or a model gives one.
    features
        A recipe's features by name, for a life model that uses them.
    operating
        The operating point beyond the speed, such as the `load`, by name and in any unit.
    levels
        A recording's `velocity_mm_s` and `high_frequency_rms_g` as its diagnosis gives them. They are followed as
        indicators are, and life models do not read them.
    signs
        The depth of each bearing fault that the checks name or suspect.
    doubt
        Why the signal may not be the running machine's, though it has levels.
    """

    indicators: Mapping[str, float] = field(default_factory=dict)
    rpm: float | None = None
    fault: str | None = None
    unusable: str | None = None
    unit: str | None = None
    zone_limit: float | None = None
    severity: float | None = None
    features: Mapping[str, float] = field(default_factory=dict)
    operating: Mapping[str, float] = field(default_factory=dict)
    levels: Mapping[str, float] = field(default_factory=dict)
    signs: Mapping[str, float] = field(default_factory=dict)
    doubt: str | None = None

    def to_json(self) -> dict[str, Any]:
        """The reading as values that `json.dumps` takes."""
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The reading that `to_json` gave as `stored`."""
        return cls(**stored)


def is_level(indicator: str) -> bool:
    """Whether an indicator of a recording grows with the sensor's gain."""
    return indicator.rpartition(".")[2].startswith((LEVEL, "peak"))


def take_reading(
    recording: Recording | Analysis, *, segments: bool = False, diagnosis: Diagnosis | None = None
) -> Reading:
    """Reduce a recording to the indicators that a forecast follows.

    Each is the largest of the channels; `<channel>.rms` is one channel's. One unusable channel makes the reading
    unusable, since the largest of the rest would pass for a recovery.

    Parameters
    ----------
    recording
        The recording, or its analysis.
    segments
        Measure the longest stretch in which the machine runs.
    diagnosis
        That of the same recording, if you have it. The rules are then not applied again.

    Returns
    -------
    Reading
        With levels in the unit of the first channel of acceleration, or else of the first signal.
    """
    if (analysis := analysed(recording)).recording.rpm == 0:
        return Reading(rpm=0.0, unusable=STOPPED)
    run, rpm = analysis.longest_run(segments), None
    faults = (run.fault(each) for each in run.recording.channels if each.quantity not in STEADY_QUANTITIES)
    if fault := next(filter(None, faults), None if run.signals else ONLY_SPEED):
        return Reading(unusable=fault)
    stretch = next(run.stretches())
    try:
        for each in run.stretches():
            # A stop in any of them is refused.
            each.given_speed()
        # A stated speed is steadier than its refinement from the spectrum, which would pass for changes of speed.
        rpm = (run.given_speed()[0] or stretch.speed).rpm if stretch.speed else None
    except NotAssessableError as error:
        if error.reason.code == STOPPED.code:
            return Reading(rpm=0.0, unusable=STOPPED)
    (values, unit), said = indicators(run, stretch), diagnosis or assess(run)
    named = [finding.fault for finding in said.findings if finding.source == "physics"]
    levels = {
        name: max(own)
        for name, key in LEVELS.items()
        if (own := [value for each in said.levels if (value := getattr(each, key))])
    }
    depths = ((each.fault, each.evidence.facts.get("depth")) for each in (*said.suspected, *said.findings))
    limit = run.machine.limits and run.machine.limits.danger_mm_s
    return Reading(
        values,
        rpm,
        min(named, key=lambda fault: fault == "high_vibration", default=None),
        unit=unit,
        zone_limit=limit or max(zone_boundaries(run.machine), default=None),
        levels=levels,
        signs={fault: float(depth) for fault, depth in depths if depth},
        doubt=next(
            (str(each.reason) for each in said.not_checked if each.check.startswith("channel ")), None
        ),
    )
