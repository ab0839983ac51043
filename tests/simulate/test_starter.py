import numpy as np
import pytest
from scipy import ndimage, signal

from shaftwise.core.errors import ShaftwiseError
from shaftwise.simulate import STARTER_CONDITIONS, cranking


def amperes(*arguments, **settings):
    return cranking(*arguments, **settings).channels[0].read()


def test_there_are_eight_cranks_of_about_a_second():
    labels, count = ndimage.label(amperes() > 20)
    assert count == 8
    assert np.bincount(labels)[1:] / 10000 == pytest.approx([1] * 8, abs=0.08)


def test_the_knock_grows_with_the_metal_that_is_lost():
    def knock(condition):
        hz, power = signal.welch(amperes(condition), 10000)
        return power[(hz > 1200) & (hz < 1800)].sum()

    levels = {condition: knock(condition) for condition in STARTER_CONDITIONS}
    assert levels["healthy"] < levels["half_tooth"] < levels["one_tooth"] < levels["two_teeth"]
    assert levels["half_tooth"] < levels["two_half_teeth"] < levels["two_teeth"]


def test_specimens_and_seeds_differ_and_repeat():
    assert np.array_equal(amperes(seconds=2), amperes(seconds=2))
    assert not np.allclose(amperes(seconds=2), amperes(seconds=2, seed=1))
    assert np.std([amperes(seconds=2, specimen=specimen).mean() for specimen in range(5)]) > 2


def test_too_short_a_recording_is_refused():
    with pytest.raises(ShaftwiseError, match="Simulate for longer"):
        cranking(seconds=1)
