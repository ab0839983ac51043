import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

from shaftwise.monitor import evidence
from shaftwise.monitor.plant import read_plant
from shaftwise.monitor.retention import forget
from shaftwise.monitor.service import running
from shaftwise.monitor.shown import ShownHistory
from shaftwise.simulate import vibration


def kept(plant):
    """The hour of each recording that has samples, with its role."""
    visits = ShownHistory(plant.worker).points("pump")[""]
    return {hour: each.role for hour, each in enumerate(visits) if not each.missing}


def test_the_reference_the_alarm_and_the_latest_are_kept(bench, message, monkeypatch):
    monkeypatch.setattr(evidence, "LATEST", 2)
    plant = bench()
    plant.send(*map(message, range(5)), *(message(hour, "outer_race") for hour in range(5, 11)))
    assert kept(plant) == {0: "healthy reference", 7: "alarm 1", 9: "", 10: ""}
    case = ShownHistory(plant.worker).case(8)
    sent = vibration("outer_race", severity=0.8, seconds=1, sample_rate=12000, seed=7).channels[0].read()
    assert np.array_equal(case.recording.channels[0].read(), sent.astype(np.float32))
    assert case.recording.machine == case.healthy.machine == plant.worker.analysts["pump"].stated.machine

    plant.worker.reset("pump", plant.now)
    plant.send(*map(message, range(11, 14)))
    assert list(kept(plant).values()) == ["alarm 1", "healthy reference", "", ""]
    forget(plant.database, plant.now + 1)
    assert list(kept(plant).values()) == ["healthy reference", "", ""]


def test_a_long_recording_is_kept_in_part_and_says_so(bench, message, monkeypatch, query):
    monkeypatch.setattr(evidence, "MOST_SAMPLES", 3000)
    plant = bench()
    plant.send(message(0))
    assert query("SELECT length(samples) FROM evidence") == [(4 * 3000,)]
    assert "keeps the 0.25 s" in ShownHistory(plant.worker).case(1).recording.notices[-1]


@pytest.fixture
def hook(stack):
    """A webhook on loopback, with the `events` that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
    server.events = []
    threading.Thread(target=server.serve_forever).start()
    stack.callback(server.shutdown)
    return server


def test_from_the_broker_to_the_page_and_the_webhook(broker, hook, write_plant, message, until, tab):
    server, pump = broker(), {"name": "pump", "topic": "pump", "machine": "pump.toml"}
    alarms = {"webhook": f"http://127.0.0.1:{hook.server_port}/"}
    with running(
        read_plant(write_plant(assets=[pump], mqtt={"port": server.port}, alarms=alarms)), print
    ) as monitor:
        until(monitor.link.subscribed.is_set)
        server.send("pump", map(message, range(5)))
        tab.goto(monitor.address)
        expect(tab.get_by_text("Latest of 5")).to_be_visible()
        tab.get_by_role("link", name="See the latest").click()

        # It is being looked at while more come in.
        spectrum = tab.locator(".plot.spectrum")
        expect(spectrum).to_contain_text("the healthy reference")
        spectrum.press("+")
        expect(tab).to_have_url(re.compile("spectrum_span"))
        expect(tab.locator("[aria-busy=true]")).to_have_count(0)
        state = "plot => [plot.layout.xaxis.range, Math.round(plot.getBoundingClientRect().top)]"
        before = spectrum.evaluate(state)
        server.send("pump", (message(hour, "outer_race") for hour in range(5, 8)))
        expect(tab.locator(".trend .point")).to_have_count(8)
        expect(spectrum).to_be_focused()
        assert spectrum.evaluate(state) == before

        until(lambda: hook.events)
        assert [(each["event"], each["fault"]) for each in hook.events] == [("raised", "outer_race")]
        tab.get_by_role("link", name="pump", exact=True).click()
        tab.locator("tr", has_text="alarm 1").get_by_role("link").click()
        expect(tab.locator(".plot.envelope")).to_contain_text("found: outer race")
        tab.goto("about:blank")
