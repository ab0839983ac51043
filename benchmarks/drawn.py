"""Simulated routes and tables of levels, drawn from a seed. They are made without the product's own simulator.

Run: python benchmarks/drawn.py [number of tables], for how often a sound machine is told to do something.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import signal

import shaftwise
from shaftwise import Machine, Recording
from shaftwise.parallel.batch import Batch
from shaftwise.results.diagnosis import ACTIONS

START = pd.Timestamp("2023-01-10 09:00")
USUAL_RPM, SLOW_RPM = 1480.0, 1150.0
# Those of a 6205.
OUTER_ORDER = 3.585
# In mm/s².
GRAVITY = 9806.65


@dataclass(frozen=True)
class Take:
    """One recording in g. `orders` are the RMS velocities of 1×, 2× and so on, and `impacts` an RMS in g."""

    time: pd.Timestamp
    point: str
    seed: int
    orders: tuple[float, ...] = (0.9, 0.3, 0.1)
    impacts: float = 0.0
    rpm: float = USUAL_RPM
    load: float | None = None
    gain: float = 1.0
    rate: int = 8192
    seconds: float = 1.5

    def samples(self):
        if self.rate < Take.rate:
            # A slower collector filters the same vibration.
            full = replace(self, rate=Take.rate).samples()
            return signal.resample_poly(full, self.rate, Take.rate).astype(np.float32)
        random, times = (
            np.random.default_rng(self.seed),
            np.arange(round(self.rate * self.seconds)) / self.rate,
        )

        def ringing(values, hz, quality):
            return signal.lfilter(*signal.iirpeak(min(hz, 0.45 * self.rate), quality, self.rate), values)

        floor = sum(ringing(random.normal(size=len(times)), hz, 3) for hz in (900, 2900))
        values = 0.04 * floor / floor.std() + random.normal(0, 0.004, len(times))
        for order, mm_s in enumerate(self.orders, 1):
            hz = order * (self.rpm or USUAL_RPM) / 60
            values += (
                mm_s * 2**0.5 * 2 * np.pi * hz / GRAVITY * np.cos(2 * np.pi * (hz * times + random.random()))
            )
        if self.impacts:
            hz = OUTER_ORDER * (self.rpm or USUAL_RPM) / 60
            strikes = np.arange(1, int(self.seconds * hz) - 1)
            places = (strikes + random.normal(0, 0.01, len(strikes))) / hz * self.rate
            rung = ringing(np.bincount(places.astype(int), minlength=len(times)), 2900, 12)
            values += self.impacts * rung / rung.std()
        return (self.gain * values).astype(np.float32)

    def recording(self):
        return Recording.from_array(self.samples(), self.rate, unit="g", rpm=self.rpm, channels=["x"])


@dataclass(frozen=True)
class Route:
    """The `takes` of one machine in time order, and its machine file."""

    takes: tuple[Take, ...]
    described: dict

    def manifest(self):
        machine = Machine.parse(self.described, "")
        return pd.DataFrame(
            {"file": take.recording(), "asset": "pump", "point": take.point, "time": take.time}
            | {"load": take.load, "machine": machine}
            for take in self.takes
        )

    def then(self, *takes):
        return replace(self, takes=(*self.takes, *takes))

    def visit(self, days=30, **changes):
        """The route with one more visit, which is as its first was but for the `changes` at the first point."""
        first = {take.point: take for take in reversed(self.takes)}
        point, later = self.takes[0].point, self.takes[-1].time + pd.Timedelta(days=days)
        takes = (
            replace(take, time=later + pd.Timedelta(minutes=at), seed=take.seed + 7919 * len(self.takes))
            for at, take in enumerate(sorted(first.values(), key=lambda take: take.time))
        )
        return self.then(*(replace(take, **changes) if take.point == point else take for take in takes))


def sound_route(seed, *, duty=True, hourly=False):
    """Some visits to up to three points, with scatter and gaps. With `duty`, its speed and load change too."""
    random = np.random.default_rng(seed)
    points = ["M1H", "M1V", "P3H"][: random.integers(1, 4)]
    sizes = {point: random.uniform(0.5, 1.2) for point in points}
    scatter, changes = random.uniform(0.02, 0.15), random.random(2) < 0.4 if duty else (False, False)
    described = {"bearings": [{"designation": "6205"}]}
    described |= {"iso20816": {"group": 2, "support": "flexible"}} if random.random() < 0.5 else {}
    takes, time = [], START
    for _ in range(random.integers(16, 24) if hourly else random.integers(3, 9)):
        rpm = SLOW_RPM if changes[0] and random.random() < 0.3 else USUAL_RPM * random.uniform(0.995, 1.005)
        load = float(random.choice([50, 90])) if changes[1] else None
        level = (rpm / USUAL_RPM) ** 2 * ((load or 70) / 70) ** 0.4
        for minute, point in enumerate(points):
            orders = sizes[point] * level * np.array([1, 0.33, 0.11]) * random.lognormal(0, scatter, 3)
            own = {"rpm": rpm, "load": load, "gain": random.lognormal(0, scatter / 2)}
            takes.append(
                Take(
                    time + pd.Timedelta(minutes=minute),
                    point,
                    int(random.integers(1 << 30)),
                    tuple(orders),
                    **own,
                )
            )
        time += (
            pd.Timedelta(hours=1) if hourly else pd.Timedelta(days=int(random.choice([7, 30, 30, 30, 90])))
        )
    return Route(tuple(takes), described)


def eventful_route(seed):
    """At the first point a fault comes, grows and may be repaired. Some takes are stopped, dead or missed."""
    random = np.random.default_rng([seed, 1])
    route = sound_route(seed, hourly=seed % 4 == 3)
    own = [take.time for take in route.takes if take.point == route.takes[0].point]
    onset = own[random.integers(len(own))]
    end = own[-1] if random.random() < 0.3 else pd.Timestamp.max
    kind, takes = random.choice(["bearing", "imbalance", "misalignment"]), []
    for take in route.takes:
        grown = sum(onset <= time <= take.time for time in own)
        if take.point == route.takes[0].point and onset <= take.time < end:
            size, (first, second, third) = min(2 + grown, 9), take.orders
            faulty = {
                "bearing": {"impacts": 0.03 * size},
                "imbalance": {"orders": (size * first, second, third)},
                "misalignment": {"orders": (first, size * first, 2 * third)},
            }
            take = replace(take, **faulty[kind])
        mishap = random.choice(["none", "stopped", "dead", "missed"], p=[0.88, 0.04, 0.04, 0.04])
        take = replace(take, **{"stopped": {"rpm": 0.0, "gain": 0.01}, "dead": {"gain": 0.0}}.get(mishap, {}))
        takes += [] if mishap == "missed" and takes else [replace(take, load=None)]
    return replace(route, takes=tuple(takes))


def sound_table(seed, name="velocity_rms (mm/s)", *, duty=True):
    """Levels with scatter that may wander, and gaps. With `duty` there may be speeds, loads and stops."""
    random = np.random.default_rng([seed, 2])
    step, count = [("1h", 400), ("1D", 200), ("7D", 50), ("30D", 18)][seed % 4]
    count = int(random.integers(count // 3, count))
    times = pd.date_range(START - pd.Timedelta(days=600), periods=count, freq=step)
    memory = random.choice([0, 0.6])
    wander = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=count))
    levels, table = random.uniform(0.6, 1.4) * np.exp(random.uniform(0.02, 0.15) * wander), {"time": times}
    speeds, loads, stops = random.random(3) < 0.3 if duty else (False, False, False)
    if speeds:
        table["rpm"] = np.repeat(random.choice([1000.0, 1250.0, 1480.0], count), 5)[:count]
        levels *= (table["rpm"] / USUAL_RPM) ** random.uniform(1, 2)
    if loads:
        table["load"] = random.uniform(40, 100, count).round()
        levels *= (table["load"] / 70) ** random.uniform(0, 0.6)
    if stops and step == "1h":
        levels = np.where((times.hour >= 22) | (times.hour < 6), 0.04 * np.exp(0.1 * wander), levels)
    kept = (random.random(count) > 0.05) | (np.arange(count) == count - 1)
    return pd.DataFrame(table | {name: levels})[kept].reset_index(drop=True)


def worst_action(results):
    return max(ACTIONS.index(result.action) for result in results)


def false_alarms(tables, routes):
    """Of that many sound tables and routes, the shares that ever reach `watch`, and `plan`."""
    names = ("velocity_rms (mm/s)", "rms", "rms")
    of_tables = Batch().map(
        lambda seed: worst_action(shaftwise.forecast(sound_table(seed, names[seed % 3]), every=True)),
        tables,
        "",
    )
    of_routes = (
        worst_action(shaftwise.diagnose(sound_route(seed).manifest(), curves=False)) for seed in routes
    )
    worst = {"tables": np.array(list(of_tables)), "routes": np.array(list(of_routes))}
    return {
        kind: {action: float(np.mean(own >= ACTIONS.index(action))) for action in ("watch", "plan")}
        for kind, own in worst.items()
    }


if __name__ == "__main__":
    # The thresholds were set on other seeds.
    count, first = int(sys.argv[1]) if sys.argv[1:] else 1000, 1_000_000
    print(false_alarms(range(first, first + count), range(first, first + count // 3)))
