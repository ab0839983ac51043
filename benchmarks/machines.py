"""The right name or none, against a baseline: on public rigs, and on simulated pumps, fans and gearboxes.

Run: python benchmarks/machines.py [number of simulated healthy machines]
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from field_cases import collected, ims, opened
from public_data import manifest

import shaftwise
from shaftwise import Machine
from shaftwise.machine.forcing import BEARING_FAULTS
from shaftwise.parallel.batch import Batch
from shaftwise.simulate import vibration

# The rules were developed on the machines with lower numbers.
FIRST = 1_000_000
KINDS = ("pump", "fan", "gearbox")
# Each fault, and the kind of machine that gets it.
FAULTS = dict.fromkeys(
    ("imbalance", "misalignment", "looseness", "rub", "electrical", "lubrication", "belt"), "fan"
)
FAULTS |= dict.fromkeys(("vane_pass", "cavitation"), "pump")


def answer(result):
    """The faults, or else the first that is suspected, or else the verdict."""
    signs = [f"suspected {each.fault}" for each in result.suspected[:1]]
    return " + ".join(sorted({each.fault for each in result.findings}) or signs) or result.verdict


def show(what, answers):
    print(
        f"{what:44}" + ", ".join(f"{count} {name}" for name, count in Counter(answers).most_common()),
        flush=True,
    )


def adi():
    """Like the next two, it gives a title and the answers for each rig and label."""
    table = manifest("adi", "with-baseline.csv").query("sound_bearing == 'yes'")
    table["answer"] = list(map(answer, shaftwise.diagnose(table, curves=False)))
    for label, rows in table.groupby("label"):
        yield f"adi, {label}", rows["answer"]


def with_the_first_healthy():
    for name in ("gear-teeth", "rotor", "gearbox-loads"):
        table = manifest(name)
        first = table.index[table["label"] == "healthy"][0]
        # The rotor's displacement shows no rolling bearing.
        options = {"baseline": table["file"][first], "skip": "bearings" if name == "rotor" else None}
        results = shaftwise.diagnose(table.drop(index=first), curves=False, **options)
        table = table.drop(index=first).assign(answer=list(map(answer, results)))
        for label, rows in table.groupby("label"):
            yield f"{name}, {label}", rows["answer"]


def with_one_sensor():
    """Each channel alone, at 4 kHz for at most 3 s, with a nameplate's speed, one baseline and no machine file."""
    runs = opened("adi", "with-baseline.csv")
    runs["before"] = runs["baseline"].map(dict(zip(runs["file"], runs["recording"], strict=True)))
    runs = runs.assign(label=runs["label"].replace(dict.fromkeys(BEARING_FAULTS, "bearing")))
    motor = opened("induction-motor").query("label == 'healthy'")
    motor = motor.assign(before=motor["recording"].shift(1)).dropna(subset="before")
    # A sound bearing against itself under another load, at the same speed.
    sound = opened("paderborn").query("label == 'healthy' and rpm > 1000")
    sound = sound.assign(
        before=sound.groupby("specimen")["recording"].transform(lambda each: np.roll(each, 1))
    )
    life = ims()
    life = life.assign(before=life.groupby("specimen")["recording"].transform("first"))
    life = life.assign(label=life["label"].replace("outer_race", "bearing"))

    def channels(recording):
        rpm, shaken = (
            recording.rpm or np.mean(recording.machine.rpm_range),
            collected(4000, 12_000)(recording).channels,
        )
        own = (each for each in shaken if each.quantity == "acceleration")
        return [replace(recording, channels=(each,), machine=Machine(), rpm=0.985 * rpm) for each in own]

    def answers(pair):
        both = zip(*map(channels, pair), strict=True)
        return [answer(shaftwise.diagnose(now, baseline=before, curves=False)[0]) for now, before in both]

    for (rig, label), rows in pd.concat([runs, motor, sound, life]).groupby(["rig", "label"]):
        pairs = [
            pair for pair in zip(rows["recording"], rows["before"], strict=True) if pair[0] is not pair[1]
        ]
        yield f"one sensor: {rig}, {label}", chain.from_iterable(Batch().map(answers, pairs, ""))


def machine_of(kind, random):
    """A machine on the mains or on a drive, and its usual speed."""
    poles, mains_hz = int(random.choice([2, 4, 6])), float(random.choice([50, 60]))
    supply_hz = mains_hz if random.random() < 0.6 else round(mains_hz * random.uniform(0.6, 1), 1)
    machine = {"bearings": [{"designation": random.choice(["6205", "6208", "6309"]).item()}]}
    machine["motor"] = {"supply_hz": supply_hz, "poles": poles}
    if kind == "gearbox":
        machine["stages"] = [{"teeth": [int(random.integers(17, 40)), int(random.integers(41, 90))]}]
    else:
        machine |= {
            "driven": kind,
            "impellers": [{"shaft": 1 + (kind == "fan"), "blades": int(random.integers(5, 12))}],
        }
    if kind == "fan":
        pulleys = [125, int(random.integers(140, 320))]
        machine["stages"] = [
            {"pulleys_mm": pulleys, "belt_length_mm": round(sum(pulleys) * random.uniform(3, 6))}
        ]
    return Machine.parse(machine, ""), 120 * supply_hz / poles


def diagnosed(number, fault="healthy", kind=None, described=None):
    """Against a baseline at another load and speed. The speed is a nameplate's, and every second machine is unknown."""
    random = np.random.default_rng(number)
    machine, synchronous = machine_of(kind or KINDS[number % 3], random)
    settings = {"machine": machine, "specimen": number, "seconds": random.uniform(2, 4)}
    settings |= {
        "sample_rate": random.choice([4000, 12800, 25600]),
        "inverter": machine.motor.supply_hz not in (50, 60),
    }
    described = number % 2 if described is None else described
    runs = []
    for seed, condition in enumerate((fault, "healthy")):
        load, pace = random.uniform(0.2, 1), random.uniform(0.96, 1.04) if settings["inverter"] else 1
        fed = machine.model_copy(
            update={"motor": machine.motor.model_copy(update={"supply_hz": machine.motor.supply_hz * pace})}
        )
        rpm, severity = synchronous * pace * (1 - 0.03 * load), random.uniform(0.4, 1)
        run = vibration(
            condition,
            severity=severity,
            rpm=rpm,
            load=load,
            seed=seed,
            knocks=number % 3,
            **settings | {"machine": fed},
        )
        runs.append(replace(run, rpm=synchronous * 0.97, machine=fed if described else Machine()))
    return shaftwise.diagnose(runs[0], baseline=runs[1], curves=False)[0]


def simulated(count):
    show(
        "simulated healthy machines",
        Batch().map(lambda number: answer(diagnosed(number)), range(FIRST, FIRST + count), ""),
    )
    for place, (fault, kind) in enumerate(FAULTS.items(), 1):
        numbers = range(FIRST + 10_000 * place, FIRST + 10_000 * place + count // 25)
        for described, how in ((True, "described"), (False, "unknown")):
            results = Batch().map(
                lambda number, case=(fault, kind, described): diagnosed(number, *case), numbers, ""
            )
            show(f"simulated {fault}, {kind} {how}", map(answer, results))


if __name__ == "__main__":
    for title, answers in chain(adi(), with_the_first_healthy(), with_one_sensor()):
        show(title, answers)
    simulated(int(sys.argv[1]) if sys.argv[1:] else 1000)
