"""Version 2 of the feature set `bearing`: the columns of version 1, at the speed that the analysis finds."""

from typing import ClassVar

from shaftwise.analysis.bearings.reach import shared_orders
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.features.context import ChannelFeatures
from shaftwise.features.needs import Need
from shaftwise.features.pinned.bearing import evidence

# Log odds that chance reaches in one search of ten.
CHANCE_ODDS = 2.3


class BearingEvidence2(ChannelFeatures):
    """The columns of `evidence`, for the machine's own fault orders."""

    version: ClassVar[int] = 2

    @property
    def needs(self) -> tuple[Need, ...]:
        """The speed from any source, and the geometry."""
        return "speed", "bearing"

    def of_channel(self, channel: ChannelAnalysis) -> dict[str, float]:
        """The evidence in one window of a channel."""
        found = evidence(
            channel, channel.known_speed.hz, lambda group: shared_orders(group, channel.machine)[1]
        )
        # A cage's low lines lie where the envelope is noisiest, so that chance alone gives them a depth.
        chance = found["cage_odds"] ** 2 < CHANCE_ODDS
        return {name: 0.0 if chance and name.startswith("cage") else value for name, value in found.items()}
