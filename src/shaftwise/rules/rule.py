"""What a rule is, and the needs that several rules share."""

from collections.abc import Callable
from dataclasses import dataclass

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.units import VIBRATION
from shaftwise.machine.forcing import forcing_frequencies
from shaftwise.rules.outcome import Outcome, skipped

Need = Callable[[Analysis], object]


@dataclass(frozen=True)
class Rule:
    """One check of a recording.

    Attributes
    ----------
    faults
        What it looks for.
    needs
        Asked in order. If one gives nothing, the rule does not concern this machine and stays silent.
    check
        From the analysis, and the baseline's if there is one, to an outcome. If it or a need raises
        `NotAssessableError`, the faults are listed as not checked, for that reason.
    """

    faults: tuple[str, ...]
    needs: tuple[Need, ...]
    check: Callable[[Analysis, Reference | None], Outcome]

    def apply(self, analysis: Analysis, baseline: Reference | None) -> Outcome:
        """The outcome of the check, or why there is none."""
        try:
            return self.check(analysis, baseline) if all(need(analysis) for need in self.needs) else Outcome()
        except NotAssessableError as error:
            return skipped(self.faults, error.reason)


def vibration(analysis: Analysis) -> object:
    """Need: a channel of vibration."""
    return analysis.select(*VIBRATION)


def speed(analysis: Analysis) -> object:
    """Need: the speed, which is asked for if it is not known."""
    return analysis.known_speed


def gears(analysis: Analysis) -> object:
    """Need: a gear pair in the machine file."""
    return forcing_frequencies(analysis.machine, "mesh")
