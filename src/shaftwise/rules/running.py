"""Whether a sound-looking signal is of a running machine at all. Silence on such a signal clears nothing."""

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.known_lines import supplies_hz
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.spectrum import Spectrum
from shaftwise.core.units import VIBRATION, find_unit
from shaftwise.rules.outcome import Outcome, obstructed, together
from shaftwise.rules.rule import Rule

MOSTLY_RUNNING = 0.9
# In m/s² and m/s, about 1 mg and 0.02 mm/s: the noise of an ordinary sensor on a machine at rest.
AT_REST = {"acceleration": 0.01, "velocity": 2e-5}
DRIFT_HZ = 2.0
HUM_HARMONICS = 7
HUM_WIDTH = 0.005
HUM_SAMPLES = 1 << 16
# No machine's vibration is this pure.
ONLY_HUM = 0.99
RESTS = "For part of the recording the level collapses: the machine rests, or a sensor is off. Pass `segments='auto'`."
QUIET = (
    "Channel '{channel}' is as quiet as a machine at rest, and shows no shaft line. Check that it runs, the sensor,"
    " and the unit."
)
HUMS = (
    "Channel '{channel}' holds only drift or the mains frequency. Check the sensor; if it is a current, pass"
    " `quantity='current'`."
)


def _check(analysis: Analysis, _: Analysis | None) -> Outcome:
    rests = sum(part.seconds for part in analysis.segments()) < MOSTLY_RUNNING * analysis.recording.seconds
    outcome = obstructed("partly_at_rest", RESTS) if rests else Outcome()
    return outcome + together(map(_check_channel, analysis.select(*VIBRATION)))


def _check_channel(channel: ChannelAnalysis) -> Outcome:
    speed, unit = channel.speed, find_unit(channel.steady.unit)
    seen_turning = speed and (speed.source not in ("stated", "range") or speed.refined)
    if unit and not seen_turning and channel.steady.read().std() * unit.in_si < AT_REST.get(unit.quantity, 0):
        return obstructed("at_rest", QUIET, channel=channel.name)
    # In a finer spectrum, hum that wanders would leave its place.
    start = channel.steady.part(0, HUM_SAMPLES)
    spectrum = (
        Spectrum.of(start, channel.machine, speed)
        if len(start) < len(channel.steady)
        else channel.steady_spectrum()
    )
    supplies = supplies_hz(channel.machine)
    hz, lobe = spectrum.hz[spectrum.hz <= (HUM_HARMONICS + 1) * max(supplies)], 2 * spectrum.resolution_hz
    foreign = hz <= min(DRIFT_HZ + lobe, speed.hz / 2 if speed else np.inf)
    for supply_hz in supplies:
        foreign |= (
            np.abs(hz - np.rint(hz / supply_hz).clip(1, HUM_HARMONICS) * supply_hz) <= HUM_WIDTH * hz + lobe
        )
    if speed and channel.steady.quantity:
        foreign &= np.abs(hz - speed.hz) > speed.tolerance * speed.hz + lobe
    hums = spectrum.power[: len(hz)][foreign].sum() >= ONLY_HUM * spectrum.power.sum()
    return obstructed("only_hum", HUMS, channel=channel.name) if hums else Outcome()


RULE = Rule((), (), _check)
