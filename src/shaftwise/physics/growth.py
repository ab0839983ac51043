"""What a rise over the baseline means. The steps are those between the usual vibration classes."""

from shaftwise.physics.outcome import grade
from shaftwise.results.diagnosis import Severity

# 4 dB is the least change that repeated measurements show surely, 8 dB is a whole class, and 16 dB two.
CHANGED = 1.6
MUCH_CHANGED = 2.5
TRANSFORMED = 6.3

NO_BASELINE = "This means little without a healthy recording of the same machine. Pass `baseline=`."


def growth_grade(growth: float) -> Severity:
    return grade(growth, MUCH_CHANGED, TRANSFORMED)
