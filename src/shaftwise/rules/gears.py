"""Damaged and worn teeth, from the synchronous average of each shaft that carries a gear."""

import math
from dataclasses import replace

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.gear_indicators import SIDEBANDS, GearIndicators, gear_indicators
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, MUCH_CHANGED, Reference
from shaftwise.core.errors import NotAssessableError, refusal
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION_OR_SOUND
from shaftwise.machine.kinematics import Shaft, shafts
from shaftwise.results.diagnosis import Evidence, Line
from shaftwise.rules.growth import NO_BASELINE, growth_grade
from shaftwise.rules.outcome import Outcome, found, grade, skipped, suspicion, together
from shaftwise.rules.rule import Rule, gears, speed

FAULTS = ("gear_tooth", "gear_wear")
MEASURES = ("fm0", "fm4", "m6a", "energy_ratio", "sideband_ratio")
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
PEAK = "The synchronous average of {shaft} peaks once a revolution: FM4 is {fm4:.1f}"
UNEVEN = "The teeth on {shaft} mesh less evenly than in the baseline, all the way round: "
RATIOS = (
    "the energy ratio is {energy_ratio:.2f} against {baseline_energy_ratio:.2f}, and the sideband ratio"
    " {sideband_ratio:.2f} against {baseline_sideband_ratio:.2f}."
)


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    outcome = together(
        _check_shaft(analysis, baseline, shaft) for shaft in shafts(analysis.machine) if shaft.teeth
    )
    return outcome if baseline else outcome + skipped(["gear_wear"], NO_BASELINE)


def _check_shaft(analysis: Analysis, baseline: Reference | None, shaft: Shaft) -> Outcome:
    shaft_hz = shaft.order * analysis.known_speed.hz
    seconds, rate = FEWEST_TURNS / shaft_hz, math.ceil(2.2 * (max(shaft.teeth) + SIDEBANDS) * shaft_hz)
    if not (channels := [each for each in analysis.select(*VIBRATION_OR_SOUND) if each.steady.rate >= rate]):
        text = "The sample rate is too low for the gears on {shaft}. Record at {needed_hz} Hz or more."
        return skipped(FAULTS, Reason("rate_too_low", text, shaft=str(shaft), needed_hz=rate), obstacle=True)
    text = "The recording is too short for the gears on {shaft}. Record for {needed_seconds:.2g} s or more."
    outcomes = [skipped(FAULTS, Reason("too_short", text, shaft=str(shaft), needed_seconds=seconds))]
    for channel in (each for each in channels if each.steady.seconds >= seconds):
        try:
            outcomes.append(_check_channel(channel, baseline, shaft))
        except NotAssessableError as error:
            outcomes[0] = skipped(FAULTS, error.reason)
    fm4 = f"shaft{shaft.number}_fm4"
    return max(
        outcomes,
        key=lambda outcome: (
            [(finding.fault == "gear_tooth", finding.confidence) for finding in outcome.findings],
            bool(outcome.suspicions),
            dict(outcome.measures).get(fm4, 0),
        ),
    )


def _check_channel(channel: ChannelAnalysis, baseline: Reference | None, shaft: Shaft) -> Outcome:
    now, before = _indicators(channel, shaft), None
    outcome = Outcome(checked=FAULTS[:1], measures=_measures(now, f"shaft{shaft.number}_"))
    try:
        if baseline:
            before = _indicators(baseline.channel(channel.name), shaft)
            outcome += Outcome(
                checked=FAULTS[1:], measures=((f"shaft{shaft.number}_na4", now.na4([before])),)
            )
    except NotAssessableError:
        text = "The baseline shows no mesh line of {shaft}. Check its speed."
        outcome += skipped(FAULTS[1:], Reason("no_angle_in_baseline", text, shaft=str(shaft)))
    outcome += _judge(now, before, shaft, channel)
    whole = channel.average(shaft).curve()
    picture = replace(whole, title=f"{whole.title}, without the regular mesh", y=now.difference)
    return outcome + Outcome(curves=(picture,)) if outcome.findings or outcome.suspicions else outcome


def _indicators(channel: ChannelAnalysis, shaft: Shaft) -> GearIndicators:
    if not (average := channel.average(shaft)).sure_angle:
        text = "No mesh line of {shaft} was found. Check the speed and the teeth, or record a tachometer."
        raise refusal("no_angle", text, shaft=str(shaft))
    return gear_indicators(average)


def _measures(indicators: GearIndicators, prefix: str = "") -> tuple[tuple[str, float], ...]:
    return tuple((prefix + name, getattr(indicators, name)) for name in MEASURES)


def _judge(
    now: GearIndicators, before: GearIndicators | None, shaft: Shaft, channel: ChannelAnalysis
) -> Outcome:
    facts = dict(_measures(now), shaft=str(shaft), shaft_number=shaft.number, channel=channel.name)
    facts |= dict(_measures(before, "baseline_") if before else ())
    severity = grade(np.abs(now.difference).max() / now.mesh_amplitudes.sum(), MODERATE_PEAK, SEVERE_PEAK)

    def finding(fault: str, code: str, text: str, over: float) -> Outcome:
        shaft_hz, unit = shaft.order * channel.known_speed.hz, channel.steady.unit
        lines = [
            Line(number * shaft_hz, number * shaft.order, size, unit)
            for number, size in now.strongest_sidebands
        ]
        component = " or ".join(f"stage {n}" for n in shaft.stages)
        evidence = Evidence(code, text, lines=lines, **facts)
        return found(fault, component, channel.name, 2 * math.log2(over), severity, evidence)

    repeats = now.level >= OVER_NOISE * now.noise
    local = repeats and now.locality >= LOCAL
    if before is None:
        if local and now.fm4 >= PLAINLY_PEAKED:
            text = PEAK + ", against 3 for a sound gear."
            return finding("gear_tooth", "peak_each_turn", text, now.fm4 / PLAINLY_PEAKED)
        text = PEAK + " on channel '{channel}', against 3 for a sound gear. Compare with `baseline=`."
        return suspicion("peak_each_turn", text, **facts) if local and now.fm4 >= PEAKED else Outcome()

    growth = now.level / max(before.level, before.noise)
    # Load raises the mesh and all that comes with it, so the irregular part must grow beside the regular one too.
    meshes = now.mesh_amplitudes[: len(before.mesh_amplitudes)], before.mesh_amplitudes
    over = float(growth * np.linalg.norm(meshes[1]) / np.linalg.norm(meshes[0]) / CHANGED)
    irregular = repeats and growth > 1 and over >= 1
    if local and now.fm4 >= max(PEAKED if irregular else PLAINLY_PEAKED, before.fm4 + PEAKED - 3):
        text = PEAK + " against the baseline's {baseline_fm4:.1f}, " + RATIOS
        return finding("gear_tooth", "peak_each_turn", text, now.fm4 / PEAKED * max(over, 1))
    spread = now.spread_level >= min(
        now.level / CHANGED, MUCH_CHANGED * max(before.spread_level, before.noise)
    )
    if spread and (irregular or (repeats and growth >= MUCH_CHANGED**2)):
        severity = growth_grade(now.rms / before.rms)
        return finding("gear_wear", "uneven_mesh", UNEVEN + RATIOS, max(over, 1))
    return Outcome()


RULE = Rule(FAULTS, (gears, lambda analysis: analysis.select(*VIBRATION_OR_SOUND), speed), _check)
