"""Every rule. A new one is a module and a line here."""

from shaftwise.rules import floor, gears, level, level_change, running
from shaftwise.rules.bearings import rule as bearings
from shaftwise.rules.current import bars, bearing_sidebands, eccentricity, gear_sidebands, supply, unbalance
from shaftwise.rules.lines import belts, electrical, rotor, unexplained, vanes

RULES = (
    running.RULE,
    bearings.RULE,
    gears.RULE,
    rotor.RULE,
    vanes.RULE,
    belts.RULE,
    electrical.RULE,
    unexplained.RULE,
    level.RULE,
    floor.RULE,
    supply.RULE,
    unbalance.RULE,
    bars.RULE,
    gear_sidebands.RULE,
    eccentricity.RULE,
    bearing_sidebands.RULE,
    level_change.RULE,
)
