"""What a history keeps of one recording: a few numbers, small enough to store for years."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from shaftwise.analysis.recording import Analysis, analysed
from shaftwise.analysis.zones import zone_boundaries
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.pinned.indicators import LEVEL, indicators
from shaftwise.recording import Recording
from shaftwise.recording.quality import STEADY_QUANTITIES, STOPPED
from shaftwise.results.diagnosis import Diagnosis
from shaftwise.rules.assess import ONLY_SPEED, assess


@dataclass(frozen=True)
class Reading:
    """What a history keeps of one recording. `take_reading` makes one, or you can fill one with your own values.

    Attributes
    ----------
    indicators
        Values by name. Those of a recording are the levels `rms`, `peak` and each band's RMS in `unit`, the
        `kurtosis` and, for a machine with an ISO 20816-3 class, the velocity in mm/s.
    rpm
        The shaft speed in revolutions per minute, if it is known. Each speed has a normal of its own.
    fault
        What the physical checks name most surely, if anything.
    unusable
        Why there are no indicators, such as that the machine is stopped. None for a usable reading.
    unit
        That of the levels, such as `g`.
    zone_limit
        The ISO 20816-3 C/D boundary in mm/s, if the machine has one.
    severity
        The present grade, where the user or a model gives one.
    features
        A recipe's features by name, for a life model that uses them.
    """

    indicators: Mapping[str, float] = field(default_factory=dict)
    rpm: float | None = None
    fault: str | None = None
    unusable: str | None = None
    unit: str | None = None
    zone_limit: float | None = None
    severity: float | None = None
    features: Mapping[str, float] = field(default_factory=dict)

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
    (values, unit), findings = indicators(run, stretch), (diagnosis or assess(run)).findings
    named = next((finding.fault for finding in findings if finding.source == "physics"), None)
    return Reading(values, rpm, named, unit=unit, zone_limit=max(zone_boundaries(run.machine), default=None))
