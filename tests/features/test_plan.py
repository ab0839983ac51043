from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest

from shaftwise import Channel, Recording, ShaftwiseError
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.context import FeatureSet
from shaftwise.features.extract import extract
from shaftwise.features.plan import Extraction, make_plan
from shaftwise.features.sets import FEATURE_SETS
from shaftwise.machine import Bearing, Machine, Motor

RATE = 2000
TIME = np.arange(2 * RATE) / RATE
RMS = {"set": "time", "statistics": ["rms"]}


def sine(name="i", hz=50.3, level=1.0, unit="A"):
    return Channel(name, level * np.sqrt(2) * np.sin(2 * np.pi * hz * TIME), RATE, unit)


def planned(*recordings, **settings):
    settings = {"window": {"seconds": 1}, "features": [RMS]} | settings
    return make_plan(Extraction.parse(settings, ""), recordings)


def extracted(recording, **settings):
    return extract(recording, planned(recording, **settings)[0])


class Geometric(FeatureSet):
    any_rate: ClassVar[bool] = True

    @property
    def needs(self):
        return ("speed", "bearing")

    def __call__(self, windows, context):
        ones = np.ones(len(windows))
        return {"rate": ones * context.sample_rate, "samples": ones * windows.shape[-1]}


@pytest.fixture
def described(monkeypatch):
    monkeypatch.setitem(FEATURE_SETS, "geometric", Geometric)
    return Recording((sine(),), rpm=1500, machine=Machine(bearings=(Bearing(designation="6205"),)))


def test_what_a_set_needs_is_named_with_its_flag(described):
    features = [{"set": "geometric"}]
    with pytest.raises(ShaftwiseError, match=r"'geometric' needs the bearing's geometry\. Pass `bearing=`"):
        planned(replace(described, machine=Machine()), features=features)
    with pytest.raises(NotAssessableError, match=r"needs the shaft speed\. Pass `rpm=`"):
        extract(replace(described, rpm=None), planned(described, features=features)[0])


def test_an_optional_set_gives_way_to_one_recording_that_lacks_its_needs(described):
    features = [RMS, {"set": "geometric", "optional": True}]
    assert len(planned(described, features=features)[0].features) == 2
    plan, notices = planned(described, replace(described, rpm=None), features=features)
    assert [choice.set for choice in plan.features] == ["time"]
    assert "'geometric' is left out" in notices[0]


@pytest.mark.parametrize(("rate", "samples"), [(500, [500] * 8), (16000, [4000])])
def test_sets_for_any_rate_take_a_recording_as_it_comes(described, rate, samples):
    plan, _ = planned(described, features=[{"set": "geometric"}])
    features = extract(replace(described, channels=(replace(sine(), sample_rate=rate),)), plan).features
    assert (set(features["i.rate"]), features["i.samples"].tolist()) == ({rate}, samples)


def test_each_window_takes_its_own_measured_speed():
    signal = np.where(TIME < 1, 3 * np.sin(2 * np.pi * 30 * TIME), 5 * np.sin(2 * np.pi * 45 * TIME))
    channels = (Channel("i", signal, RATE, "A"), Channel("n", np.array([1800.0, 2700.0]), 1, "rpm"))
    recording = Recording(channels, machine=Machine(rpm=600))
    features = [{"set": "harmonics"}, {"set": "spectrum-level"}]
    found = extracted(recording, features=features).features
    assert found["i.amplitude_1x"].tolist() == pytest.approx([3, 5], rel=0.01)
    stated = extracted(replace(recording, rpm=1800), features=features).features
    assert stated["i.amplitude_1x"].tolist() == pytest.approx([3, 0], abs=0.01)


@pytest.mark.parametrize("machine", [Machine(), Machine(motor=Motor(supply_hz=100))])
def test_the_notch_removes_the_stated_or_found_supply_and_leaves_the_rest(machine):
    channel = replace(sine(), samples=sine(hz=100, level=10).samples + sine(hz=330).samples)
    result = extracted(Recording((channel,), machine=machine), filter={"notch_hz": "supply"})
    assert result.features["i.rms"].tolist() == pytest.approx([1, 1], rel=0.02)
    assert not result.notices


@pytest.mark.parametrize(
    "channel", [sine(unit="g"), Channel("i", np.random.default_rng(0).normal(size=len(TIME)), RATE, "A")]
)
def test_without_a_supply_the_notch_is_skipped_with_a_notice(channel):
    result = extracted(Recording((channel,)), filter={"notch_hz": "supply"})
    assert result.features.equals(extracted(Recording((channel,))).features)
    assert "without the notch" in result.notices[0]


def test_each_phase_is_a_row_however_many_there_are():
    recording = Recording((sine("shake", unit="g"), sine("u", level=1), sine("v", level=2000, unit="mA")))
    plan, notices = planned(recording, each_channel=True, prefer_quantities=["current"])
    result = extract(recording, plan)
    assert result.features["current.rms"].tolist() == pytest.approx([1, 2, 1, 2], rel=0.01)
    assert (result.starts.tolist(), notices) == ([0, 0, 1, 1], [])
    other = Recording((*(sine(name, level=3) for name in "abc"), sine("shake", unit="g")))
    assert extract(other, plan).features["current.rms"].tolist() == pytest.approx([3] * 6, rel=0.01)


def test_a_preference_gives_way_with_a_notice_and_a_limit_does_not():
    recording = Recording((sine("shake", unit="g"), sine("n", unit="rpm")))
    plan, notices = planned(recording, prefer_quantities=["current", "speed"])
    assert [slot.name for slot in plan.channels] == ["shake", "n"]
    assert "meant for current" in notices[0]
    with pytest.raises(ShaftwiseError, match="No recording has a channel of current"):
        planned(recording, quantities=["current"])
