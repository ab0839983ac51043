"""Onset, remaining life and the coverage of its intervals, on public and simulated histories.

Each part prints its figures, and those on public data return them for `tests/accuracy`.

Run: python benchmarks/prognosis.py [trends | wind | ims | femto | cmapss | routes | starters | long]...
"""

import sys
import time

import numpy as np
import pandas as pd
from public_data import folder

import shaftwise
from shaftwise.diagnosis.history import History
from shaftwise.diagnosis.reading import Reading
from shaftwise.prognosis.forecast import Settings, forecast_each, forecast_last
from shaftwise.prognosis.transitions import timed_steps
from shaftwise.simulate import starter_wear

# Each rises from 1 to the limit over a life of 1.
LIMIT = 4
SHAPES = {
    "linear": lambda used: 1 + 3 * used,
    "exponential": lambda used: 4**used,
    "level, then linear": lambda used: 1 + 4 * (used - 0.25).clip(0),
    "quadratic": lambda used: 1 + 3 * used**2,
    "level": np.ones_like,
}
ROUTES = 300


def within(life, truth):
    return life.low <= truth <= life.high


def trend_coverage(histories):
    """The limit is each specimen's own last RMS, which no user knows. This scores the interval alone."""
    held, widths = [], []
    for history in histories:
        levels = history.indicators["rms"].dropna()
        limit, end = levels.iloc[-1], history.times[(levels >= levels.iloc[-1]).idxmax()]
        forecasts = zip(history.times, forecast_each(history, Settings(limit=limit)), strict=True)
        own = [
            (one.remaining_life, end - at)
            for at, one in forecasts
            if one.remaining_life and one.state == "degrading" and at < end
        ]
        if own:
            held.append(np.mean([within(*pair) for pair in own]))
            thirds = np.array_split([life.high - life.low for life, _ in own], min(3, len(own)))
            widths.append([np.median(thirds[at]) / (end - history.times[0]) for at in (0, -1)])
    first, last = np.transpose(widths)
    print(
        f"  trend to the last RMS, while degrading: coverage {np.mean(held):.2f} over {len(held)} bearing(s)."
        f" The width narrows on {(last < first).sum()}; in whole lives it is {first.round(2)} in the first third"
        f" of the answers, and {last.round(2)} in the last"
    )
    return np.mean(held)


def shares(title, states):
    print(f"  {title}: {len(states)} readings, {states.value_counts(normalize=True).round(3).to_dict()}")
    return (states == "degrading").mean()


def trends():
    """Plant histories with no labels. The fan is taken for damaged from its step on 21 October to the end of 2020."""
    fan, cycling = (
        pd.DataFrame(one.to_json() for one in shaftwise.forecast(folder() / "trends" / name, every=True))
        for name in ("dryer-fan.csv", "on-off.csv")
    )
    parts = {
        "dryer fan, sound": fan.state[fan.time < "2020-10-17"],
        "dryer fan, damaged": fan.state[(fan.time >= "2020-10-22") & (fan.time < "2021")],
        "dryer fan, 2021": fan.state[fan.time > "2021"],
        "on and off": cycling.state,
        "on and off, while running": cycling.state[cycling.running],
    }
    return {title: shares(title, states) for title, states in parts.items()}


def wind():
    every = shaftwise.forecast(folder() / "wind-turbine", every=True)
    unnamed = max(
        row for row, one in enumerate(every) if (one.state, one.fault) != ("degrading", "inner_race")
    )
    print(f"  degrading with inner_race after {every[unnamed].time}, until the end at {every[-1].time}")
    return (pd.Timestamp(every[-1].time) - pd.Timestamp(every[unnamed].time)) / pd.Timedelta(days=1)


def first_alarms(name):
    """The histories, and for each the hour from which it is degrading for good, with the fault that is named then."""
    histories, onsets = shaftwise.forecast(folder() / name).histories, {}
    for history in histories:
        every = list(forecast_each(history, Settings()))
        hours, alarmed = history.ages / 3600, np.array([one.onset is not None for one in every])
        lasting = int(np.flatnonzero(~alarmed).max(initial=-1)) + 1
        if alarmed[-1]:
            onsets[history.specimen] = hours[lasting], every[lasting].fault
            told = f"first at {hours[alarmed.argmax()]:.1f} h, for good from {hours[lasting]:.1f} h"
            told += f", {every[lasting].fault}"
        else:
            told = f"{alarmed.sum()} readings in alarm"
        print(f"  {history.specimen}: {told}, of {hours[-1]:.1f} h")
    return histories, onsets


def show(training):
    for title, errors in training.rows.items():
        print(
            f"  {title:45} log error {errors.log_error:.3f}  last fifth {errors.late_log_error:.3f}"
            f"  RMSE {errors.rmse:.2f}"
        )
    print(f"  {training.recipe}, {training.estimator}: coverage {training.validation.coverage:.3f}")


def ims():
    histories, onsets = first_alarms("ims")
    return onsets, trend_coverage(histories[:1])


def femto():
    histories, onsets = first_alarms("femto")
    coverage = trend_coverage(histories)
    show(training := shaftwise.train(folder() / "femto", target="life"))
    return onsets, coverage, training.validation


def cmapss():
    tables = folder() / "tables"
    training = shaftwise.train(tables / "cmapss-fd001-train.csv.gz", target="life", max_life=125)
    show(training)
    results = shaftwise.forecast(tables / "cmapss-fd001-test.csv.gz", model=training.model)
    answers = pd.read_csv(tables / "cmapss-fd001-answers.csv", index_col="specimen")["remaining_life"]
    pairs = [(one.remaining_life, answers[int(one.specimen)]) for one in results]
    rmse = np.sqrt(np.mean([(life.median - truth) ** 2 for life, truth in pairs]))
    print(f"  test engines: RMSE {rmse:.2f}, coverage {np.mean([within(*pair) for pair in pairs]):.2f}")
    return rmse


def routes():
    """Simulated: 6 to 12 unevenly spaced readings, which end 40 to 85 % of the way through the life."""
    chance = np.random.default_rng(7)
    for name, shape in SHAPES.items():
        for noise in (0.03, 0.1):
            held = []
            for _ in range(ROUTES):
                times = np.cumsum([0, *chance.uniform(1, 5, chance.integers(5, 12))])
                times *= chance.uniform(0.4, 0.85) / times[-1]
                levels = shape(times) * chance.lognormal(0, noise, len(times))
                history = History("", times, [Reading({"rms": level}) for level in levels])
                life = forecast_last(history, Settings(limit=LIMIT)).remaining_life
                held += [within(life, 1 - times[-1])] if life else []
            coverage = f", coverage {np.mean(held):.2f}" if name != "level" else ""
            print(f"  simulated, {name}, {noise:.0%} noise: a life for {len(held) / ROUTES:.0%}{coverage}")


def starters():
    """Simulated: transitions learned from 30 pinions, and tried on 100 later ones."""

    def history(specimen, start):
        readings = [
            Reading(severity=stage.severity) for stage in starter_wear(recordings=40, specimen=specimen)
        ]
        return History("", start + np.arange(len(readings)), readings, start + len(readings))

    settings = Settings(steps=sorted(step for one in range(30) for step in timed_steps(history(one, 0))))
    held = [
        np.mean(
            [
                within(one.remaining_life, new.failed_at - one.time)
                for one in [*forecast_each(new, settings)][1:]
            ]
        )
        for new in (history(one, 1000) for one in range(30, 130))
    ]
    print(f"  simulated: coverage {np.mean(held):.2f}")


def long():
    """Simulated: three months of one-minute readings of nine indicators."""
    names = ["rms", *(f"rms_{band}_hz" for band in range(8))]
    rows = np.random.default_rng(0).lognormal(0, 0.1, (90 * 1440, len(names))).tolist()
    history = History("", np.arange(len(rows)), [Reading(dict(zip(names, row, strict=True))) for row in rows])
    started = time.process_time()
    state = forecast_last(history, Settings(limit=LIMIT)).state
    print(f"  simulated, {len(rows):,} readings: {state} in {time.process_time() - started:.1f} s")


if __name__ == "__main__":
    for run in (trends, wind, ims, femto, cmapss, routes, starters, long):
        if run.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(run.__name__, flush=True)
            run()
