"""Broken rotor bars: a sideband at (1 - 2 × slip) × supply."""

from dataclasses import replace

import numpy as np

from shaftwise.analysis.current.signature import MIN_VIEW, CurrentSignature
from shaftwise.analysis.current.slip import USUAL_SLIP, RotorSpeed
from shaftwise.analysis.current.spectrum import CurrentSpectrum
from shaftwise.analysis.recording import Analysis
from shaftwise.core.reasons import Reason
from shaftwise.diagnosis.measure.checks import looks_for, skipped
from shaftwise.diagnosis.reading import Indicator, Measurements
from shaftwise.machine import Machine
from shaftwise.machine.forcing import forcing_frequencies
from shaftwise.results.faults import SCALES, ratio_of

FAULT, CHECK, KIND = "broken_rotor_bar", "rotor_bars", "bar_sideband"
# Under a light load even several broken bars stay faint, so silence must reach down to the level of a sound rotor.
SEEN_DB = -50.0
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


@looks_for(FAULT, needed=CHECK)
def check_bars(analysis: Analysis) -> Measurements:
    """The strongest true line that the slip allows or, with none, the most that one could be."""
    signature = analysis.current().signature()
    spectrum, thresholds = signature.spectrum, SCALES[KIND].thresholds
    if unseen := _unseen(signature):
        measured = skipped([FAULT], unseen, CHECK)
    else:
        measured = Measurements(checked=(FAULT,), ran=(CHECK,), offers=(KIND,))
    if (offset := _strongest(signature)) is not None:
        sideband = _sideband(signature, analysis.machine, offset)
        level = float(spectrum.level(spectrum.supply_hz - offset))
        measured += Measurements(
            (sideband,), measures=() if signature.rotor.assumed else (("broken_bar_db", level),)
        )
        if sideband.value >= thresholds.sign:
            return measured
    elif not unseen:
        offsets = signature.bar_offsets()
        ceiling = float(spectrum.level(spectrum.supply_hz - offsets[offsets >= _hidden_hz(signature)]).max())
        measured += Measurements(
            (Indicator(KIND, ratio_of(ceiling), None, FAULT, "motor", certainty="absent"),)
        )
    return measured + _at_another_slip(signature)


def _sideband(signature: CurrentSignature, machine: Machine, offset: float) -> Indicator:
    spectrum, slip = signature.spectrum, offset / (2 * signature.spectrum.supply_hz)
    lower, upper = lines = signature.lines(spectrum.sidebands(offset))
    evidence = Reason(
        KIND,
        lines=lines,
        lower_hz=lower.hz,
        upper_hz=upper.hz,
        lower_db=-lower.amplitude,
        upper_db=-upper.amplitude,
        supply_hz=spectrum.supply_hz,
        slip=slip,
    )
    thresholds = SCALES[KIND].thresholds
    return Indicator(
        KIND,
        ratio_of(lower.amplitude),
        spectrum.strongest_phase(lower.hz),
        FAULT,
        "motor",
        evidence,
        rival=_other_cause(signature, machine, offset, slip),
        # With no slip to place it, any faint line would pass for one.
        thresholds=thresholds._replace(sign=thresholds.fault) if signature.rotor.assumed else None,
    )


def _at_another_slip(signature: CurrentSignature) -> Measurements:
    """A nameplate's speed is that at full load, so a strong sideband may lie outside the stated slip."""
    field, spectrum = signature.rotor.synchronous_hz, signature.spectrum
    offset = _strongest(
        replace(signature, rotor=RotorSpeed(field, field * (1 - USUAL_SLIP), field, assumed=True))
    )
    if offset is None:
        return Measurements()
    level = float(spectrum.level(spectrum.supply_hz - offset))
    if ratio_of(level) < SCALES[KIND].thresholds.severe:
        return Measurements()
    rpm = 60 * field * (1 - offset / (2 * spectrum.supply_hz))
    evidence = Reason("bar_sideband.other_slip", lower_db=-level, rpm=rpm)
    return Measurements((Indicator("current_doubt", ratio_of(level), evidence=evidence),))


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
        return Reason("no_speed.slip")
    if (resolved := offsets >= hidden).mean() < MIN_VIEW:
        return Reason("lines_hidden.bars", offsets_hz=(offsets[0], offsets[-1]), hidden_hz=hidden)
    limits = spectrum.limit(spectrum.supply_hz - offsets, spectrum.cells(offsets))
    some = np.quantile(offsets[resolved], [0.1, 0.3, 0.5, 0.7, 0.9])
    skirt = np.median([_above_skirt(spectrum, offset) for offset in some])
    if (resolved & (limits <= SEEN_DB)).mean() < MIN_VIEW or skirt > SEEN_DB:
        return Reason("too_noisy", level_db=SEEN_DB)
    return None


def _other_cause(signature: CurrentSignature, machine: Machine, offset: float, slip: float) -> Reason | None:
    if signature.rotor.assumed:
        return Reason("other_cause.slip")
    # The shaft harmonic equal to the number of poles folds its lower sideband onto this very place. It comes
    # with an upper sideband, which a saturated core gives a broken bar too, and with the harmonic before it.
    spectrum, shaft_hz = signature.spectrum, signature.rotor.synchronous_hz * (1 - slip)
    kin = 3 * spectrum.supply_hz - offset - np.array([shaft_hz, 0])
    if spectrum.level(kin).min() >= spectrum.level(spectrum.supply_hz - offset) - KIN_DB:
        return Reason("other_cause.shaft", lower_hz=kin[0], upper_hz=kin[1])
    for shaft in forcing_frequencies(machine, "shaft"):
        if any(abs(k * shaft.hz(shaft_hz) - offset) < spectrum.bin_hz for k in LOAD_HARMONICS):
            return Reason("other_cause.drive", shaft=shaft.name)
    lower, upper = spectrum.level(spectrum.sidebands(offset))
    return Reason("other_cause.load") if upper >= lower - EQUAL_DB else None
