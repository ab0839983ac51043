import numpy as np
import pytest
from scipy import signal

from shaftwise import Context, ShaftwiseError
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.peaks import BandPeaks, ShaftHarmonics, SpectrumLevel

RATE = 4000
TIME = np.arange(RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=(2, RATE))


def tones(*lines):
    return sum(level * np.sin(2 * np.pi * hz * TIME) for hz, level in lines)[None]


def test_band_peaks_match_scipys_periodogram():
    hz, power = signal.periodogram(NOISE, RATE, "hann", nfft=4 * RATE, scaling="spectrum")
    inside = (hz >= 800) & (hz <= 1200)
    hz, power = hz[inside], power[:, inside]
    found = BandPeaks()(NOISE, Context(RATE))
    assert found["band2_amplitude"] == pytest.approx(10 * np.log10(2 * power.max(axis=1)))
    assert found["band2_frequency"] == pytest.approx(hz[power.argmax(axis=1)])
    spreads = [np.sqrt(np.cov(hz, aweights=row, ddof=0)) for row in power]
    assert found["band2_bandwidth"] == pytest.approx(spreads)


@pytest.mark.parametrize(
    ("unit", "band", "per_hz"), [("hz", (400, 800), 1), ("rate", (0.1, 0.2), 1), ("orders", (8, 16), 1 / 50)]
)
def test_a_band_may_be_given_in_any_unit(unit, band, per_hz):
    window = tones((510.3, 10), (700, 5), (900, 100))
    found = BandPeaks(bands=(band,), unit=unit)(window, Context(RATE, shaft_hz=50))
    # Two lines with 4/5 and 1/5 of the power spread by 2/5 of their distance.
    expected = [20, 510.3 * per_hz, 0.4 * (700 - 510.3) * per_hz]
    assert [values[0] for values in found.values()] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("band", "message"), [((1500, 2500), "sample rate of 5000 Hz"), ((0.1, 0.2), "window of 10 s")]
)
def test_a_band_that_the_window_cannot_hold_is_refused(band, message):
    with pytest.raises(NotAssessableError, match=message):
        BandPeaks(bands=(band,), unit="hz")(NOISE, Context(RATE))


def test_hz_are_not_taken_for_fractions_of_the_rate():
    with pytest.raises(ShaftwiseError, match='Set unit = "hz"'):
        BandPeaks.parse({"bands": [[100, 200]]}, "")


def test_harmonics_are_read_near_a_speed_that_is_slightly_off():
    window = tones((49.3, 3), (98.6, 2), (125, 9), (147.9, 0.5))
    found = ShaftHarmonics(orders=(1, 2, 3, 60))(window, Context(RATE, shaft_hz=50))
    assert {name: values[0] for name, values in found.items()} == pytest.approx(
        {"amplitude_1x": 3, "amplitude_2x": 2, "amplitude_3x": 0.5, "amplitude_60x": 0}, rel=0.01
    )


def test_centroid_and_area_match_scipys_periodogram():
    hz, power = signal.periodogram(NOISE, 2 * RATE, "hann", scaling="spectrum")
    amplitudes = np.sqrt(2 * power)
    found = SpectrumLevel()(NOISE, Context(2 * RATE))
    assert found["spectrum_centroid"] == pytest.approx([np.average(hz, weights=row) for row in amplitudes])
    assert found["spectrum_area"] == pytest.approx(np.trapezoid(amplitudes, hz), rel=2e-3)
