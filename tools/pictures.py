"""Makes the manual's pictures again, by following its guides. It needs `.[test]`, and `chromium` on the path."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from guides import GUIDES, following
from PIL import Image
from playwright.sync_api import sync_playwright

PICTURES = GUIDES.parent / "pictures"
WIDTH = 1100


def keep(image, name):
    """With 128 colours a picture has about a third of the size."""
    image.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
        PICTURES / f"{name}.png", optimize=True
    )


def shoot(page, address, name, height):
    page.set_viewport_size({"width": WIDTH, "height": height})
    if address:
        page.goto(address.as_uri() if isinstance(address, Path) else address)
    # Plotly draws after the page has loaded.
    page.wait_for_timeout(5000)
    keep(Image.open(io.BytesIO(page.screenshot())), name)


def server(steps):
    return next(
        step.address for step in steps if step.source.startswith(("shaftwise view", "shaftwise monitor"))
    )


def route(page, folder, steps, variables):
    shoot(page, folder / "route.html", "route-report", 585)
    variables["figure"].write_html(folder / "envelope.html")
    shoot(page, folder / "envelope.html", "envelope", 440)
    page.goto(server(steps))
    page.get_by_role("link", name="Pump", exact=True).click()
    page.get_by_role("link", name="2025-03-14").first.click()
    shoot(page, None, "workbench", 1440)


def bench(page, folder, steps, variables):
    shoot(page, folder / "bench.html", "bench-report", 660)


def plant(page, folder, steps, variables):
    shoot(page, folder / "forecast.html", "forecast", 830)
    page.wait_for_timeout(10_000)
    shoot(page, server(steps), "fleet", 960)


def research(page, folder, steps, variables):
    image = Image.open(folder / "figures" / "scores.png")
    image.thumbnail((900, 900))
    keep(image, "scores")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for take in (route, bench, plant, research):
            if take.__name__ in sys.argv[1:] or not sys.argv[1:]:
                with (
                    tempfile.TemporaryDirectory() as scratch,
                    following(take.__name__, Path(scratch)) as done,
                ):
                    take(browser.new_page(), Path(scratch), *done)
