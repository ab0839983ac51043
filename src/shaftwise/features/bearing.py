"""The evidence for each bearing fault, as features.

They are found in shaft orders and measured against the noise around them, so they depend on neither gain,
sample rate nor mounting, and mean the same on another machine.
"""

from typing import ClassVar

import numpy as np

from shaftwise.analysis.bearings.reach import shared_orders, shortfall
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.context import AnalysisFeatures
from shaftwise.features.needs import Need
from shaftwise.machine.forcing import BEARING_FAULTS, bearing_groups

MEASURES = ("odds", "whitened", "harmonics", "depth", "bursts")


class BearingEvidence(AnalysisFeatures):
    """For each fault, the most that any bearing of the machine shows. Each column is 0 for no evidence.

    `odds`, `whitened` and `harmonics` are log odds of the whole family, of it in the whitened bands, and of
    its harmonics alone. All are square roots, so that the step from none to faint counts beside that from strong
    to overwhelming. The speed and the fault orders are inputs, and no rule's threshold has a part.
    """

    version: ClassVar[int] = 2

    @property
    def needs(self) -> tuple[Need, ...]:
        return "speed", "bearing"

    def of_channel(self, channel: ChannelAnalysis) -> dict[str, float]:
        values = {fault: np.zeros(len(MEASURES)) for fault in BEARING_FAULTS}
        for group in (group for group in bearing_groups(channel.machine) if group.faults):
            if lack := shortfall(group, channel.steady, channel.known_speed.hz):
                raise NotAssessableError(lack)
            for fault in group.faults if np.ptp(channel.steady.read()) else ():
                search = channel.envelope_search(*shared_orders(group, channel.machine))
                each = search.family(fault, search.without_interference(*group.faults)[1])
                found = each.match.log_odds, each.whitened, each.main, each.match.depth, each.bursts - 1
                values[fault.kind] = np.maximum(values[fault.kind], found)
        return {
            f"{fault}_{name}": values[fault][at] ** 0.5
            for fault in values
            for at, name in enumerate(MEASURES)
        }
