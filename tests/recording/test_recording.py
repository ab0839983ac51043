import numpy as np
import pytest

from shaftwise import Channel, Recording, ShaftwiseError
from shaftwise.recording import Gap


def test_the_longer_axis_is_time():
    values = np.arange(300.0).reshape(100, 3)
    for array in (values, values.T):
        assert Recording.from_array(array, 10).channels[1].read().tolist() == values[:, 1].tolist()


def test_blocks_of_a_scaled_part_join_up():
    channel = Channel("x", np.arange(100), 10.0).scaled(2, offset=1).part(10, 95)
    assert np.concatenate(list(channel.blocks(7))).tolist() == [2 * (raw - 1) for raw in range(10, 95)]


def test_a_part_keeps_only_the_gaps_inside_it():
    recording = Recording((Channel("x", np.zeros(100), 10.0, gaps=(Gap(20, 1.0), Gap(50, 2.0))),))
    assert recording.between(2, 8).channels[0].gaps == (Gap(30, 2.0),)


def test_a_known_unit_tells_the_quantity_and_converts():
    [channel] = Recording.from_array([1.0, 2.0], 10, unit="g").channels
    assert channel.quantity == "acceleration"
    assert channel.in_unit("m/s2").read() == pytest.approx([9.80665, 19.6133])


@pytest.mark.parametrize("rate", [0, -1, float("nan")])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(ShaftwiseError, match="sample rate"):
        Recording.from_array([1.0, 2.0], rate)
