import socket
import sys

import pytest

from shaftwise import ShaftwiseError
from shaftwise.monitor import simulated
from shaftwise.monitor.plant import Broker, read_plant
from shaftwise.monitor.service import running


@pytest.mark.parametrize(
    ("asset", "settings", "cause"),
    [
        ({"foldr": "in"}, {}, "Did you mean 'folder'"),
        ({"folder": "absent"}, {}, "does not exist"),
        ({"topic": "a"}, {}, "Add an [mqtt] table"),
        ({"topic": "a/#"}, {"mqtt": {}}, "without + or #"),
        ({"time_pattern": "%H%M"}, {}, "needs a year"),
        ({"machine": "absent.toml"}, {}, "Asset 'pump'"),
        ({"model": "pump.toml"}, {}, "not a Shaftwise model"),
        ({}, {"retention": "3 months"}, "90d"),
        ({}, {"retention": 180}, '"180d"'),
        ({}, {"assets": []}, "nothing to watch"),
        ({}, {"assets": [{"name": "a"}]}, "has no source"),
        ({}, {"assets": [{"name": name, "folder": "in"} for name in "aA"]}, "its own name"),
        ({}, {"alarms": {"webhook": "file:///etc/hostname"}}, "https://"),
        ({}, {"history": "pump.toml"}, "cannot be opened as a history"),
        ({}, {"page": {"host": "0.0.0.0"}}, "needs a token"),
        ({}, {"page": {"cert_file": "pump.toml"}}, "TLS"),
        ({}, {"mqtt": {"ca_file": "pump.toml"}}, "TLS"),
    ],
)
def test_a_mistake_stops_the_start_in_one_line(command, write_plant, monkeypatch, asset, settings, cause):
    monkeypatch.delenv("SHAFTWISE_TOKEN", raising=False)
    result = command("monitor", write_plant(asset, **settings))
    assert result.status == 2
    assert cause in result.err
    assert result.err.count("\n") == 1


def test_a_port_in_use_is_named(command, write_plant):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("monitor", write_plant(page={"port": taken.getsockname()[1]}))
    assert "cannot listen" in result.err


def test_a_missing_extra_gives_the_install_command(command, write_plant, monkeypatch):
    monkeypatch.setitem(sys.modules, "watchfiles", None)
    assert "pip install '.[monitor]'" in command("monitor", write_plant()).err


def test_only_a_broker_on_this_machine_goes_without_tls():
    assert (Broker().encrypted, Broker(host="broker.example").encrypted) == (False, True)


def test_the_simulated_plant_has_one_alarm_on_the_failing_bearing(tmp_path, query, until, monkeypatch):
    monkeypatch.setattr(simulated, "ASSETS", simulated.ASSETS[:2])
    plant = read_plant(simulated.write_plant(tmp_path))
    list(simulated.record_days(tmp_path))
    events = []
    with running(plant, events.append):
        until(lambda: query("SELECT count(*) FROM recordings") == [(simulated.DAYS * len(simulated.ASSETS),)])
        until(lambda: not query("SELECT * FROM outbox"))
    assert {(event["id"], event["asset"], event["fault"]) for event in events} == {
        (1, simulated.FAILING, "outer_race")
    }
    assert [event["event"] for event in events] == ["raised"] + ["worsened"] * (len(events) - 1)


def test_the_demo_replaces_no_folder_but_its_own(command, tmp_path):
    (kept := tmp_path / "simulated-plant/plant.toml").parent.mkdir()
    kept.write_text("name = 'real'")
    assert command("demo", "--monitor", "-o", tmp_path).status == 2
    assert kept.read_text() == "name = 'real'"


def test_the_demo_keeps_the_history_of_an_earlier_one(tmp_path):
    first = simulated.write_plant(tmp_path / "plant")
    first.with_suffix(".sqlite").write_bytes(b"history")
    assert simulated.write_plant(tmp_path / "plant") == tmp_path / "plant-2/plant.toml"
    assert first.with_suffix(".sqlite").read_bytes() == b"history"


@pytest.mark.parametrize(
    "host", ["a..b", "x" * 70 + ".example", "mqtt://broker.example", "broker.example:1883", " "]
)
def test_a_name_that_no_host_has_is_refused_at_the_start(write_plant, host):
    with pytest.raises(ShaftwiseError, match="no host's name"):
        read_plant(write_plant(mqtt={"host": host}))
