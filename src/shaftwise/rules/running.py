"""Whether a sound-looking signal is of a running machine at all. Silence on such a signal clears nothing."""

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.liveness import at_rest, only_hum, only_noise, repeated_seconds
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.rules.outcome import Outcome, obstructed, skipped, together
from shaftwise.rules.rule import Rule

MOSTLY_RUNNING = 0.9
RESTS = "For part of the recording the level collapses: the machine rests, or a sensor is off. Pass `segments='auto'`."
QUIET = (
    "Channel '{channel}' is as quiet as a machine at rest, and shows no shaft line. Check that it runs, the sensor,"
    " and the unit."
)
HUMS = (
    "Channel '{channel}' holds only drift or the mains frequency. Check the sensor; if it is a current, pass"
    " `quantity='current'`."
)
HISSES = (
    "Channel '{channel}' holds only flat noise and any hum, with no line or resonance of a machine. Check that it"
    " runs, and the sensor and its cable."
)
REPEATS = "Channel '{channel}' repeats the same {seconds:.3g} s sample for sample. Check the recorder and its buffer."


def _check(analysis: Analysis, _: Reference | None) -> Outcome:
    rests = sum(part.seconds for part in analysis.segments()) < MOSTLY_RUNNING * analysis.recording.seconds
    dead = ((each.name, _why_dead(each)) for each in analysis.select(*VIBRATION))
    outcome = together(skipped([f"channel {name}"], why, obstacle=True) for name, why in dead if why)
    return obstructed("partly_at_rest", RESTS) + outcome if rests else outcome


def _why_dead(channel: ChannelAnalysis) -> Reason | None:
    if seconds := repeated_seconds(channel):
        return Reason("repeats", REPEATS, channel=channel.name, seconds=seconds)
    tests = (at_rest, "at_rest", QUIET), (only_hum, "only_hum", HUMS), (only_noise, "sensor_noise", HISSES)
    return next(
        (Reason(code, text, channel=channel.name) for test, code, text in tests if test(channel)), None
    )


RULE = Rule((), (), _check)
