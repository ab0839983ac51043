"""The forecast as a user asks for it: from files, and with transitions."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import nbinom

import shaftwise
from shaftwise import ShaftwiseError

TABLE = ["0.8,0.2,0", "0,0.8,0.2", "0,0,1"]


def route(count=10):
    days = np.arange(count)
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-01") + pd.to_timedelta(days, "D"),
            "rms": 1 + days / 4 + 0.01 * (-1) ** days,
        }
    )


def test_dates_give_seconds_in_any_row_order_and_time_zone(tmp_path):
    table = route()
    (last,) = shaftwise.forecast(table, limit=4, horizon="10d")
    assert (last.time, last.failure_probability) == ("2024-03-10T00:00:00", 1)
    assert last.remaining_life.median == pytest.approx(3 * 86400, rel=0.05)
    table["time"] = [time.strftime("%Y-%m-%dT0{0}:00+0{0}:00").format(time.day % 3) for time in table["time"]]
    table[::-1].to_csv(tmp_path / "route.csv", index=False)
    assert shaftwise.forecast(tmp_path / "route.csv", limit=4, horizon="10d")[0] == last


def test_repeated_times_and_gaps_are_named():
    table = pd.DataFrame({"specimen": "a", "time": [0, 1, 1, 2, 3, 500], "rms": 1.0})
    results = shaftwise.forecast(table, every=True)
    assert [one.time for one in results] == [0, 1, 2, 3, 500]
    assert "repeated" in results.notices[0]
    assert "gap of 497" in results.notices[1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (route(), {"indicator": "rsm"}, "Did you mean 'rms'"),
        (route().rename(columns={"rms": "a"}).assign(b=1.0), {"limit": 3}, "Pass `indicator=`"),
        (route(), {"horizon": -1}, "positive"),
        (route(), {"limit": float("nan")}, "finite"),
        (route().assign(time=range(10)), {"horizon": "3d"}, "unit of the times"),
        (route().assign(time=range(10), failed_at=range(10, 20)), {}, "several values of failed_at"),
        (route().drop(columns="time").assign(specimen="a"), {}, "no 'time'"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(ShaftwiseError, match=message):
        shaftwise.forecast(table, **options)


def test_a_model_of_labels_alone_is_refused(make_table):
    model = shaftwise.train(make_table(), estimator="lda", repeats=1).model
    with pytest.raises(ShaftwiseError, match="neither a life nor a severity"):
        shaftwise.forecast(route(), model=model)


@pytest.mark.parametrize(
    ("lines", "stays"),
    [
        (TABLE, 0),
        (["0,1,2", *TABLE], 0),
        (["new,worn,failed", *TABLE], "new"),
        (["from,0,1,failed", *(f"{at},{row}" for at, row in enumerate(TABLE))], 0),
        ([row.replace(",", ";").replace(".", ",") for row in TABLE], 0),
    ],
)
def test_given_transitions_follow_the_negative_binomial(lines, stays, tmp_path):
    (tmp_path / "p.csv").write_text("\n".join(lines))
    table = pd.DataFrame({"time": [0, 2, 4], "severity": 0})
    (last,) = shaftwise.forecast(table, transitions=tmp_path / "p.csv", horizon=12)
    waits, life = nbinom(2, 0.2, loc=2), last.remaining_life
    assert (last.state, last.next_state) == ("healthy", stays)
    assert last.failure_probability == pytest.approx(waits.cdf(6))
    assert [life.low, life.median, life.high] == (2 * waits.ppf([0.1, 0.5, 0.9])).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5,0.4\n0,1", "sums to 0.9"),
        ("1,0,0", "not square"),
        ("2,-1\n0,1", "no probability"),
        ("5,6\n1,0\n0,1", "none of"),
    ],
)
def test_bad_transitions(text, message, tmp_path):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(ShaftwiseError, match=message):
        shaftwise.forecast(pd.DataFrame({"time": [0, 1], "severity": 0}), transitions=tmp_path / "p.csv")


def test_transitions_are_learned_as_failures_arrive():
    old = pd.DataFrame({"specimen": "old", "time": range(4), "severity": [0, 0, 0, 1], "failed_at": 4})
    new = pd.DataFrame({"specimen": "new", "time": [3, 4], "severity": [1, 1]})
    *_, before, after = shaftwise.forecast(pd.concat([old, new]), every=True, horizon=1)
    assert before.next_state is None
    # One stay and one failure were seen, each with a prior of a half.
    assert after.next_states == {"0": 0, "1": 0.5, "failure": 0.5}
    assert after.failure_probability == 0.5


def test_a_simulated_bearing_from_files_to_page(command, tmp_path):
    command("simulate", "--history", "--specimens", 1, "--recordings", 16, "--seconds", 1, "-o", tmp_path)
    manifest = pd.read_csv(tmp_path / "manifest.csv").assign(specimen="<b>pump</b>")
    manifest.to_csv(tmp_path / "manifest.csv", index=False)
    (tmp_path / manifest["file"][4]).write_text("broken")
    ran = command("forecast", tmp_path, "--every", "--json", "--report", tmp_path / "r.html")
    failure, *forecasts = ran.records
    assert (ran.status, failure["file"]) == (1, manifest["file"][4])
    assert forecasts[4]["state"] == "not_assessable"
    last = forecasts[-1]
    assert (last["state"], last["fault"]) == ("degrading", "outer_race")
    assert last["onset"] == pytest.approx((manifest["label"] == "healthy").sum(), abs=2)
    assert "<b>pump" not in (tmp_path / "r.html").read_text("utf-8")


def test_a_severity_model_gives_simulated_starters_their_state(command, tmp_path):
    small = ("--signal", "starter", "--seconds", 2)
    command("simulate", *small, "--specimens", 3, "--recordings", 1, "-o", tmp_path / "graded")
    command("simulate", *small, "--history", "--specimens", 2, "--recordings", 8, "-o", tmp_path / "worn")
    training = shaftwise.train(
        tmp_path / "graded", recipe="starter-gear", target="severity", folds=2, repeats=1
    )
    manifest = pd.read_csv(tmp_path / "worn/manifest.csv")
    manifest.drop(columns="severity").to_csv(tmp_path / "worn/manifest.csv", index=False)
    chain = pd.DataFrame(0.4 * np.eye(6) + 0.6 * np.eye(6, k=1))
    chain.iloc[5, 5] = 1
    every = shaftwise.forecast(tmp_path / "worn", model=training.model, transitions=chain, every=True)
    diagnoses = shaftwise.diagnose(tmp_path / "worn", model=training.model, curves=False)
    assert [one.severity for one in every] == [round(one.model.predicted_severity) for one in diagnoses]
    assert all(one.next_state == one.severity + 1 for one in every)


def test_ims_alarms_early_and_only_on_the_failing_bearing(data):
    manifest = pd.read_csv(data / "ims/manifest.csv", parse_dates=["time"])
    hours = (manifest["time"] - manifest["time"].min()) / pd.Timedelta(hours=1)
    manifest = manifest.assign(time=hours, failed_at=None)[
        (hours < 95) & (manifest["specimen"] <= "bearing2")
    ]
    for column in ("file", "machine"):
        manifest[column] = [str(data / "ims" / cell) for cell in manifest[column]]
    alarms = [one for one in shaftwise.forecast(manifest, every=True) if one.state == "degrading"]
    assert {(one.specimen, one.fault) for one in alarms} == {("bearing1", "outer_race")}
    assert alarms[0].time > 80
