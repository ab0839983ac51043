"""The physical checks' evidence for each bearing fault, as features.

They are found in shaft orders and measured against the noise around them, so they depend on neither gain,
sample rate nor mounting, and mean the same on another machine.
"""

from typing import ClassVar

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.context import Columns, Context, FeatureSet
from shaftwise.features.needs import Need
from shaftwise.physics.bearings.evidence import Survey
from shaftwise.physics.bearings.groups import FAULTS, groups
from shaftwise.physics.bearings.naming import read_survey
from shaftwise.physics.speed import STATED_TOLERANCE, refined_speed
from shaftwise.physics.subject import Speed
from shaftwise.recording import Channel

MEASURES = ("odds", "whitened", "harmonics", "depth", "bursts", "named")


class BearingEvidence(FeatureSet):
    """For each fault, the most that any bearing of the machine shows. Each column is 0 for no evidence.

    `odds`, `whitened` and `harmonics` are log odds of the whole family, of it in the whitened bands, and of
    its harmonics alone. `named` is 1 if the checks name the fault. All are square roots, so that the
    step from none to faint counts beside that from strong to overwhelming.
    """

    any_rate: ClassVar[bool] = True

    @property
    def needs(self) -> tuple[Need, ...]:
        return "speed", "bearing"

    def __call__(self, windows: Floats, context: Context) -> Columns:
        values = np.sqrt([_evidence(window, context) for window in windows])
        return {
            f"{fault}_{measure}": values[:, row, column]
            for row, fault in enumerate(FAULTS)
            for column, measure in enumerate(MEASURES)
        }


def _evidence(window: Floats, context: Context) -> Floats:
    """`[faults, measures]`."""
    machine, rate = context.machine, context.sample_rate
    stated = Speed(context.shaft_hz or 0.0, STATED_TOLERANCE, "stated")
    known = [group for group in groups(machine) if group.faults]
    for group in known:
        if shortfall := group.shortfall(stated.hz, rate, len(window) / rate):
            raise NotAssessableError(shortfall)
    values = np.zeros((len(FAULTS), len(MEASURES)))
    if not np.ptp(window):
        return values
    speed = refined_speed(stated, [Channel(context.channel, window, rate)], machine) or stated
    for group in known:
        reading = read_survey(
            Survey(window, rate, machine, speed, group.shaft_order, group.top_order),
            group.faults,
            group.shaft_order,
        )
        named = {evidence.fault for evidence in reading.named}
        for found in reading.ranked:
            row = FAULTS.index(found.fault.fault)
            measures = (
                found.match.log_odds,
                found.whitened,
                found.main,
                found.match.depth,
                found.bursts - 1,
                found.fault in named,
            )
            values[row] = np.maximum(values[row], measures)
    return values
