import re

import pytest
from playwright.sync_api import expect

SPAN = "plot => plot.layout.xaxis.range"


def settled(tab):
    tab.wait_for_selector(".figure[aria-busy=false]")
    expect(tab.locator("[aria-busy=true]")).to_have_count(0)


def drag(tab, box, start, end):
    """Between these shares of the box's width."""
    tab.mouse.move(box["x"] + start * box["width"], height := box["y"] + box["height"] / 2)
    tab.mouse.down()
    tab.mouse.move(box["x"] + end * box["width"], height, steps=5)
    tab.mouse.up()


def test_from_the_machines_by_action_through_the_trend_to_a_recording(site, tab):
    tab.goto(site.address)
    names = tab.locator("td a").all_inner_texts()
    assert (names[0].startswith("<img"), names[1:], tab.locator("img").count()) == (True, ["Mixer", "Fan"], 0)
    tab.locator("td a").first.click()
    settled(tab)
    tab.locator(".trend .point").last.click(force=True)
    expect(tab.locator("#verdict")).to_contain_text("outer race")
    assert tab.url.endswith("recording?id=6")
    settled(tab)
    assert tab.locator(".figure:not(.failed) .main-svg .cartesianlayer").count() == 6


def test_what_is_chosen_by_mouse_comes_back_from_the_address(site, tab):
    tab.goto(f"{site.address}recording?id=6")
    settled(tab)
    area = tab.locator(".plot.spectrum .nsewdrag")
    area.scroll_into_view_if_needed()
    drag(tab, area.bounding_box(), 0.005, 0.2)
    expect(tab).to_have_url(re.compile("spectrum_span"))
    tab.get_by_label("Frequency in").select_option("orders")
    expect(tab.locator(".plot.spectrum")).to_contain_text("Order of shaft 1")
    settled(tab)
    (low, high), box = tab.locator(".plot.spectrum").evaluate(SPAN), area.bounding_box()
    second_order = box["x"] + box["width"] * (2.03 - low) / (high - low), box["y"] + 50
    # Plotly gives a click the point that was hovered last, and follows the mouse only every 50 ms.
    tab.mouse.move(*second_order)
    tab.wait_for_timeout(250)
    tab.mouse.click(*second_order)
    expect(tab.locator("#figure-spectrum .readout")).to_contain_text("2× shaft 1")

    title, band = tab.locator("#figure-envelope h3"), tab.locator(".plot.band .nsewdrag")
    before = title.inner_text()
    band.evaluate("area => area.scrollIntoView({block: 'center'})")
    middle = sum(map(int, re.findall(r"\d+", before))) / 2 / 12800
    drag(tab, band.bounding_box(), middle, middle + 0.1)
    expect(title).not_to_have_text(before)
    moved = title.inner_text()

    tab.goto(tab.url)
    expect(tab.locator("#figure-spectrum .readout")).to_contain_text("2× shaft 1")
    expect(title).to_have_text(moved)
    assert tab.locator(".plot.spectrum").evaluate(SPAN) == pytest.approx([low, high])


def test_on_a_phone_and_by_keyboard(site, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    for path in ("", "machine?name=Fan", "recording?id=6"):
        tab.goto(site.address + path)
        settled(tab) if path else None
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
    for harmonic in (1, 2):
        tab.locator(".plot.envelope").press("ArrowRight" if harmonic == 1 else "+")
        expect(tab.locator("#figure-envelope .readout")).to_contain_text("1× outer race")
    expect(tab).to_have_url(re.compile("envelope_span"))
    tab.get_by_label("Bearing").fill("6203")
    tab.keyboard.press("Enter")
    expect(tab.locator("#verdict")).to_contain_text("Nothing is saved")
    expect(tab.locator(".plot.envelope")).to_contain_text("outer race of bearing 6203")


def test_the_first_page_comes_before_the_checks_and_keeps_the_focus_as_they_come_in(serve, route, tab):
    site = serve(route)
    tab.goto(site.address)
    expect(tab.locator("#progress")).to_contain_text("0 of 7")
    tab.get_by_role("link", name="Fan").focus()
    site.check()
    expect(tab.locator("#progress")).to_have_count(0)
    assert tab.locator("td a").last.inner_text() == "Fan"
    expect(tab.get_by_role("link", name="Fan")).to_be_focused()
