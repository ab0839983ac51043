"""Damaged and worn teeth, from the synchronous average of each shaft that carries a gear."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shaftwise.machine.kinematics import meshes, shaft_orders
from shaftwise.physics.gear_indicators import SIDEBANDS, Indicators, indicators, shaft_turns
from shaftwise.physics.growth import CHANGED, MUCH_CHANGED, NO_BASELINE, growth_grade
from shaftwise.physics.outcome import Outcome, confidence, grade, skipped, together
from shaftwise.physics.subject import NO_SPEED, VIBRATION, Subject
from shaftwise.recording import Channel
from shaftwise.results.diagnosis import Curve, Finding

FAULTS = ("gear_tooth", "gear_wear")
FEWEST_TURNS = 8
# FM4 is 3 for a difference signal without a local fault, give or take 0.4 over a few hundred samples.
PEAKED = 4.0
# Uneven wear raises FM4 too, but only a local fault puts this share of the energy into a quarter turn.
LOCAL = 0.5
# With no baseline to show that the peak is new, it must be plain.
PLAINLY_PEAKED = 6.0
# The peak of the difference signal over the mesh harmonics' summed amplitudes.
MODERATE_PEAK = 2.0
SEVERE_PEAK = 5.0
# The difference signal must repeat from turn to turn this much more than noise does.
OVER_NOISE = 1.5
# A speed known to this share of a revolution over the recording needs no mesh line to follow.
SURE_TURNS = 0.03


@dataclass(frozen=True)
class Shaft:
    """`gears` holds (stage, teeth) for each gear on the shaft."""

    number: int
    order: float
    gears: tuple[tuple[int, int], ...]

    @property
    def teeth(self) -> list[int]:
        return [teeth for _, teeth in self.gears]

    @property
    def component(self) -> str:
        return " or ".join(f"stage {stage}" for stage, _ in self.gears)

    def __str__(self) -> str:
        return f"shaft {self.number} ({' and '.join(map(str, self.teeth))} teeth)"


def check_gears(subject: Subject) -> Outcome:
    channels = sorted(subject.of(*VIBRATION, "sound"), key=lambda channel: channel.name)
    pairs = meshes(subject.machine)
    if not channels or not pairs:
        return Outcome()
    if subject.speed is None:
        return skipped(FAULTS, NO_SPEED)
    gears: dict[int, list[tuple[int, int]]] = {}
    for mesh in pairs:
        for side, teeth in enumerate(mesh.teeth):
            gears.setdefault(mesh.stage + side, []).append((mesh.stage, teeth))
    shafts = [
        Shaft(number, shaft_orders(subject.machine)[number - 1], tuple(on)) for number, on in gears.items()
    ]
    outcome = together(_check_shaft(subject, subject.speed.hz, shaft, channels) for shaft in shafts)
    # A bad gear shakes the whole box, and so also reads as wear in the averages of the other shafts.
    ranked = sorted(
        outcome.findings,
        key=lambda finding: (finding.fault == "gear_tooth", finding.confidence),
        reverse=True,
    )
    kept = [finding for finding in ranked if finding is ranked[0] or finding.fault == "gear_tooth"]
    outcome = replace(outcome, findings=tuple(kept))
    return outcome if subject.baseline else outcome + skipped(["gear_wear"], NO_BASELINE)


def _check_shaft(subject: Subject, speed_hz: float, shaft: Shaft, channels: list[Channel]) -> Outcome:
    shaft_hz = shaft.order * speed_hz
    needed_seconds, needed_rate = FEWEST_TURNS / shaft_hz, 2.2 * (max(shaft.teeth) + SIDEBANDS) * shaft_hz
    if not (channels := [channel for channel in channels if channel.rate >= needed_rate]):
        reason = (
            f"The sample rate is too low for the gears on {shaft}. Record at {math.ceil(needed_rate)} Hz or"
            " more."
        )
        return skipped(FAULTS, reason, obstacle=True)
    if not (channels := [channel for channel in channels if channel.seconds >= needed_seconds]):
        return skipped(
            FAULTS,
            f"The recording is too short for the gears on {shaft}. Record for {needed_seconds:.2g} s or"
            " more.",
        )
    judged = []
    for channel in channels:
        if now := _average(subject, channel, shaft):
            before = subject.baseline_of(channel)
            then = _average(subject.baseline, before, shaft) if subject.baseline and before else None
            judged.append((_judge(now, then, shaft, channel), now, then, channel))
    if not judged:
        return skipped(
            FAULTS,
            f"No mesh line of {shaft} was found. Check the speed and the teeth, or record a tachometer.",
        )
    outcome, now, then, channel = max(
        judged,
        key=lambda one: (
            [(finding.fault == "gear_tooth", finding.confidence) for finding in one[0].findings],
            bool(one[0].suspicions),
            one[1].fm4,
        ),
    )
    values = {
        "fm0": now.fm0,
        "fm4": now.fm4,
        "m6a": now.m6a,
        "energy_ratio": now.energy_ratio,
        "sideband_ratio": now.sideband_ratio,
    }
    values |= {"na4": now.na4([then])} if then else {}
    measures = tuple((f"shaft{shaft.number}_{name}", value) for name, value in values.items())
    angle = np.linspace(0, 360, len(now.difference), endpoint=False)
    title = f"Synchronous average of {channel.name} for {shaft}, without the regular mesh"
    shown = subject.curves and bool(outcome.findings or outcome.suspicions)
    curves = (
        (Curve(title, "Shaft angle (°)", channel.unit or "Amplitude", angle, now.difference),)
        if shown
        else ()
    )
    outcome += Outcome(checked=FAULTS if then else FAULTS[:1], measures=measures, curves=curves)
    lost = subject.baseline and not then
    return (
        outcome + skipped(FAULTS[1:], f"The baseline shows no mesh line of {shaft}. Check its speed.")
        if lost
        else outcome
    )


def _average(subject: Subject, channel: Channel, shaft: Shaft) -> Indicators | None:
    if subject.speed is None:
        return None
    signal, shaft_hz, tolerance = channel.read(), shaft.order * subject.speed.hz, subject.speed.tolerance
    if channel.seconds * shaft_hz < FEWEST_TURNS / 2:
        return None
    angles = list(shaft_turns(signal, channel.rate, shaft_hz, tolerance, shaft.teeth))
    if angles or tolerance * shaft_hz * channel.seconds <= SURE_TURNS:
        angles.append(np.arange(len(signal), dtype=np.float64) * (shaft_hz / channel.rate))
    return indicators(signal, channel.rate, shaft_hz, angles, shaft.teeth) if angles else None


def _judge(now: Indicators, then: Indicators | None, shaft: Shaft, channel: Channel) -> Outcome:
    def finding(fault: str, margin: float, text: str) -> Outcome:
        if fault == "gear_wear" and then:
            severity = growth_grade(now.rms / then.rms)
        else:
            severity = grade(
                np.abs(now.difference).max() / now.mesh_amplitudes.sum(), MODERATE_PEAK, SEVERE_PEAK
            )
        return Outcome(
            findings=(
                Finding(fault, shaft.component, channel.name, "physics", confidence(margin), severity, text),
            )
        )

    repeats = now.level >= OVER_NOISE * now.noise
    local = repeats and now.locality >= LOCAL
    peak = f"The synchronous average of {shaft} peaks once a revolution: FM4 is {now.fm4:.1f}"
    if then is None:
        if local and now.fm4 >= PLAINLY_PEAKED:
            return finding(
                "gear_tooth",
                2 * math.log2(now.fm4 / PLAINLY_PEAKED),
                f"{peak}, against 3 for a sound gear.",
            )
        doubt = f"{peak} on channel '{channel.name}', against 3 for a sound gear. Compare with `baseline=`."
        return Outcome(suspicions=(doubt,) if local and now.fm4 >= PEAKED else ())

    growth = now.level / max(then.level, then.noise)
    # Load raises the mesh and all that comes with it, so the irregular part must grow beside the regular one too.
    relative = growth * float(
        np.linalg.norm(then.mesh_amplitudes)
        / np.linalg.norm(now.mesh_amplitudes[: len(then.mesh_amplitudes)])
    )
    irregular = repeats and growth > 1 and relative >= CHANGED
    ratios = (
        f"the energy ratio is {now.energy_ratio:.2f} against {then.energy_ratio:.2f}, "
        f"and the sideband ratio {now.sideband_ratio:.2f} against {then.sideband_ratio:.2f}."
    )
    if local and now.fm4 >= max(PEAKED if irregular else PLAINLY_PEAKED, then.fm4 + PEAKED - 3):
        margin = 2 * math.log2(now.fm4 / PEAKED * max(relative / CHANGED, 1))
        return finding("gear_tooth", margin, f"{peak} against the baseline's {then.fm4:.1f}, {ratios}")
    if irregular or (repeats and growth >= MUCH_CHANGED**2):
        text = f"The teeth on {shaft} mesh less evenly than in the baseline, all the way round: {ratios}"
        return finding("gear_wear", 2 * math.log2(max(relative / CHANGED, 1)), text)
    return Outcome()
