import numpy as np
import pandas as pd
import pytest

from shaftwise import Channel, Recording, ShaftwiseError
from shaftwise.core.errors import NotAssessableError
from shaftwise.features import windows
from shaftwise.features.extract import extract
from shaftwise.features.plan import Extraction, make_plan
from shaftwise.recording.slots import Slot, match_channels

LEVELS = {"window": {"seconds": 1, "overlap": 0.5}, "features": [{"set": "time"}]}


def tone(rate=2000, seconds=3, gain=1.0, **stated):
    time = np.arange(round(rate * seconds)) / rate
    return Recording.from_array(gain * (1 + time) * np.sin(2 * np.pi * 50.3 * time), rate, **stated)


def plan_for(*recordings, settings=LEVELS):
    return make_plan(Extraction.parse(settings, ""), recordings)[0]


def test_block_size_changes_no_number(monkeypatch):
    plan = plan_for(tone(), settings=LEVELS | {"filter": {"notch_hz": 60, "low_hz": 10}})
    whole = extract(tone(), plan)
    monkeypatch.setattr(windows, "BLOCK_SAMPLES", 100)
    pd.testing.assert_frame_equal(extract(tone(), plan).features, whole.features)
    assert whole.starts.tolist() == [0, 0.5, 1, 1.5, 2]


def test_known_units_are_converted():
    plan = plan_for(tone(unit="g"))
    pd.testing.assert_frame_equal(
        extract(tone(gain=9.80665, unit="m/s2"), plan).features, extract(tone(unit="g"), plan).features
    )


def test_units_that_do_not_convert_are_both_named():
    with pytest.raises(ShaftwiseError, match="an unknown unit cannot be converted to g"):
        extract(tone(), plan_for(tone(unit="g")))


def test_units_do_not_matter_to_features_without_gain():
    settings = {
        "features": [
            {"set": "time", "statistics": ["kurtosis"]},
            {"set": "time", "statistics": ["rms"], "optional": True},
        ]
    }
    assert list(extract(tone(), plan_for(tone(unit="g"), tone(), settings=settings)).features) == [
        "ch1.kurtosis"
    ]


def test_a_faster_recording_is_resampled_and_a_slower_one_refused():
    plan = plan_for(tone(5000), tone(2000))
    assert extract(tone(5000), plan).features["ch1.rms"].tolist() == pytest.approx(
        extract(tone(), plan).features["ch1.rms"].tolist(), rel=0.01
    )
    with pytest.raises(NotAssessableError, match="1000 Hz, and the features need 2000 Hz"):
        extract(tone(1000), plan)


def test_the_window_shrinks_to_the_usual_recording_and_not_to_a_stub():
    settings = LEVELS | {"window": {"seconds": 1, "shrink": True}}
    plan = plan_for(tone(seconds=0.5), tone(seconds=0.6), tone(seconds=0.05), settings=settings)
    assert plan.window_seconds == 0.5
    with pytest.raises(NotAssessableError, match="too short"):
        extract(tone(seconds=0.05), plan)


def matched(slots, channels):
    found = match_channels(
        [Slot(name=name, quantity=quantity) for name, quantity in slots.items()],
        [Channel(name, np.zeros(1), quantity=quantity) for name, quantity in channels.items()],
    )
    return [channel.name for channel in found]


def test_channels_match_by_name_then_by_quantity_and_position():
    slots = {"a": "acceleration", "i": "current"}
    assert matched(slots, {"I": None, "A": None}) == ["A", "I"]
    assert matched(slots, {"x": "current", "y": "acceleration", "z": "acceleration"}) == ["y", "x"]


def test_a_lost_sensor_is_not_replaced_by_one_of_its_neighbours():
    with pytest.raises(ShaftwiseError, match="no channel stands for 'b'"):
        matched({"a": None, "b": None}, {"a": None, "c": None, "d": None})
