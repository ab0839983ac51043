import math
import re
from importlib import import_module
from pathlib import Path

import pytest

import shaftwise

ROOT = Path(__file__).parents[2]

# For each page of rules: a module, and the words in which the page states its constants.
THRESHOLDS = {
    "verdicts": [
        ("recording.quality", "fewer than {MIN_SAMPLES} samples"),
        ("recording.quality", "over {STUCK_SHARE:%} of the time, or takes at most {FEW_LEVELS} different"),
        ("recording.quality", "At least {RAIL_SHARE:%} of its samples"),
        ("recording.quality", "spends {SATURATED_SHARE:%} of its time"),
        ("recording.quality", "zeros fill over {DROPOUT_SHARES[0]:%}"),
        ("analysis.liveness", "hum make {ONLY_HUM:%} of its power"),
        ("analysis.liveness", "velocity is under {STILL_MM_S} mm/s"),
        ("recording.mending", "up to {MOST_MISSING:%} of its samples are missing, or if {LEAST_UNBROKEN:%}"),
        ("analysis.recording", "at most {STRETCH_SAMPLES:,} samples a channel, or up to {MOST_STRETCHING}"),
        ("analysis.recording", "at most {BRIEF_SECONDS} s, or {BRIEF_TURNS} revolutions"),
    ],
    "speed": [
        ("analysis.speed", "when it is over {STATED_TOLERANCE:%} away"),
        ("analysis.speed_search", "A fit needs odds of {FIXED:odds} to 1"),
        ("analysis.speed_search", "up to {MAX_SPEED_RANGE} to 1"),
    ],
    "levels": [
        ("analysis.zones", "taken over {LOW_HZ}-{HIGH_HZ} Hz. The band starts at {SLOW_LOW_HZ} Hz"),
        ("rules.level", "Over {MOSTLY_HIGH} mm/s the verdict"),
        ("recording.mending", "Up to {MOST_GLITCHES} samples lie {GLITCH_DEVIATIONS} standard deviations"),
    ],
    "baselines": [
        ("analysis.baseline", "speeds must lie within {SPEED_MATCH:%}"),
        ("routes.visits", "Loads within {LOAD_MATCH:%}"),
        ("analysis.reference", "{DEVIATIONS} standard deviations of that scatter, and at least {CHANGED}"),
        ("analysis.reference", "from {MUCH_CHANGED} times its baseline, and `severe` from {TRANSFORMED}"),
    ],
    "bearings": [
        ("analysis.bearings.search", "sought within {SLIP_REACH:%}"),
        ("analysis.bearings.search", "must be {STANDS_OUT} times as deep"),
        ("analysis.bearings.combs", "certain at odds of {SURE:odds} to 1"),
        ("analysis.bearings.combs", "suspected from odds of {LIKELY:odds} to 1"),
        ("analysis.bearings.combs", "has its sidebands. | A depth of {DEEP} |"),
        ("analysis.bearings.patterns", "at {CAGE_ORDERS[0]} to {CAGE_ORDERS[1]} orders"),
        ("analysis.bearings.patterns", "from {LOWEST_INNER_ORDER} orders up mean an inner race"),
        ("analysis.bearings.patterns", "from {LOWEST_OUTER_ORDER} orders up is an outer race"),
        ("rules.bearings.weight", "foretells it. | A depth of {UNFORETOLD_DEPTH} |"),
        ("rules.bearings.weight", "reaches {MODERATE_DEPTH}, where"),
        ("rules.bearings.weight", "reaches {SEVERE_DEPTH}, which"),
        ("rules.bearings.weight", "at {LATE_LINES_MM_S} mm/s. With no unit, they need {LATE_LINES_SHARE}"),
        ("analysis.bearings.reach", "| {SEARCHED_TURNS} | {FEWEST_TURNS}, or {FEWEST_BLIND_TURNS} with no"),
        ("analysis.bearings.reach", "| {SEARCHED_RATE_PER_FAULT_HZ} times | {RATE_PER_FAULT_HZ} times"),
        ("analysis.bearings.reach", "{RINGING_RATE} Hz, or {RATE_PER_SHAFT_HZ} times"),
        ("analysis.bearings.reach", "Under {NOISE_SHARE:%} of the power"),
    ],
    "lines": [
        ("rules.lines.raised", "reach {LARGE:%} of the baseline's tallest line"),
        ("rules.outcome", "hold {CARRIES:%} of the power"),
    ],
    "gears": [
        ("rules.gears", "FM4 is {PLAINLY_PEAKED} or more. With a baseline, an FM4 of {PEAKED}"),
        ("rules.gears", "from {MODERATE_PEAK} times their sum, and `severe` from {SEVERE_PEAK}"),
    ],
    "motor-current": [
        ("rules.current.bars", "sound under {SOUND_DB} dB, and a cracked bar highly likely over {FAULT_DB}"),
        ("rules.current.bars", "stand {SKIRT_DB} dB above"),
        ("rules.current.unbalance", "to {LIMIT:%} | `inconclusive`"),
        ("rules.current.unbalance", "to {MODERATE:%} | `slight`"),
        ("rules.current.unbalance", "Over {SEVERE:%} | `severe`"),
        ("rules.current.needs", "It takes {GROWTH_DB} dB on two lines"),
        ("rules.current.bearing_sidebands", "from {MODERATE_DB} dB, and `severe` from {SEVERE_DB} dB"),
    ],
    "routes": [
        ("rules.rivals", "rates lie within {SAME_RATE:%}"),
        ("routes.assets", "at {TWIN_SHARE:%} of their strength"),
        ("routes.visits", "first {BASELINE_VISITS} sound visits"),
    ],
    "models": [
        ("learning.splits", "There are {DEFAULT_FOLDS} folds"),
        ("learning.validation", "up to {FEW_CASES} scored cases and {FEW_ROWS} rows"),
        ("learning.validation", "over {REPEATS} splits. With {FEW_GROUPS} groups or fewer"),
        ("learning.calibration", "holds the truth {COVERAGE:%} of the time"),
        ("training.preference", "lower by {MARGIN}"),
    ],
    "prognosis": [
        ("prognosis.normal", "is {RISE:%} over its normal, or {BAND_RISE:%} for one band"),
        ("prognosis.normal", "gain {DEGREES} degrees, or {WEATHER} once"),
        ("prognosis.normal", "from reading {RUN_IN_READINGS[0]} to reading {RUN_IN_READINGS[1]}"),
        ("prognosis.onset", "at most {REPAIR_HEIGHT} times the old normal"),
        ("prognosis.standstill", "level under {STOPPED_SHARE:%} of the running one"),
        ("prognosis.degradation", "takes {MIN_READINGS} readings, and odds of {TREND_ODDS} to 1"),
        ("training.life_data", "at least {MIN_FAILURES} failures"),
    ],
    "alarms": [("monitor.silence", "after {MISSED_PAUSES} times its longer pauses")],
}


def words(path):
    return " ".join(path.read_text(encoding="utf-8").replace("−", "-").split())


def filled(template, constants):
    def written(field):
        value = constants[field[1]][int(field[2])] if field[2] else constants[field[1]]
        if field[3] == "%":
            return f"{100 * value:g} %"
        if field[3] == "odds":
            return f"{math.exp(value):,.0f}"
        return format(value, field[3] or "g")

    return re.sub(r"\{(\w+)(?:\[(\d)\])?(?::([^}]+))?\}", written, template)


@pytest.mark.parametrize("page", THRESHOLDS)
def test_the_rules_state_each_threshold_once_and_as_the_code_has_it(page):
    manual = " ".join(map(words, (ROOT / "docs").rglob("*.md")))
    for module, template in THRESHOLDS[page]:
        sentence = filled(template, vars(import_module(f"shaftwise.{module}")))
        assert sentence in words(ROOT / f"docs/rules/{page}.md")
        assert manual.count(sentence) == 1, sentence


def test_the_reference_has_every_public_name():
    listed = re.findall(r"::: shaftwise\.(\w+)", " ".join(map(words, (ROOT / "docs/api").glob("*.md"))))
    assert set(shaftwise.__all__) <= set(listed)


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_links_into_the_manual_lead_somewhere(name):
    for target in re.findall(r"\]\((docs/[^)#]+)", words(ROOT / name)):
        assert (ROOT / target).is_file(), target
