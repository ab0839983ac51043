"""A line that has grown large is something, also where no pattern names it."""

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.rules.lines.raised import RaisedLines, raised_lines
from shaftwise.rules.outcome import Outcome, suspicion, together
from shaftwise.rules.rule import Rule, vibration

# ISO 20816 takes a change for significant from a quarter of the limit of zone B, which is 2.8 mm/s at the least.
NOTABLE_MM_S = 0.7
GROWN = (
    "On channel '{channel}', no fault that is known fits this: {evidence} Check the load and the speed, and look for"
    " a resonance, or for a part that the machine file lacks."
)


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    return together(_judged(each) for each in raised_lines(analysis, baseline) if each.growth)


def _judged(raised: RaisedLines) -> Outcome:
    # Load moves the mesh, which the check of gears allows for. Hum is not the machine's.
    tones = [each for each in raised.tones if each.tone.source.kind not in ("mesh", "hum", "blade_pass")]
    main = max(tones, key=lambda each: raised.weight([each]), default=None)
    if not main or raised.weight([main]) < 1 or (raised.level and main.rise < NOTABLE_MM_S):
        return Outcome()
    return suspicion("line_rose", GROWN, channel=raised.channel.name, evidence=raised.evidence([main]))


RULE = Rule((), (vibration, lambda analysis: analysis.speed), _check)
