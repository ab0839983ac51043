import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import shaftwise
from shaftwise.simulate import vibration

HOSTILE = ("</script><script>alert(1)</script>", '<a href="x">link</a>', "healthy")


def test_the_training_page_shows_both_scores_and_the_confusion_matrix(visit, training, tmp_path):
    shaftwise.write_report(training, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator(".tile b").all_inner_texts() == [
        f"{scores.balanced_accuracy:.2f}" for scores in (training.validation, training.shuffled)
    ]
    assert page.locator(".plot").first.locator(".heatmap-label").count() == 9
    assert (
        f"about {100 * training.validation.balanced_accuracy:.0f} of 100"
        in page.locator(".meaning").inner_text()
    )


def test_the_most_urgent_comes_first_and_its_spectrum_zooms(visit, bearings, model_file, tmp_path):
    shaftwise.write_report(shaftwise.diagnose(bearings, model=model_file), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator("td:nth-child(2)").all_inner_texts()[:12] == ["fault"] * 8 + ["no fault found"] * 4
    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    box = plot.locator(".nsewdrag").bounding_box()
    width = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
    before = plot.evaluate(width)
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 50, steps=5)
    page.mouse.up()
    assert plot.evaluate(width) < before / 4


def test_labels_stay_text(visit, make_table, tmp_path):
    shaftwise.write_report(
        shaftwise.train(make_table(labels=HOSTILE), estimator="lda"), tmp_path / "page.html"
    )
    page = visit(tmp_path / "page.html")
    assert set(page.locator(".plot").first.locator(".ytick text").all_text_contents()) == set(HOSTILE)
    assert set(HOSTILE) <= set(page.locator("td").all_inner_texts())
    assert page.locator("a").count() == 0


def test_the_comparison_page_ranks_the_methods_and_draws_their_charts(visit, make_table, tmp_path):
    comparison = shaftwise.compare(
        make_table(labels=HOSTILE),
        recipes=["helical-gearbox"],
        estimators=["scg-network", "kmeans"],
        repeats=1,
    )
    shaftwise.write_report(comparison, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("td a").all_inner_texts() == [result.estimator for result in comparison.ranked]
    titles = " ".join(page.locator(".gtitle").all_text_contents())
    assert page.locator(".gtitle").count() == page.locator(".plot").count()
    assert all(word in titles for word in ("ROC", "rejected", "Time to train", "epoch"))


@pytest.fixture(scope="module")
def route():
    """Simulated machines of three points each, of which two are damaged at one."""
    faults = {"Sound fan": "healthy", "Feed pump": "outer_race", "Blower": "inner_race"}
    rows = [
        {"asset": asset, "point": point, "time": "2024-03-01"}
        | {"file": vibration(fault if point == "M2H" else "healthy", severity=0.8, seconds=1, seed=seed)}
        for asset, fault in faults.items()
        for seed, point in enumerate(("M1H", "M2H", "P1H"))
    ]
    return shaftwise.diagnose(pd.DataFrame(rows))


def test_a_route_prints_as_a_summary_and_a_page_for_each_machine_that_needs_work(visit, route, tmp_path):
    shaftwise.write_report(route, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    summary, *sheets = (
        " ".join(each.extract_text().split()) for each in PdfReader(tmp_path / "page.pdf").pages
    )
    assert all(word in summary for word in ("Sound fan", "Feed pump", "Blower", date.today().isoformat()))
    assert len(sheets) == 2
    for sheet in sheets:
        assert all(
            word in sheet for word in ("Visit of 2024-03-01", "Action: ", "Next: ", "Envelope spectrum")
        )
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".sheet .main-svg").first.get_attribute("width") == "660"


def test_a_report_fits_a_phone_and_zooms_by_keyboard(visit, route, tmp_path, tab):
    shaftwise.write_report(route, tmp_path / "page.html")
    tab.set_viewport_size({"width": 360, "height": 700})
    plot = visit(tmp_path / "page.html").locator(".plot").first
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    width = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
    before = plot.evaluate(width)
    plot.press("+")
    assert plot.evaluate(width) == pytest.approx(before / 2)


@pytest.mark.parametrize("fault", ["outer_race", "inner_race", "rolling_element"])
def test_the_picture_has_the_band_the_lines_and_the_depth_of_its_finding(fault):
    (result,) = shaftwise.diagnose(vibration(fault, severity=0.8, seconds=2))
    finding, curve = result.findings[0], result.curves[0]
    assert str(finding.evidence.facts["band"]) in curve.title
    assert curve.x[-1] > max(line.hz for line in finding.lines)
    heights = [curve.y[np.abs(curve.x - line.hz) < 1].max() for line in finding.lines]
    assert heights == pytest.approx([line.amplitude for line in finding.lines], rel=0.05)
    assert f"a depth of up to {max(heights):.2f}" in finding.evidence


def test_a_line_between_two_bins_has_one_height_in_every_picture():
    sine = 2**0.5 * np.sin(2 * np.pi * 30.25 * np.arange(16384) / 8192)
    recording = shaftwise.Recording.from_array(
        sine + np.random.default_rng(0).normal(0, 0.01, 16384), 8192, unit="mm/s"
    )
    spectra = [each for each in shaftwise.diagnose(recording, rpm=1815)[0].curves if "RMS" in each.y_label]
    assert [each.y.max() for each in spectra] == pytest.approx([1, 1], rel=0.005)


def test_a_waveform_is_its_true_samples_or_an_outline_that_says_so(visit, tmp_path):
    recording = vibration("outer_race", seconds=2)
    (result,), samples = shaftwise.diagnose(recording), recording.channels[0].read()
    near, outline = result.curves[-2:]
    assert np.array_equal(near.y, samples[np.rint(near.x * recording.channels[0].rate).astype(int)])
    assert (outline.low.min(), outline.y.max()) == (samples.min(), samples.max())
    shaftwise.write_report(result, tmp_path / "page.html")
    assert "Outline" in visit(tmp_path / "page.html").locator(".plot").last.inner_text()


def test_a_forecast_opens_with_what_to_do_and_has_no_internal_name(visit, tmp_path):
    files = [vibration("outer_race" if day > 5 else "healthy", seconds=1, seed=day) for day in range(10)]
    history = pd.DataFrame(
        {"file": files, "time": pd.date_range("2024-03-01", periods=10), "specimen": "Pump"}
    )
    shaftwise.write_report(shaftwise.forecast(history), tmp_path / "page.html")
    text = visit(tmp_path / "page.html").locator("main").inner_text()
    assert "It needs attention.\n\nPump has been degrading since 2024-03-07 00:00, with outer race." in text
    assert not re.findall(r"\w+_\w+", text)


def test_a_severity_that_is_no_better_than_a_constant_is_not_shown(visit, tmp_path):
    rows = [
        {
            "file": vibration(fault, seconds=0.5, seed=seed, specimen=seed),
            "label": fault,
            "specimen": f"{fault} {seed}",
        }
        | {"severity": 1 + (seed == 1)}
        for fault in ("healthy", "outer_race")
        for seed in range(4)
    ]
    training = shaftwise.train(pd.DataFrame(rows), recipe="helical-gearbox", estimator="tree", repeats=1)
    (result,) = shaftwise.diagnose(rows[-1]["file"], model=training.model)
    assert (training.severity.informs, result.model.severity_known) == (False, False)
    shaftwise.write_report(result, tmp_path / "page.html")
    text = visit(tmp_path / "page.html").locator("main").inner_text()
    assert ("severity is not known" in text, "Predicted severity" in text) == (True, False)
