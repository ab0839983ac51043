"""The envelope spectrum that an analyst checks a bearing's verdict against."""

import numpy as np

from shaftwise.dsp.resampling import thin
from shaftwise.dsp.spectra import Spectrum
from shaftwise.physics.bearings.combs import HARMONICS
from shaftwise.physics.bearings.evidence import Survey
from shaftwise.physics.bearings.groups import Group
from shaftwise.physics.bearings.naming import Reading
from shaftwise.physics.known_lines import harmonics
from shaftwise.recording import Channel
from shaftwise.results.diagnosis import Curve, Marks

CURVE_POINTS = 4000


def envelope_curve(channel: Channel, survey: Survey, reading: Reading, group: Group) -> Curve:
    """The envelope spectrum that has the most to say, with the expected lines."""
    envelopes, leader = survey.lines.envelopes, reading.leader
    match = reading.stranger or (leader.match if leader else None)
    row = match.row if match else 0
    spectrum, band = Spectrum(envelopes.depths.hz, envelopes.depths.values[row]), str(envelopes.bands[row])
    if leader and leader.bursts >= 1 and not leader.in_lines:
        spectrum, band = survey.burst_spectrum, "all frequencies, whitened"
    top_hz = survey.top_hz * 0.65
    found = {evidence.fault: evidence for evidence in reading.named}
    marks = [Marks("shaft", tuple(harmonics(group.shaft_order * survey.shaft_hz, top_hz)[:4]))]
    for fault in group.faults:
        evidence = found.get(fault)
        hz = (
            (evidence.match.hz if evidence.in_lines else evidence.burst_hz)
            if evidence
            else fault.order * survey.shaft_hz
        )
        marks.append(Marks(fault.fault, tuple(harmonics(hz, top_hz)[: len(HARMONICS)]), found=bool(evidence)))
        if evidence and fault.sideband_order:
            marks.append(
                Marks(f"{fault.fault} sidebands", tuple(evidence.match.lines_hz[len(HARMONICS) :].tolist()))
            )
    if reading.stranger:
        marks.append(Marks("unexplained", tuple(harmonics(reading.stranger.hz, top_hz)), found=True))
    kept = spectrum.hz <= top_hz
    shown = thin(spectrum.hz[kept], spectrum.values[kept].astype(np.float64), points=CURVE_POINTS)
    return Curve(
        f"Envelope spectrum of {channel.name}, {band}", "Frequency (Hz)", "Depth", *shown, tuple(marks)
    )
