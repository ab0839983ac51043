"""The columns of version 1 of the feature set `bearing`, which stored models use, from the present analysis."""

from typing import ClassVar

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.core.errors import refusal
from shaftwise.diagnosis.measure.bearing_names import in_bursts, is_sure, name_faults
from shaftwise.features.bearing import bearing_searches
from shaftwise.features.context import ChannelFeatures
from shaftwise.features.needs import Need
from shaftwise.machine.forcing import BEARING_FAULTS

MEASURES = ("odds", "whitened", "harmonics", "depth", "bursts", "named")
# Log odds that chance reaches in one search of ten.
CHANCE_ODDS = 2.3


class BearingEvidence1(ChannelFeatures):
    """For each fault, the most that any bearing of the machine shows. Each column is 0 for no evidence.

    `odds`, `whitened` and `harmonics` are log odds of the whole family, of it in the whitened bands, and of its
    harmonics alone. `named` is 1 for a fault that is sure and no ghost of a stronger one. All are square roots.
    """

    version: ClassVar[int] = 1

    @property
    def needs(self) -> tuple[Need, ...]:
        """The speed from any source, and the geometry."""
        return "speed", "bearing"

    def of_channel(self, channel: ChannelAnalysis) -> dict[str, float]:
        """The evidence in one window of a channel."""
        values = {fault: np.zeros(len(MEASURES)) for fault in BEARING_FAULTS}
        if not (searches := list(bearing_searches([channel]))):
            raise refusal("bearings_out_of_reach")
        for group, search in searches:
            naming = name_faults(search, group.faults, ())
            named = {family.fault for family in naming.families if is_sure(family) or in_bursts(family)}
            for family in (search.family(fault, naming.lines) for fault in group.faults):
                match, kind = family.match, family.fault.kind
                found = (
                    match.log_odds,
                    match.whitened,
                    family.main,
                    match.depth,
                    family.bursts - 1,
                    family.fault in named,
                )
                # A cage's low lines lie where the envelope is noisiest, so that chance alone gives them a depth.
                if kind != "cage" or match.log_odds >= CHANCE_ODDS:
                    values[kind] = np.maximum(values[kind], found)
        return {
            f"{fault}_{name}": values[fault][at] ** 0.5
            for fault in BEARING_FAULTS
            for at, name in enumerate(MEASURES)
        }
