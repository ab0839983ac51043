import http.client
import re
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise import Recording

RATE = 8192


def tones(*pairs, seconds=2, **options):
    """Sines of these frequencies and RMS amplitudes, over a little noise."""
    times = np.arange(seconds * RATE) / RATE
    signal = sum(2**0.5 * size * np.sin(2 * np.pi * hz * times) for hz, size in pairs)
    return Recording.from_array(
        signal + np.random.default_rng(0).normal(0, 1e-3, len(times)), RATE, **options
    )


def top(trace):
    place = int(np.argmax(trace["y"]))
    return trace["x"][place], trace["y"][place]


@pytest.fixture(scope="module")
def sines(serve):
    """A shaft at 24.7 Hz, and a line at 12 orders with its sidebands; and the same 10 % slower."""
    pairs = [(1, 5), (2, 2), (3, 1), (11, 0.3), (12, 1.5), (13, 0.4)]
    made = [
        tones(*((hz * order, size) for order, size in pairs), unit="mm/s", rpm=60 * hz)
        for hz in (24.7, 22.23)
    ]
    return serve(made).check()


@pytest.mark.parametrize(
    ("choices", "x", "y"),
    [
        ({}, 24.7, 5),
        ({"axis": "CPM", "unit": "in/s"}, 1482, 5 / 25.4),
        ({"axis": "orders", "scaling": "peak", "x": "log", "y": "log"}, 1, 5 * 2**0.5),
        ({"unit": "µm"}, 24.7, 5000 / (2 * np.pi * 24.7)),
    ],
)
def test_a_line_has_its_closed_form_in_any_unit(sines, choices, x, y):
    assert top(sines.plot("spectrum", **choices)["data"][0]) == pytest.approx((x, y), rel=2e-3)


def test_in_orders_a_slower_recording_lies_over_this_one(sines):
    assert top(sines.plot("spectrum", over=2)["data"][1])[0] == pytest.approx(22.23, rel=2e-3)
    assert top(sines.plot("spectrum", over=2, axis="orders")["data"][1])[0] == pytest.approx(1, rel=2e-3)


def test_the_cursor_snaps_steps_and_reads_its_family(sines):
    found = sines.cursor("spectrum", cursor=27, reach=4, family="harmonics")
    assert [line["amplitude"] for line in found["lines"][:3]] == ["5", "2", "1"]
    assert [found["lines"][0][key] for key in ("frequency", "order")] == ["24.70 Hz, 1,482 CPM", "1.000×"]
    assert found["lines"][1]["name"] == "2× shaft 1"
    assert sines.cursor("spectrum", cursor=found["hz"], step=1)["hz"] == pytest.approx(49.4, abs=0.01)
    sides = {
        line["label"]: line["amplitude"]
        for line in sines.cursor("spectrum", cursor=296, reach=2, family="sidebands")["lines"]
    }
    assert (sides["Sideband -1"], sides["Cursor"], sides["Sideband +1"]) == ("0.3", "1.5", "0.4")


def test_a_zoom_gives_the_true_samples_and_an_outline_misses_no_peak(serve):
    samples = np.random.default_rng(0).normal(size=1_300_000)
    samples[[777_777, 1_299_999]] = 9, -8
    site = serve(Recording.from_array(samples, RATE, unit="g", name="long"))
    whole = site.plot("waveform")
    assert top(whole["data"][0]) == (777_777 / RATE, 9)
    assert (min(whole["data"][1]["y"]), whole["layout"]["meta"]["outline"]) == (-8, True)
    (near,) = site.plot("waveform", low=100, high=100.25)["data"]
    assert near["y"] == samples[100 * RATE :][: len(near["y"])].tolist()
    assert len(near["y"]) > RATE / 4


def test_the_envelope_opens_on_the_band_and_the_depths_of_the_finding(site, route):
    finding, figure = shaftwise.diagnose(route, curves=False)[5].findings[0], site.plot("envelope", 6)
    assert str(finding.evidence.facts["band"]) in figure["layout"]["meta"]["title"]
    own, baseline = figure["data"][:2]
    heights = np.array(
        [
            np.max(own["y"], where=np.abs(np.array(own["x"]) - line.hz) < 2, initial=0)
            for line in finding.lines
        ]
    )
    assert heights == pytest.approx([line.amplitude for line in finding.lines], rel=0.05)
    assert (baseline["name"], max(baseline["y"]) < heights.max() / 3) == ("4.parquet", True)
    colours = {each["line"]["color"] for each in figure["data"] if "outer race" in each["name"]}
    assert len(colours) == 1


def test_a_waterfall_follows_a_run_up_and_orders_straighten_it(serve):
    times = np.arange(10 * RATE) / RATE
    hz = 20 + 3 * times
    table = pd.DataFrame(
        {"time (s)": times, "x (g)": np.sin(6 * np.pi * hz.cumsum() / RATE), "speed (rpm)": 60 * hz}
    )
    site = serve(table).check()
    for axis, expected in (("Hz", lambda time: 60 + 9 * time), ("orders", lambda time: 3 + 0 * time)):
        (heat,) = site.plot("waterfall", axis=axis, low=0, high=300)["data"]
        ridge = np.take(heat["x"], np.argmax(heat["z"], axis=1))
        assert ridge == pytest.approx(expected(np.array(heat["y"])), rel=0.04)


def test_another_speed_or_bearing_moves_the_lines_and_the_verdict_and_no_file(site, route):
    def outer(**choices):
        return next(
            each["x"][0]
            for each in site.plot("envelope", 6, **choices)["data"]
            if "outer race of" in each["name"]
        )

    before = {path: path.read_bytes() for path in route.parent.iterdir()}
    assert outer(bearing="6203") / outer() == pytest.approx(3.05 / 3.585, rel=0.01)
    assert outer(rpm=1200) / outer() == pytest.approx(1200 / 1780, rel=0.11)
    assert "bearing 6205" in site.text("recording", id=6)
    assert "bearing 6205" not in site.text("recording", id=6, bearing="6203")
    assert before == {path: path.read_bytes() for path in route.parent.iterdir()}


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"rpm": -1}, "over 0 rpm"),
        ({"bearing": "nonsense"}, "nonsense"),
        ({"start": 5, "end": 6}, "lasts 1 s"),
    ],
)
def test_a_wrong_choice_is_named_and_passed_over(site, choices, cause):
    assert cause in site.text("recording", id=6, **choices).partition('role="alert">')[2]
    assert site.plot("envelope", 6, **choices) == site.plot("envelope", 6)


def test_a_wrong_band_says_why_and_a_span_stops_at_the_edge(site):
    assert "half the sample rate" in site.plot("envelope", 6, band_low=9000, band_high=100)["error"]
    assert site.plot("spectrum", low=-25, high=75)["layout"]["meta"]["span"] == [0, 100]


@pytest.mark.parametrize("plot", ["waveform", "spectrum", "envelope"])
def test_what_does_not_compare_is_not_laid_under(serve, plot):
    noise = np.random.default_rng(0).normal(size=(2, RATE))
    others = [(["x", "y"], "g"), (["y"], "g"), (["x"], "A"), (["x"], None), (["z"], "m/s2")]
    site = serve(
        [Recording.from_array(noise[: len(names)], RATE, channels=names, unit=unit) for names, unit in others]
    )
    notes = [" ".join(site.plot(plot, over=other)["layout"]["meta"]["notes"]) for other in (2, 3, 4)]
    assert ("no channel 'x'" in notes[0], "in A" in notes[1], "an unknown unit" in notes[2]) == (True,) * 3
    assert "array, z" in [each["name"] for each in site.plot(plot, over=5)["data"]]


def test_a_recording_with_a_gap_shows_the_part_that_was_diagnosed(serve):
    samples = tones((30, 5), seconds=4).channels[0].read().copy()
    samples[1000:2500] = np.nan
    site = serve(Recording.from_array(samples, RATE, unit="mm/s", rpm=1800))
    assert top(site.plot("spectrum")["data"][0]) == pytest.approx((30, 5), rel=0.01)
    assert "error" not in site.plot("waterfall")


def test_a_damaged_tooth_shows_once_a_turn(serve):
    machine = shaftwise.Machine(stages=[{"teeth": [25, 86]}])
    site = serve(shaftwise.simulate.vibration("gear_tooth", severity=1, seconds=2, machine=machine)).check()
    curve = site.plot("average")["data"][0]
    assert (curve["x"][-1] > 355, np.abs(curve["y"]).max() > 4 * np.std(curve["y"])) == (True, True)
    assert 'data-plot="average"' in site.text("recording", id=1)


def test_a_file_that_cannot_be_read_shows_its_reason(site):
    for page in (site.text(""), site.text("machine", name="Mixer"), site.text("recording", id=7)):
        assert "broken.csv has no rows of numbers" in page


def test_it_serves_only_its_inputs_and_only_as_localhost(site, route):
    def status(path, **headers):
        connection = http.client.HTTPConnection(urlsplit(site.address).netloc)
        try:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status
        finally:
            connection.close()

    assert (status("/"), status("/", Host="rebound.example")) == (200, 403)
    absent = (
        "/recording?id=8",
        "/machine?name=x",
        "/route.csv",
        "/assets/layout.html",
        "/assets/..%2Fserver.py",
    )
    assert set(map(status, (*absent, "/api/plots/spectrum?id=1&over=8"))) == {404}
    assert status(f"/recording?id={route}") == 422


def test_the_command_serves_until_it_is_stopped(route, command):
    arguments = [sys.executable, "-m", "shaftwise", "view", route, "--no-browser"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = re.fullmatch(r"The page is at http://127.0.0.1:(\d+)/\n", process.stdout.readline())[1]
            second = subprocess.run([*arguments, "--port", port], capture_output=True, text=True, check=False)
        finally:
            process.terminate()
    assert (process.returncode, second.returncode) == (0, 2)
    assert "--port" in second.stderr
