import json
import threading
import urllib.request
from contextlib import ExitStack
from urllib.parse import urlencode

import pandas as pd
import pytest

from shaftwise.cli.terminal import with_flags
from shaftwise.io import write_signal
from shaftwise.results.shown_units import ShownUnits
from shaftwise.simulate import vibration
from shaftwise.view.home import route_application
from shaftwise.view.route import Route
from shaftwise.view.server import LOOPBACK, serving
from shaftwise.workflows.diagnose import prepare


class Site:
    """A workbench that is being served."""

    def __init__(self, route, address):
        self.route, self.address = route, address

    def check(self):
        self.route.check_all(threading.Event())
        while self.route.live:
            threading.Event().wait(0.02)
        return self

    def text(self, path, **query):
        with urllib.request.urlopen(f"{self.address}{path}?{urlencode(query)}") as answer:
            return answer.read().decode()

    def plot(self, name, id=1, **choices):
        return json.loads(self.text(f"api/plots/{name}", id=id, **choices))

    def cursor(self, name, id=1, **choices):
        return json.loads(self.text(f"api/cursors/{name}", id=id, **choices))


@pytest.fixture(scope="module")
def serve():
    with ExitStack() as stack:

        def start(inputs, **options):
            diagnoser, items, batch = prepare(inputs, curves=False, **options)
            route = Route(items, diagnoser, batch, ShownUnits())
            app = route_application(route, "Route", ShownUnits(), with_flags)
            return Site(route, stack.enter_context(serving(app, LOOPBACK, 0, "")))

        yield start


@pytest.fixture(scope="module")
def route(tmp_path_factory):
    """Simulated visits: 1 to 3 of a sound fan, 4 to 6 of a pump that ends damaged, and 7 of a broken file."""
    folder, rows = tmp_path_factory.mktemp("route"), []
    for asset in ("Fan", '<img src=x onerror="alert(1)"> pump &id=1#'):
        for month in (1, 2, 3):
            fault, name = (
                "outer_race" if asset != "Fan" and month == 3 else "healthy",
                f"{len(rows) + 1}.parquet",
            )
            write_signal(vibration(fault, severity=0.8, seconds=1, seed=len(rows)), folder / name)
            rows.append({"file": name, "asset": asset, "point": "M1H", "time": f"2024-0{month}-01"})
    (folder / "broken.csv").write_text("a,b\nx,y\n")
    rows.append({"file": "broken.csv", "asset": "Mixer", "point": "M1H", "time": "2024-03-01"})
    pd.DataFrame(rows).assign(rpm=1780, designation="6205").to_csv(folder / "route.csv", index=False)
    return folder / "route.csv"


@pytest.fixture(scope="module")
def site(serve, route):
    return serve(route).check()
