"""Whether a sound-looking signal is of a running machine at all. Silence on such a signal clears nothing."""

import numpy as np

from shaftwise.core.units import find_unit
from shaftwise.dsp.spectra import power_spectrum
from shaftwise.physics.known_lines import supplies_hz
from shaftwise.physics.outcome import Outcome
from shaftwise.physics.subject import VIBRATION, Subject
from shaftwise.recording import Channel

# In m/s² and m/s, about 1 mg and 0.02 mm/s: the noise of an ordinary sensor on a machine at rest.
AT_REST = {"acceleration": 0.01, "velocity": 2e-5}
DRIFT_HZ = 2.0
HUM_HARMONICS = 7
HUM_WIDTH = 0.005
# No machine's vibration is this pure.
ONLY_HUM = 0.99


def check_life(subject: Subject) -> Outcome:
    causes = ((channel, _lifeless(channel, subject)) for channel in subject.of(*VIBRATION))
    return Outcome(obstacles=tuple(f"Channel '{channel.name}' {cause}" for channel, cause in causes if cause))


def _lifeless(channel: Channel, subject: Subject) -> str | None:
    speed, signal = subject.speed, channel.read()
    seen_turning = speed is not None and speed.source != "stated"
    unit = find_unit(channel.unit)
    if unit and not seen_turning and signal.std() * unit.in_si < AT_REST.get(unit.quantity, 0):
        return (
            "is as quiet as a machine at rest, and shows no shaft line. Check that it runs, the sensor, and"
            " the unit."
        )
    hz, power = power_spectrum(signal[: 1 << 16], channel.rate)
    lobe = 2 * hz[1]
    foreign = hz <= min(DRIFT_HZ + lobe, speed.hz / 2 if speed else np.inf)
    for supply_hz in supplies_hz(subject.machine):
        number = np.rint(hz / supply_hz)
        foreign |= (
            (number >= 1)
            & (number <= HUM_HARMONICS)
            & (np.abs(hz - number * supply_hz) <= HUM_WIDTH * hz + lobe)
        )
    if speed and channel.quantity:
        foreign &= np.abs(hz - speed.hz) > speed.tolerance * speed.hz + lobe
    if power[foreign].sum() >= ONLY_HUM * power.sum():
        return (
            "holds only drift or the mains frequency. Check the sensor; if it is a current, pass `quantity=`"
            " current."
        )
    return None
