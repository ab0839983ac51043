"""What a rise over the baseline means. The steps are those between the usual vibration classes."""

from shaftwise.analysis.reference import MUCH_CHANGED, TRANSFORMED
from shaftwise.core.reasons import Reason
from shaftwise.results.diagnosis import Severity
from shaftwise.rules.outcome import grade

NO_BASELINE = Reason(
    "no_baseline", "This means little without a healthy recording of the same machine. Pass `baseline=`."
)


def growth_grade(growth: float) -> Severity:
    """The grade of an amplitude at `growth` times the baseline's."""
    return grade(growth, MUCH_CHANGED, TRANSFORMED)
