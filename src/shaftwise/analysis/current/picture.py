"""The spectrum of the current, with the sidebands that the machine leads one to expect."""

from collections.abc import Sequence

import numpy as np

from shaftwise.analysis.current.signature import CurrentSignature
from shaftwise.analysis.marks import found_marks
from shaftwise.machine import Machine, Motor
from shaftwise.machine.forcing import forcing_frequencies
from shaftwise.results.curves import Curve, Marks
from shaftwise.results.diagnosis import Finding

# The picture reaches at least the seventh harmonic of the supply.
SHOWN_HARMONICS = 8


def current_picture(signature: CurrentSignature, machine: Machine, findings: Sequence[Finding]) -> Curve:
    """The first two pairs of sidebands of each forcing frequency are marked, and the lines of the `findings`."""
    spectrum, rotor = signature.spectrum, signature.rotor
    motor = Motor(supply_hz=spectrum.supply_hz, poles=signature.poles)
    marks = [found_marks(finding.fault, finding.lines) for finding in findings]
    for source in () if rotor.assumed else forcing_frequencies(machine.model_copy(update={"motor": motor})):
        lines = np.sort(spectrum.sidebands(source.hz(rotor.hz) * np.array([1, 2])), axis=None)
        if source.kind not in ("supply", "element_spin"):
            marks.append(
                Marks(
                    f"supply ± {source.name}",
                    tuple(lines[lines < spectrum.top_hz].tolist()),
                    kind=source.kind,
                )
            )
    highest = max((hz for family in marks for hz in family.positions), default=0)
    db = spectrum.whole_db[: int(spectrum.index(max(SHOWN_HARMONICS * spectrum.supply_hz, 1.05 * highest)))]
    hz = np.arange(len(db), dtype=np.float64) * spectrum.step_hz
    return Curve("Current spectrum", "Frequency (Hz)", "dB relative to the supply line", hz, db, tuple(marks))
