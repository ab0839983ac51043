"""Histories of machines that start, stop and change their duty. All are simulated, but for the last two tests."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import shaftwise
from shaftwise import ShaftwiseError

COUNT = 300
LATE = np.arange(COUNT) >= 200


def noisy(levels, seed=0, noise=0.05):
    return np.asarray(levels) * np.random.default_rng(seed).lognormal(0, noise, len(levels))


def wandering(count, seed, memory=0.98):
    """Of unit deviation, and correlated in time."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], np.random.default_rng(seed).normal(size=count))


def follow(columns, **options):
    table = pd.DataFrame(columns).rename_axis("time").reset_index()
    return pd.DataFrame(one.to_json() for one in shaftwise.forecast(table, every=True, **options))


def share(found, state="degrading"):
    return (found.state == state).mean()


@pytest.mark.parametrize("seed", range(3))
def test_the_normal_follows_a_speed_that_is_never_the_same(seed):
    rpm = np.random.default_rng(seed).uniform(600, 1500, COUNT)
    found = follow({"rpm": rpm, "rms": noisy((rpm / 1000) ** 2 * np.where(LATE, 2, 1), seed)})
    assert share(found[5:200], "healthy") == 1
    assert share(found[210:]) == 1


@pytest.mark.parametrize(("rise", "state"), [(1.1, "healthy"), (2.5, "degrading")])
def test_a_change_of_speed_explains_no_more_than_it_can(rise, state):
    found = follow({"rpm": np.where(LATE, 1575, 1500), "rms": noisy(np.where(LATE, rise, 1))})
    assert share(found[210:], state) == 1


def test_a_load_step_is_no_damage_but_a_rise_at_that_load_is():
    load = np.where(np.arange(COUNT) >= 100, 90, 40)
    found = follow({"load": load, "rms": noisy((1 + 0.6 * (load > 50)) * np.where(LATE, 2, 1))})
    assert share(found[5:200], "healthy") == 1
    assert share(found[210:]) == 1


@pytest.mark.parametrize("first", [0, 20])
@pytest.mark.parametrize("name", ["rms", "velocity (mm/s)"])
def test_standstills_neither_alarm_nor_hide_a_rise(first, name):
    idle = (np.arange(COUNT) + first) % 30 < 10
    found = follow({name: noisy(np.where(idle, 0.04, np.where(LATE, 8, 2)))})
    assert share(found[:200]) == 0
    assert share(found[30:200][~idle[30:200]], "healthy") == 1
    assert share(found[220:][~idle[220:]]) == 1
    assert not found.running[30:][idle[30:]].any()


def pump_loop(seed, count=1200):
    """A reading each second, while it warms up."""
    drift = iter(wandering(count, 10 * seed + each) for each in range(10))
    warm = 1 - np.exp(-np.arange(count) / 900)
    return {
        "Accelerometer1RMS": noisy(0.027 * (1 + 0.02 * next(drift)), seed, 0.01),
        "Current": noisy(np.ones(count), seed + 1, 0.25),
        "Pressure": 0.33 * np.random.default_rng(seed).integers(-1, 2, count),
        "Temperature": 70 + 9 * warm + 0.4 * next(drift),
        "Thermocouple": 24 + 2 * warm + 0.01 * next(drift),
        "Volume Flow RateRMS": (32 + 0.4 * next(drift)).round(),
    }


@pytest.mark.parametrize("seed", range(2))
def test_a_pump_loop_warms_up_in_peace_and_its_vibration_is_watched(seed):
    loop = pump_loop(seed)
    loop["Accelerometer1RMS"][900:] *= 1.8
    found = follow(loop)
    assert share(found[10:900], "healthy") == 1
    assert share(found[930:]) == 1
    assert [*found.roles[0].values()].count("operating") == 3


def dated(columns, step):
    count = len(next(iter(columns.values())))
    table = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=count, freq=step), **columns})
    return pd.DataFrame(one.to_json() for one in shaftwise.forecast(table, every=True))


@pytest.mark.parametrize(
    ("temperature", "load", "step", "state"),
    [
        (60 - 40 * np.exp(-np.arange(COUNT) / 10), 50, "min", "healthy"),
        (np.where(LATE, 85, 55), np.where(LATE, 95, 50), "h", "healthy"),
        (np.where(LATE, 85, 55), 50, "h", "degrading"),
        (np.linspace(55, 120, COUNT), 50, "h", "degrading"),
    ],
    ids=["a cold start", "more load", "a step", "a slow rise"],
)
def test_a_temperature_may_warm_up_and_follow_the_load(temperature, load, step, state):
    found = dated({"rms": noisy(np.ones(COUNT)), "load": load, "temp": noisy(temperature, 1, 0.005)}, step)
    assert found.state.iloc[-1] == state
    assert (share(found) > 0) == (state == "degrading")


@pytest.mark.parametrize(
    ("level", "duty"),
    [
        (np.where(LATE, 20, 1), {"current": np.full(COUNT, 40)}),
        (np.where(LATE, 2.2, 1), {"flow": np.where(LATE, 60, 120)}),
        (np.linspace(-1, 3, COUNT).clip(1), {"power": 30 * np.linspace(-1, 3, COUNT).clip(1) ** 0.2}),
        (np.r_[np.ones(180), np.full(20, 1.8), np.full(100, 25)], {}),
    ],
    ids=["a leap under load", "less flow", "creeping power", "a leap after a rise"],
)
def test_what_no_start_or_duty_explains(level, duty):
    found = follow({"rms": noisy(level), **{name: noisy(values, 1, 0.01) for name, values in duty.items()}})
    assert share(found[280:]) == 1


def test_a_tachometer_may_jitter_at_rest_and_may_die():
    idle = np.arange(COUNT) % 30 < 10
    jitter = np.random.default_rng(0).uniform(0.1, 2, COUNT)
    assert share(follow({"rms": noisy(np.where(idle, 0.05, 2)), "rpm": np.where(idle, jitter, 1480)})) == 0
    dead = follow({"rms": noisy(np.where(LATE, 9, 2)), "rpm": np.where(LATE, 0, 1480)}).iloc[-1]
    assert (dead.running, dead.action) == (True, "remeasure")


def test_a_new_part_may_run_louder_than_the_old_did():
    found = follow({"rms": noisy(np.r_[np.full(100, 2), np.linspace(2, 8, 100), np.full(100, 2.8)])})
    assert (found.repaired_at.iloc[-1], share(found[220:], "healthy")) == (200, 1)


def test_many_indicators_that_wander_raise_no_alarm():
    found = follow({f"sensor {each}": 50 + wandering(600, each, 0.9) for each in range(20)})
    assert share(found) == 0


@pytest.mark.parametrize(
    ("name", "late", "role", "state"),
    [
        ("oil_level", 0.5, "falls", "degrading"),
        ("oil_level", 2, "falls", "healthy"),
        ("particle_count", 3, "rises", "degrading"),
        ("Discharge pressure (bar)", 3, "operating", "healthy"),
        ("Motor kW", 2, "operating", "healthy"),
        ("energy_kwh", 2, "ignored", "healthy"),
        ("battery", 0.5, "ignored", "healthy"),
    ],
)
def test_the_role_says_which_change_is_damage(name, late, role, state):
    found = follow(
        {"rms": noisy(np.ones(COUNT)), name: noisy(np.where(LATE, 80 * late, 80), 1, 0.01).round()}
    )
    assert (found.roles.iloc[-1][name], found.state.iloc[-1]) == (role, state)


def test_the_user_sets_a_role(command, tmp_path):
    columns = {
        "time": range(COUNT),
        "rms": noisy(np.ones(COUNT)),
        "Flow": noisy(np.where(LATE, 20, 50), 1, 0.01),
    }
    pd.DataFrame(columns).to_csv(path := tmp_path / "pump.csv", index=False)
    assert shaftwise.forecast(path)[0].state == "healthy"
    assert shaftwise.forecast(path, roles={"flow": "falls"})[0].rests_on == ("Flow",)
    assert "falls: Flow" in command("forecast", path, "--role", "flow=falls").out
    with pytest.raises(ShaftwiseError, match="no column 'flwo'"):
        shaftwise.forecast(path, roles={"flwo": "falls"})


@pytest.mark.parametrize("value", [-999, 65535, 0, np.nan, 1.02])
def test_an_indicator_that_is_no_measurement_is_never_healthy_or_at_its_end(value):
    columns = {"x_rms": np.where(LATE, value, noisy(np.ones(COUNT))), "y_rms": noisy(np.ones(COUNT), 1)}
    for found in (follow(columns), follow(columns, indicator="x_rms", limit=3)):
        assert share(found[205:], "not_assessable") == 1
        assert found.remaining_life[200:].isna().all()
    assert follow(columns).action.iloc[-1] == "remeasure"


def test_a_dead_indicator_hides_no_rise_of_another():
    columns = {"x_rms": np.where(LATE, -999, noisy(np.ones(COUNT))), "y_rms": noisy(np.where(LATE, 3, 1), 1)}
    assert share(follow(columns)[210:]) == 1


def test_a_standstill_makes_an_alarm_no_less_urgent():
    found = follow({"rms": noisy(np.r_[np.ones(60), np.full(10, 8), np.full(5, 0.01)])})
    assert (found.running.iloc[-1], found.action.iloc[-1]) == (False, "urgent")


def test_a_passing_upset_ends_and_is_no_repair():
    found = follow({"rms": noisy(np.r_[np.ones(100), np.full(6, 3), np.ones(20)])})
    assert (found.state[105], found.state.iloc[-1]) == ("degrading", "healthy")
    assert found.repaired_at.isna().all()


def test_the_life_begins_anew_at_a_repair():
    wear = 1 + np.arange(40) / 16
    last = follow({"rms": noisy(np.r_[np.ones(20), wear, wear[:21]], noise=0.01)}, limit=3.5).iloc[-1]
    assert last.repaired_at == 60
    assert last.remaining_life["median"] == pytest.approx(20, rel=0.15)


def test_a_life_has_its_unit_and_its_date_and_says_when_it_is_over():
    levels = 1 + np.arange(11) / 10
    dated = pd.DataFrame({"time": pd.date_range("2024-03-01", periods=11), "rms": levels})
    found = shaftwise.forecast(dated, limit=3)[0]
    assert found.life_unit == "s"
    assert abs(pd.Timestamp(found.end_of_life["median"]) - pd.Timestamp("2024-03-21")) < pd.Timedelta("6h")
    hours = shaftwise.forecast(pd.DataFrame({"time (h)": range(11), "rms": levels}), limit=3)[0]
    assert (hours.life_unit, hours.life_text.split()[1]) == ("h", "h")
    over = shaftwise.forecast(dated, limit=1.5)[0]
    assert (over.past_limit, over.action, over.life_text) == (True, "urgent", "past its limit")


def test_a_real_fan_alarms_only_while_it_is_damaged(data):
    every = shaftwise.forecast(data / "trends/dryer-fan.csv", every=True)
    found = pd.DataFrame(one.to_json() for one in every)
    for sound in (found[found.time < "2020-10-17"], found[found.time > "2021"]):
        assert share(sound, "healthy") >= 0.95
    assert share(found[(found.time >= "2020-10-22") & (found.time < "2021")]) >= 0.95


def test_real_machines_that_start_and_stop_get_an_answer_and_few_alarms(data):
    found = pd.DataFrame(one.to_json() for one in shaftwise.forecast(data / "trends/on-off.csv", every=True))
    assert share(found) <= 0.05
    assert share(found[found.running], "healthy") >= 0.85


def daily(levels, name="rms", noise=0.05, **options):
    table = pd.DataFrame(
        {"Date": pd.date_range("2024-01-01", periods=len(levels)), name: noisy(levels, 0, noise)}
    )
    return shaftwise.forecast(table, **options)[0]


@pytest.mark.parametrize(
    ("levels", "noise"),
    [
        ([0.3 if day % 3 == 1 else 1 + 3 * max(day - 200, 0) / 100 for day in range(300)], 0.05),
        (np.r_[[4] * 60, [1] * 100, np.linspace(1, 4, 60)], 0.05),
        (np.r_[[1] * 100, np.tile([1, 4, 4, 4], 30)], 0.05),
        (np.linspace(1.2, 3.6, 365), 0.2),
        ([0.5] * 60 + [10] * 30, 0.05),
    ],
    ids=["often idle", "began damaged", "comes and goes", "slow and scattered", "a late leap"],
)
def test_rises_that_hide(levels, noise):
    assert daily(levels, noise=noise).state == "degrading"


def test_the_weather_explains_a_temperature_and_no_vibration():
    ambient = np.linspace(0, 28, COUNT)
    columns = {"ambient": ambient, "temp": noisy(40 + ambient, 1, 0.005)}
    assert dated(columns | {"rms": noisy(np.ones(COUNT))}, "D").state.iloc[-1] == "healthy"
    assert dated(columns | {"rms": noisy(np.linspace(1, 4, COUNT))}, "D").state.iloc[-1] == "degrading"


@pytest.mark.parametrize(("limit", "action"), [(2.45, "urgent"), (5, "plan"), (5000, "watch")])
def test_the_action_follows_the_time_that_is_left(limit, action):
    found = daily(np.r_[[1] * 60, np.linspace(1, 2.2, 25)], noise=0.01, limit=limit)
    assert found.action == action
    assert found.act_by == (found.end_of_life or {}).get("low")


def test_one_step_far_from_the_limit_is_no_trend():
    found = daily(np.r_[[1] * 60, [1.6] * 8], limit=8, noise=0.02)
    assert (found.state, found.action, found.remaining_life) == ("degrading", "watch", None)


def test_a_historians_words_and_a_vendors_severity(tmp_path):
    cells = [
        {20: "unavailable", 31: "I/O Timeout"}.get(row, f"{value:.3f}")
        for row, value in enumerate(noisy(np.ones(99)))
    ]
    table = pd.DataFrame({"time": range(99), "rms": cells, "Severity": noisy(np.full(99, 2), 1)})
    table.to_csv(tmp_path / "pump.csv", index=False)
    (found,) = shaftwise.forecast(tmp_path / "pump.csv")
    assert (found.action, found.severity, found.roles["Severity"]) == ("none", None, "rises")


@pytest.mark.parametrize(
    ("columns", "action"),
    [
        ({"v (mm/s)": np.where(LATE & (np.arange(COUNT) % 2 == 0), 14, 1.5)}, "urgent"),
        ({"v (mm/s)": np.where(LATE & (np.arange(COUNT) % 24 < 2), 14, 1.5)}, "watch"),
        ({"v (mm/s)": np.where(LATE, 14, 1.5), "rpm": np.where(LATE, 0, 1480)}, "urgent"),
        ({"particles": (np.arange(COUNT) - 200).clip(0)}, "urgent"),
        ({"HFE (dB)": np.where(LATE, 20, 0) + 40}, "urgent"),
    ],
    ids=["every second hour", "two hours a day", "a dead tachometer", "from zero", "decibels"],
)
def test_hourly_readings_that_must_not_be_cleared(columns, action):
    scattered = {name: noisy(values, 0, 0.005) for name, values in columns.items()}
    assert dated(scattered, "h").action.iloc[-1] == action
