import http.client
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from shaftwise.monitor.service import running

NAME = 'pump <img src=x onerror="alert(1)"> {{ 7 * 7 }} &a=/#'
TOKEN = "0123456789abcdef"
PATIENCE_MS = 120_000


@pytest.fixture
def plant(bench, message, monkeypatch):
    """A plant with an alarm on its last asset."""
    monkeypatch.delenv("SHAFTWISE_TOKEN", raising=False)
    made = bench({"name": NAME, "limit": 20})
    made.send(*map(message, range(5)), *(message(hour, "outer_race") for hour in range(5, 8)), b"<b>")
    made.database.close()
    (pump,) = made.plant.assets
    return made.plant.model_copy(update={"assets": (pump.model_copy(update={"name": "fan"}), pump)})


def ask(address, method="GET", path="/api/fleet", **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    try:
        connection.request(method, path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read()
    finally:
        connection.close()


def test_an_operator_reads_acknowledges_and_resets(plant, browser, stack):
    page, faults = stack.enter_context(browser.new_page()), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("dialog", lambda dialog: faults.append(dialog))
    with running(plant, print) as monitor:
        page.goto(monitor.address)
        assert page.locator(".name").all_inner_texts() == [NAME, "fan"]
        assert page.locator("img").count() == 0
        assert page.locator(".asset").first.get_by_role("link", name="See the latest").count() == 1
        assert len(page.locator("polyline").get_attribute("points").split()) == 8
        evidence = json.loads(ask(monitor.address)[1])["assets"][0]["diagnosis"]["findings"][0]["evidence"]
        assert evidence in page.locator(".finding").first.inner_text()

        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator(".seen")).to_contain_text("Acknowledged", timeout=PATIENCE_MS)
        page.get_by_text("Reset after repair").click()
        page.get_by_role("button", name="Reset").click()
        assert json.loads(ask(monitor.address)[1])["assets"][0]["state"] == "alarm"
        page.get_by_label("has been repaired").check()
        page.get_by_role("button", name="Reset").click()
        expect(page.get_by_text("Alarms that have ended")).to_be_visible(timeout=PATIENCE_MS)
        assert not faults
    expect(page.get_by_role("alert")).to_contain_text("out of date", timeout=PATIENCE_MS)


def test_another_site_can_neither_read_nor_change(plant, browser, stack, tmp_path, query):
    site = stack.enter_context(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "in"))
    )
    threading.Thread(target=site.serve_forever).start()
    stack.callback(site.shutdown)
    page = stack.enter_context(browser.new_page())
    page.goto(f"http://127.0.0.1:{site.server_port}/")
    with running(plant, print) as monitor:
        outcome = page.evaluate(
            """async (home) => {
                await fetch(home + "api/alarms/1/acknowledge", {method: "POST", mode: "no-cors"}).catch(() => {});
                const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), {src: home}));
                await new Promise((done) => (frame.onload = done));
                return fetch(home + "api/fleet").then(() => "read", () => "blocked");
            }""",
            monitor.address,
        )
        assert outcome == "blocked"
        assert page.frames[1].locator(".asset").count() == 0
        assert ask(monitor.address, Host="rebound.example")[0] == 403
        assert query("SELECT acknowledged_at FROM alarms WHERE id = 1") == [(None,)]
        assert ask(monitor.address, "POST", "/api/alarms/1/acknowledge")[0] == 204
        assert ask(monitor.address, "POST", "/api/alarms/99/acknowledge")[0] == 404
        assert ask(monitor.address, "POST", "/api/reset?asset=absent")[0] == 404


def test_a_token_guards_everything(plant, browser, stack, monkeypatch):
    monkeypatch.setenv("SHAFTWISE_TOKEN", TOKEN)
    with running(plant, print) as monitor:
        for wrong in ("", "Bearer wrong", "Basic !", "Bearer é"):
            assert ask(monitor.address, Authorization=wrong)[0] == 401
        assert ask(monitor.address, "POST", "/api/alarms/1/acknowledge")[0] == 401
        assert ask(monitor.address, Authorization=f"Bearer {TOKEN}", Host="plant.example")[0] == 200
        page = stack.enter_context(browser.new_page(http_credentials={"username": "any", "password": TOKEN}))
        page.goto(monitor.address)
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator(".seen")).to_be_visible(timeout=PATIENCE_MS)
