import pytest
from scipy import constants

from shaftwise.core.errors import ShaftwiseError
from shaftwise.core.units import UNITS, conversion_factor, find_unit, parse_quantity, same_unit


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("g", "m/s²", constants.g),
        ("m/s^2", "mg", 1000 / constants.g),
        ("ips", "mm/s", constants.inch * 1000),
        ("mils", "µm", constants.mil * 1e6),
        ("μm", "um", 1),
        ("mA", "Ampere", 1e-3),
        ("Volts", "mV", 1e3),
        ("rad/s", "RPM", 30 / constants.pi),
        ("counts", "Counts", 1),
        (None, None, 1),
    ],
)
def test_conversion(source, target, factor):
    assert conversion_factor(source, target) == pytest.approx(factor)


@pytest.mark.parametrize(("source", "target"), [("g", "mm/s"), ("V", "A"), (None, "g"), ("counts", "g")])
def test_other_pairs_are_refused_by_name(source, target):
    with pytest.raises(ShaftwiseError, match=f"{source or 'unknown'}.*{target}"):
        conversion_factor(source, target)


def test_no_spelling_names_two_units():
    for unit in UNITS:
        assert {find_unit(spelling) for spelling in (unit.symbol, *unit.spellings)} == {unit}


def test_same_unit():
    assert same_unit("m/s2", "M/S²")
    assert not same_unit("V", "mV")
    assert not same_unit("g", None)


def test_a_mistyped_quantity_suggests_the_near_one():
    assert parse_quantity(" Current") == "current"
    with pytest.raises(ShaftwiseError, match="Did you mean 'acceleration'"):
        parse_quantity("accelleration")
