import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from shaftwise.core.errors import NotAssessableError
from shaftwise.dsp.envelope import envelope
from shaftwise.dsp.filters import band_pass, notch
from shaftwise.dsp.resampling import extremes, resample
from shaftwise.dsp.spectra import amplitude_spectrum, power_density, power_spectrum
from shaftwise.dsp.wavelets import wavelet_bands

RATE = 4000


def sine(hz, rate=RATE):
    return np.sin(2 * np.pi * hz * np.arange(rate) / rate + 0.3)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(16, 500), st.floats(1, 1e5))
def test_spectra_match_scipy(samples, rate):
    values = np.random.default_rng(samples).normal(5, size=(2, samples))
    for ours, scaling in ((power_density, "density"), (power_spectrum, "spectrum")):
        hz, expected = signal.periodogram(values, rate, "hann", scaling=scaling)
        np.testing.assert_allclose(ours(values, rate).hz, hz)
        np.testing.assert_allclose(ours(values, rate).values, expected, atol=1e-12)


def test_a_sine_between_lines_reads_its_amplitude_with_padding():
    assert amplitude_spectrum(3 * sine(50.5), RATE, padding=4).values.max() == pytest.approx(3, rel=1e-3)


def test_a_notch_removes_its_line_up_to_the_ends_of_the_window():
    kept = 0.01 * sine(300)
    assert (notch(sine(50) + kept, RATE, hz=50) - kept).std() < 2e-4


def test_a_notch_is_scipys_once_the_sine_is_taken_out():
    rows = 3 + np.random.default_rng(0).normal(size=(2, RATE))
    basis, taper = (
        np.stack([sine(50), np.roll(sine(50), 20)], axis=1),
        signal.get_window("hann", RATE)[:, None] ** 0.5,
    )
    centred = (rows - rows.mean(axis=1, keepdims=True)).T
    rest = centred - basis @ np.linalg.lstsq(basis * taper, centred * taper)[0]
    expected = signal.filtfilt(*signal.iirnotch(50, 30, fs=RATE), rest.T, padtype="even")
    np.testing.assert_allclose(
        notch(rows, RATE, hz=50), expected + rows.mean(axis=1, keepdims=True), atol=1e-9
    )


def test_a_band_pass_keeps_the_phase():
    filtered = band_pass(sine(20) + sine(400) + sine(1800), RATE, low_hz=200, high_hz=800)
    np.testing.assert_allclose(filtered[200:-200], sine(400)[200:-200], atol=0.01)


def test_a_filter_above_half_the_rate_is_refused():
    with pytest.raises(NotAssessableError, match="above 6000 Hz"):
        band_pass(sine(20), RATE, high_hz=3000)


def test_the_envelope_of_a_band_is_its_modulation():
    modulation = 1 + 0.5 * sine(13)
    np.testing.assert_allclose(
        envelope(modulation * sine(1000) + 9 * sine(50), RATE, low_hz=500), modulation, atol=1e-9
    )


def test_resampling_keeps_the_band_and_does_not_alias():
    slower = resample(sine(100) + sine(1700), RATE, to_rate=1500)
    np.testing.assert_allclose(slower[50:-50], sine(100, 1500)[50:-50], atol=0.01)


def test_wavelet_bands_match_pywavelets():
    values = np.random.default_rng(0).normal(size=(2, 1000))
    bands = wavelet_bands(values, wavelet="db4", levels=3)
    for name, expected in zip(("a3", "d3", "d2", "d1"), pywt.wavedec(values, "db4", level=3), strict=True):
        np.testing.assert_allclose(bands[name], expected)


def test_the_extremes_keep_a_lone_peak_and_a_lone_dip():
    y = np.zeros(100_001)
    y[[54_321, 54_330]] = 7, -3
    lowest, highest = extremes(y, parts=250)
    assert len(lowest) == len(highest) == 250
    assert (highest[y[highest].argmax()], lowest[y[lowest].argmin()]) == (54_321, 54_330)
