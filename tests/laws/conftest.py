import base64
import json
from contextlib import closing
from itertools import count

import pytest
import tomli_w

import shaftwise
from shaftwise.monitor import inbox
from shaftwise.monitor.database import Database
from shaftwise.monitor.fleet import fleet
from shaftwise.monitor.plant import read_plant
from shaftwise.monitor.worker import Worker
from shaftwise.results.diagnosis import ACTIONS


@pytest.fixture
def monitored(tmp_path):
    """The fleet's cards and the worker, once the monitor has had these (point, time, message) as they were taken."""
    folders = (tmp_path / str(number) for number in count())

    def run(messages, described, look=lambda worker: None):
        (folder := next(folders)).mkdir()
        (folder / "machine.toml").write_text(tomli_w.dumps(described))
        points = dict.fromkeys(point for point, _, _ in messages)
        assets = [
            {"name": "pump", "point": point, "topic": point, "machine": "machine.toml"} for point in points
        ]
        (folder / "plant.toml").write_text(tomli_w.dumps({"mqtt": {}, "assets": assets}))
        plant = read_plant(folder / "plant.toml")
        with closing(Database(plant.history)) as database:
            worker = Worker.of(plant, database, [], 0)
            for point, time, fields in messages:
                payload = json.dumps({"time": time.isoformat()} | fields).encode()
                with database.transaction() as db:
                    inbox.accept_message(db, f"pump / {point}", point, payload, time.timestamp())
                worker.step(time.timestamp())
            look(worker)
            with database.transaction() as db:
                state = fleet(db, plant)
        assert state["set_aside"] == []
        return state["assets"]

    return run


@pytest.fixture
def route_messages():
    def messages(route):
        return [
            (
                take.point,
                take.time,
                {"sample_rate": take.rate, "unit": "g", "rpm": take.rpm}
                | {"channels": {"x": base64.b64encode(take.samples()).decode()}},
            )
            for take in route.takes
        ]

    return messages


@pytest.fixture
def route_action(monitored, route_messages):
    """The one action that `diagnose --by asset`, `forecast` and the monitor all give a route, as its rank."""

    def action(route):
        (machine,) = shaftwise.diagnose(route.manifest(), by="asset", curves=False)
        forecasts = [forecast.action for forecast in shaftwise.forecast(route.manifest())]
        cards = [card["action"] for card in monitored(route_messages(route), route.described)]
        assert machine.action == max(forecasts, key=ACTIONS.index) == max(cards, key=ACTIONS.index)
        return ACTIONS.index(machine.action)

    return action


@pytest.fixture
def table_action(monitored):
    """The same for a table of levels, which `forecast` and the monitor take."""

    def action(table, described=None):
        (forecast,) = shaftwise.forecast(table, machine=shaftwise.Machine.parse(described or {}, ""))
        messages = [("M1", row.pop("time"), row) for row in table.to_dict("records")]
        (card,) = monitored(messages, described or {})
        assert card["action"] == forecast.action
        return ACTIONS.index(forecast.action)

    return action
