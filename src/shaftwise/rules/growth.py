"""What a rise over the baseline means. The steps are those between the usual vibration classes."""

from shaftwise.core.reasons import Reason
from shaftwise.results.diagnosis import Severity
from shaftwise.rules.outcome import grade

# 4 dB is the least change that repeated measurements show surely, 8 dB is a whole class, and 16 dB two.
CHANGED = 1.6
MUCH_CHANGED = 2.5
TRANSFORMED = 6.3

NO_BASELINE = Reason(
    "no_baseline", "This means little without a healthy recording of the same machine. Pass `baseline=`."
)


def growth_grade(growth: float) -> Severity:
    """The grade of an amplitude at `growth` times the baseline's."""
    return grade(growth, MUCH_CHANGED, TRANSFORMED)
