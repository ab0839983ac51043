"""Vibration in ISO 20816-3 zone C or D, whatever its cause."""

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.zones import zones
from shaftwise.core.errors import NotAssessableError
from shaftwise.rules.outcome import Outcome, skipped, suspicion
from shaftwise.rules.rule import Rule, vibration

CHECK = "iso20816"


def _check(analysis: Analysis, _: Analysis | None) -> Outcome:
    try:
        channel, zone = max(zones(analysis).items(), key=lambda item: item[1].velocity_mm_s)
    except NotAssessableError as error:
        return skipped([CHECK], error.reason, obstacle=error.reason.code in ("band_not_recorded", "no_unit"))
    outcome = Outcome(
        checked=(CHECK,), measures=(("iso_zone", zone.letter), ("velocity_mm_s", zone.velocity_mm_s))
    )
    if zone.alarming:
        outcome += suspicion(
            "high_zone", "On channel '{channel}', {zone}. Find the cause.", channel=channel, zone=zone
        )
    return outcome


RULE = Rule((CHECK,), (vibration,), _check)
