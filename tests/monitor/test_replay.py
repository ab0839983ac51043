"""A real run to failure, sent to a monitor that is killed again and again."""

import base64
import json
import shutil
import urllib.request

import pandas as pd
import pytest

import shaftwise
from shaftwise.monitor.plant import in_plant_terms, read_plant
from shaftwise.monitor.service import running

BEARINGS = [f"bearing{number}" for number in range(1, 5)]
# In recordings stored. The second falls where the alarm on bearing 1 is raised.
KILLS = (60, 281, 420)


@pytest.fixture(scope="module")
def batch(data):
    return shaftwise.forecast(data / "ims/manifest.csv", every=True)


def as_message(path):
    channels = {
        name: base64.b64encode(values.to_numpy("<f4")).decode()
        for name, values in pd.read_parquet(path).items()
    }
    time = pd.to_datetime(path.stem, format="%Y.%m.%d.%H.%M.%S")
    return json.dumps({"time": time.isoformat(), "channels": channels})


@pytest.mark.parametrize("source", ["folder", "topic"])
def test_ims(source, data, batch, write_plant, launch, query, until, tmp_path, request):
    files = sorted((data / "ims").glob("*.parquet"))
    alike = {
        source: "in",
        "machine": str(data / "ims/machine.toml"),
        "rpm": 2000,
        "sample_rate": 20480,
        "unit": "g",
    }
    assets = [{"name": name, "channels": name, **alike} for name in BEARINGS]
    if source == "folder":
        plant = write_plant(assets=assets)
    else:
        server = request.getfixturevalue("broker")()
        plant = write_plant(assets=assets, mqtt={"port": server.port})
        with running(read_plant(plant), print) as monitor:
            until(monitor.link.subscribed.is_set)

    def stored():
        return query("SELECT count(*) FROM recordings")[0][0]

    sent = 0
    for goal in (*KILLS, len(BEARINGS) * len(files)):
        process, address = launch(plant)
        # Some are sent again, and more than the monitor gets through before it is killed.
        part = files[max(sent - 3, 0) : (sent := goal // len(BEARINGS) + 10)]
        if source == "folder":
            for path in part:
                shutil.copyfile(path, tmp_path / "in" / path.name)
        else:
            server.stop()
            server.start()
            server.send("in", map(as_message, part))
        until(lambda goal=goal: stored() >= goal)
        if goal in KILLS:
            process.kill()
            process.wait()
    until(lambda: not query("SELECT id FROM inbox UNION SELECT id FROM outbox"))
    with urllib.request.urlopen(f"{address}api/fleet") as answer:
        assets = json.load(answer)["assets"]
    process.terminate()
    assert process.wait() == 0

    assert stored() == len(batch)
    events = {
        event["event_id"]: event
        for event in map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    }
    last = {forecast.specimen: forecast for forecast in batch}
    onsets = [(name, last[name].onset) for name in BEARINGS if last[name].onset]
    assert query("SELECT asset, onset FROM alarms ORDER BY asset") == onsets
    told = [event["event"] for event in events.values()]
    assert (told.count("raised"), set(told)) == (len(onsets), {"raised", "worsened"})
    first = next(iter(events.values()))
    assert (first["asset"], first["onset"], first["fault"]) == (*onsets[0], "outer_race")
    for asset in assets:
        assert asset["recordings"] == len(files)
        forecast = last[asset["name"]]
        assert asset["forecast"] == forecast.to_json() | {"reason": in_plant_terms(forecast.reason)}
