"""Every rule. A new one is a module and a line here."""

from shaftwise.rules import gears, level_change, rotor, running, zones
from shaftwise.rules.bearings import rule as bearings
from shaftwise.rules.current import bars, bearing_sidebands, eccentricity, gear_sidebands, supply, unbalance

RULES = (
    running.RULE,
    bearings.RULE,
    gears.RULE,
    rotor.RULE,
    zones.RULE,
    supply.RULE,
    unbalance.RULE,
    bars.RULE,
    gear_sidebands.RULE,
    eccentricity.RULE,
    bearing_sidebands.RULE,
    level_change.RULE,
)
