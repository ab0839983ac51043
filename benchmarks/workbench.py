"""How soon the workbench answers, in Chromium. All recordings are simulated.

Run: python benchmarks/workbench.py
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from shaftwise import Recording
from shaftwise.io import write_signal
from shaftwise.simulate import vibration

RATE, MINUTES, ZOOMS = 25_600, 10, 12
STATED = ("--rpm", "1780", "--bearing", "6205")
# From the request for a span to its being drawn.
ZOOM = """async ([low, high]) => {
    const figure = document.getElementById("figure-waveform"), began = performance.now();
    const drawn = new Promise((done) => figure.addEventListener("drawn", done, { once: true }));
    Plotly.relayout(figure.querySelector(".plot"), { "xaxis.range[0]": low, "xaxis.range[1]": high });
    await drawn;
    await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""


@contextmanager
def viewing(*arguments):
    command = [sys.executable, "-m", "shaftwise", "view", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def checked(address):
    with urllib.request.urlopen(address) as answer:
        return b"data-live" not in answer.read()


def zooms(page, folder, suffix):
    parts = [vibration("outer_race", seconds=30, seed=seed).channels[0].read() for seed in range(2 * MINUTES)]
    write_signal(
        Recording.from_array(np.concatenate(parts), RATE, unit="m/s2"), path := folder / f"long{suffix}"
    )
    chance = np.random.default_rng(0)

    def timed(when):
        widths = np.geomspace(0.01, 60 * MINUTES, ZOOMS)
        starts = chance.uniform(0, 60 * MINUTES - widths)
        times = [
            page.evaluate(ZOOM, [start, start + width]) for start, width in zip(starts, widths, strict=True)
        ]
        print(
            f"A zoom in {MINUTES} min of {suffix}, {when}: median {np.median(times):.2f} s, worst {max(times):.2f} s"
        )

    with viewing(path, *STATED) as address:
        page.goto(f"{address}recording?id=1")
        for when in ("while it is being checked", "once it has been checked"):
            page.wait_for_timeout(500)
            page.wait_for_selector("[aria-busy=true]", state="detached", timeout=120_000)
            timed(when)
            while not checked(address):
                time.sleep(1)
            page.wait_for_selector("main:not([data-live])", timeout=120_000)


def route(page, folder, count=1000):
    signals = [
        vibration(fault, seconds=1, seed=seed) for seed in range(5) for fault in ("healthy", "outer_race")
    ]
    rows = []
    for number in range(count):
        write_signal(signals[number % len(signals)], folder / f"{number}.parquet")
        place = {"asset": f"Pump {number // 10}", "point": ("M1H", "P1H")[number % 2]}
        rows.append({"file": f"{number}.parquet", "time": f"2024-{number // 2 % 5 + 1:02}-01", **place})
    pd.DataFrame(rows).to_csv(folder / "route.csv", index=False)
    began = time.perf_counter()
    with viewing(folder / "route.csv", *STATED) as address:
        page.goto(address)
        page.wait_for_selector("#progress")
        first = time.perf_counter() - began
        page.wait_for_selector("#progress", state="detached", timeout=600_000)
        whole = time.perf_counter() - began
    print(
        f"A route of {count}: the first page {first:.1f} s after the command, and all checked after {whole:.0f} s"
    )


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        route(tab, Path(scratch))
        for kind in (".wav", ".parquet"):
            zooms(tab, Path(scratch), kind)
