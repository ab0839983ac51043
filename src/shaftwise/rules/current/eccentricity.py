"""An uneven air gap: sidebands of the shaft speed about the supply."""

from shaftwise.rules.current.grown_sidebands import GrownSidebands
from shaftwise.rules.current.needs import motor, rotor_speed
from shaftwise.rules.rule import Rule

# On two poles a broken bar raises the shaft's second sidebands, so eccentricity must show in the first.
SIDEBANDS = GrownSidebands("eccentricity", "motor", "the shaft speed", order=1, in_first=True)
RULE = Rule((SIDEBANDS.fault,), (motor, rotor_speed), SIDEBANDS.check)
