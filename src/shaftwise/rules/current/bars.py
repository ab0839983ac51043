"""Broken rotor bars: a sideband at (1 - 2 × slip) × supply."""

from dataclasses import replace

import numpy as np

from shaftwise.analysis.current.signature import CurrentSignature
from shaftwise.analysis.current.slip import USUAL_SLIP, RotorSpeed
from shaftwise.analysis.current.spectrum import CurrentSpectrum
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.reasons import Reason
from shaftwise.machine import Machine
from shaftwise.machine.forcing import forcing_frequencies
from shaftwise.results.diagnosis import Evidence
from shaftwise.rules.current.needs import GROWTH_DB, MIN_VIEW, baseline_signature, motor
from shaftwise.rules.outcome import Outcome, found, grade, skipped, suspected, suspicion
from shaftwise.rules.rivals import RIVALLED
from shaftwise.rules.rule import Rule

FAULT = "broken_rotor_bar"
# The usual table: under -50 dB a rotor is sound, and over -40 dB a cracked bar is highly likely. Tables
# differ by some 5 dB, which is therefore the width of the doubtful band and of each grade.
SOUND_DB = -50.0
FAULT_DB = -40.0
BAND_DB = 5.0
# Under a light load even several broken bars stay under the table's limit, so silence must reach down to a sound rotor.
SEEN_DB = SOUND_DB
# A load that pulses makes two equal sidebands. A bar makes the lower one, and the upper follows only in part.
EQUAL_DB = 1.5
# A swinging load gives the supply line a skirt, too steep for the noise floor to follow. A true line stands
# above the skirt at like distances, and above its inner half, which is higher than the skirt at the line.
SKIRT_DB = 12.0
INNER_DB = 10.0
# Lines with one mechanical cause are of a level, to within this.
KIN_DB = 6.0
# The mains and the load wander at rates up to this, however long the record is.
WANDER_HZ = 0.2
# A slow shaft of the drive loads the motor mostly at its first harmonics.
LOAD_HARMONICS = (1, 2)
SIDEBAND = (
    "The current has a line at {lines[0].hz:.2f} Hz, {lower_db:.0f} dB under the {supply_hz:.2f} Hz supply, where"
    " a slip of {slip:.1%} puts the lower broken-bar sideband; the upper one, at {lines[1].hz:.2f} Hz, is"
    " {upper_db:.0f} dB under"
)


def _hidden_hz(signature: CurrentSignature) -> float:
    return max(signature.spectrum.resolved_hz, WANDER_HZ)


def _above_skirt(spectrum: CurrentSpectrum, offset: float) -> float:
    """The least level at which a line that far from the supply is no part of the supply's skirt."""
    clear = 1.5 * spectrum.bin_hz
    inner = spectrum.grid(min(offset / 2, offset - clear), offset - clear)
    around = np.concatenate([inner, spectrum.grid(offset + clear, max(2 * offset, offset + clear))])
    near, wide = (float(np.median(spectrum.level(spectrum.sidebands(part)))) for part in (inner, around))
    return max(near + INNER_DB, wide + SKIRT_DB)


def _strongest(signature: CurrentSignature) -> float | None:
    """The offset of the highest true line among those that the slip allows."""
    spectrum, offsets = signature.spectrum, signature.bar_offsets()
    # The slip's bounds are no sharper than half a bin.
    offsets = spectrum.grid(offsets[0] - spectrum.bin_hz / 2, offsets[-1] + spectrum.bin_hz / 2)
    hz = spectrum.supply_hz - offsets[offsets >= _hidden_hz(signature)]
    peaks = np.unique(spectrum.index(hz[spectrum.level(hz) > spectrum.limit(hz, spectrum.cells(offsets))]))
    db = spectrum.db
    for peak in peaks[np.argsort(-db[peaks])]:
        offset = spectrum.supply_hz - float(peak) * spectrum.step_hz
        if db[peak] >= max(db[peak - 1 : peak + 2].max(), _above_skirt(spectrum, offset)):
            return offset
    return None


def _unseen(signature: CurrentSignature) -> Reason | None:
    """Why the lack of a sideband proves nothing; None if any that a sound rotor lacks would have shown."""
    spectrum, offsets, hidden = signature.spectrum, signature.bar_offsets(), _hidden_hz(signature)
    if signature.rotor.assumed:
        return Reason(
            "no_speed",
            "The slip is unknown, and the current does not show it. Pass `rpm=`, measured under load.",
        )
    if (resolved := offsets >= hidden).mean() < MIN_VIEW:
        text = (
            "The sidebands lie {nearest_hz:.1f} to {farthest_hz:.1f} Hz from the supply line, which hides the nearest"
            " {hidden_hz:.1f} Hz. Record for longer and near full load, with a measured speed."
        )
        return Reason("lines_hidden", text, nearest_hz=offsets[0], farthest_hz=offsets[-1], hidden_hz=hidden)
    limits = spectrum.limit(spectrum.supply_hz - offsets, spectrum.cells(offsets))
    some = np.quantile(offsets[resolved], [0.1, 0.3, 0.5, 0.7, 0.9])
    skirt = np.median([_above_skirt(spectrum, offset) for offset in some])
    if (resolved & (limits <= SEEN_DB)).mean() < MIN_VIEW or skirt > SEEN_DB:
        text = (
            "Noise beside the supply line would hide a sideband of {level_db:.0f} dB. Record for longer, at a"
            " steady load."
        )
        return Reason("too_noisy", text, level_db=SEEN_DB)
    return None


def _other_cause(signature: CurrentSignature, machine: Machine, offset: float, slip: float) -> str | None:
    if signature.rotor.assumed:
        return "the slip is unknown and a pulsing load looks the same. Pass `rpm=`"
    # The shaft harmonic equal to the number of poles folds its lower sideband onto this very place. It comes
    # with an upper sideband, which a saturated core gives a broken bar too, and with the harmonic before it.
    spectrum, shaft_hz = signature.spectrum, signature.rotor.synchronous_hz * (1 - slip)
    kin = 3 * spectrum.supply_hz - offset - np.array([shaft_hz, 0])
    if spectrum.level(kin).min() >= spectrum.level(spectrum.supply_hz - offset) - KIN_DB:
        return f"like lines at {kin[0]:.1f} and {kin[1]:.1f} Hz point to the shaft. Check the vibration"
    for shaft in forcing_frequencies(machine, "shaft"):
        if any(abs(k * shaft.hz(shaft_hz) - offset) < spectrum.bin_hz for k in LOAD_HARMONICS):
            return f"{shaft.name} puts a line at the same place. Record at another load"
    lower, upper = spectrum.level(spectrum.sidebands(offset))
    if upper >= lower - EQUAL_DB:
        return (
            "a load that pulses makes such equal sidebands. Record at another load: a bar's follow the slip"
        )
    return None


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    signature = analysis.current().signature()
    outcome = skipped([FAULT], unseen) if (unseen := _unseen(signature)) else Outcome(checked=(FAULT,))
    if (offset := _strongest(signature)) is not None:
        outcome = (
            _judge(signature, baseline_signature(analysis, baseline), analysis.machine, offset) or outcome
        )
        level = float(signature.spectrum.level(signature.spectrum.supply_hz - offset))
        outcome += Outcome(measures=() if signature.rotor.assumed else (("broken_bar_db", level),))
    return outcome if outcome.findings or outcome.suspicions else outcome + _at_another_slip(signature)


def _at_another_slip(signature: CurrentSignature) -> Outcome:
    """A nameplate's speed is that at full load, so a strong sideband may lie outside the stated slip."""
    field, spectrum = signature.rotor.synchronous_hz, signature.spectrum
    offset = _strongest(
        replace(signature, rotor=RotorSpeed(field, field * (1 - USUAL_SLIP), field, assumed=True))
    )
    if offset is None or (level := float(spectrum.level(spectrum.supply_hz - offset))) < FAULT_DB + BAND_DB:
        return Outcome()
    text = (
        "A line {lower_db:.0f} dB under the supply would be a broken bar's at {rpm:.0f} rpm. Measure the speed"
        " under load."
    )
    return suspicion(
        "bar_sideband", text, lower_db=-level, rpm=60 * field * (1 - offset / (2 * spectrum.supply_hz))
    )


def _judge(
    signature: CurrentSignature, baseline: CurrentSignature | None, machine: Machine, offset: float
) -> Outcome | None:
    """What the line `offset` Hz under the supply means; None if it is that of a sound rotor."""
    spectrum, lines = signature.spectrum, signature.lines(signature.spectrum.sidebands(offset))
    lower, slip, text = lines[0].amplitude, offset / (2 * spectrum.supply_hz), SIDEBAND
    facts = {
        "lines": lines,
        "lower_db": -lower,
        "upper_db": -lines[1].amplitude,
        "supply_hz": spectrum.supply_hz,
        "slip": slip,
    }
    threshold, doubt = FAULT_DB, 0.0 if signature.rotor.assumed else BAND_DB
    if baseline and not _unseen(baseline):
        offsets = baseline.bar_offsets()
        resolved = offsets[offsets >= _hidden_hz(baseline)]
        before = float(baseline.spectrum.level(baseline.spectrum.supply_hz - resolved).max())
        text = text + "; in the baseline the lower one is at least {baseline_db:.0f} dB under"
        facts["baseline_db"] = -before
        # Growth settles the doubtful band one way or the other. No baseline excuses a line above it.
        threshold, doubt = float(np.clip(before + GROWTH_DB, SOUND_DB, FAULT_DB)), 0.0
    if lower < threshold - doubt:
        return None
    channel = spectrum.strongest_phase(lines[0].hz)
    if cause := _other_cause(signature, machine, offset, slip):
        unsure = skipped([FAULT], Reason("other_cause", "There is a sideband, but {cause}.", cause=cause))
        evidence = Evidence(
            "bar_sideband", text + ". That may be a broken bar, but {cause}.", cause=cause, **facts
        )
        return (
            unsure + suspected(FAULT, "motor", channel, RIVALLED, evidence) + Outcome(suspicions=(evidence,))
        )
    if lower < threshold:
        text += ". That is near the limit of {limit_db:.0f} dB. Measure again near full load."
        return Outcome(checked=(FAULT,)) + suspicion("bar_sideband", text, limit_db=-threshold, **facts)
    severity = grade(lower, FAULT_DB, FAULT_DB + BAND_DB)
    evidence = Evidence("bar_sideband", text + ".", **facts)
    return found(FAULT, "motor", channel, (lower - threshold) / BAND_DB, severity, evidence)


RULE = Rule((FAULT,), (motor,), _check)
