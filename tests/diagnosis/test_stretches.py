"""A long recording is judged by all its stretches, whatever the lengths of its channels."""

from dataclasses import replace

import numpy as np
import pytest

from shaftwise import Channel
from shaftwise.prognosis.reading import take_reading
from shaftwise.simulate import vibration

RATE = 12800
SOUND, DAMAGED = (vibration(fault, seconds=4, sample_rate=RATE) for fault in ("healthy", "outer_race"))


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr("shaftwise.analysis.recording.STRETCH_SAMPLES", 2 * RATE)


def then(later, *others, rpm=1780):
    values = np.concatenate([SOUND.channels[0].read(), later])
    return replace(SOUND, channels=(Channel("x", values, RATE, "m/s2"), *others), rpm=rpm)


def test_a_short_channel_hides_no_later_fault(examine):
    result = examine(then(DAMAGED.channels[0].read(), SOUND.channels[0].part(0, RATE)))
    assert [finding.fault for finding in result.findings] == ["outer_race"]


def test_a_speed_channel_that_ends_early_clears_nothing_after_it(examine):
    speed = Channel("speed", np.full(100, 1780.0), 100, "rpm")
    result = examine(then(DAMAGED.channels[0].read(), speed, rpm=None))
    assert (result.verdict, result.reasons[0].code) == ("not_assessable", "no_speed")
    assert "covers only part" in " ".join(result.notices)


def test_a_reading_has_the_speed_of_the_whole_and_is_none_after_a_stop():
    def reading(later_rpm):
        speed = Channel("speed", np.repeat([1780.0, later_rpm], 400), 100, "rpm")
        return take_reading(then(SOUND.channels[0].read(), speed, rpm=None))

    assert reading(1580).rpm == pytest.approx(1680)
    assert (reading(0).unusable.code, reading(0).rpm) == ("stopped", 0)
