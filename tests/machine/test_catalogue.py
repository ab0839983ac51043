import math

import pytest

from shaftwise.machine import Bearing
from shaftwise.machine.catalogue import CATALOGUE, find_geometry
from shaftwise.machine.kinematics import bearing_orders

# The boundary dimensions that every maker keeps to. The bore is in the designation.
OUTER_MM = {"6203": 40, "6204": 47, "6205": 52, "6206": 62, "6207": 72, "6208": 80, "6309": 100, "6310": 110}


@pytest.mark.parametrize("designation", CATALOGUE)
def test_an_entry_fits_between_its_rings(designation):
    size, outer = CATALOGUE[designation], OUTER_MM[designation]
    bore = 17 if designation.endswith("03") else 5 * int(designation[2:])
    assert size.pitch_diameter_mm == pytest.approx((bore + outer) / 2, rel=0.04)
    assert 0.5 < size.element_diameter_mm / ((outer - bore) / 2) < 0.68
    # The balls of a deep-groove bearing go in on one side, so together they span about half the circle.
    span = 2 * (size.elements - 1) * math.asin(size.element_diameter_mm / size.pitch_diameter_mm)
    assert 175 < math.degrees(span) < 200
    assert size.source


@pytest.mark.parametrize(
    ("designation", "published"),
    [("6203", (3.053, 4.947, 0.3816, 1.994)), ("6205", (3.585, 5.415, 0.3983, 2.357))],
)
def test_the_orders_are_the_published_ones(designation, published):
    orders = bearing_orders(Bearing(designation=designation))
    assert [orders[name] for name in ("outer", "inner", "cage", "spin")] == pytest.approx(published, rel=1e-3)


def test_maker_and_seal_codes_are_ignored_but_other_digits_are_not():
    assert find_geometry("SKF 6206-2RS1/C3") is CATALOGUE["6206"]
    assert find_geometry("62060") is None
