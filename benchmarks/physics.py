"""Training-free diagnosis on public and simulated recordings, beside predictive-maintenance-mcp.

Run: python benchmarks/physics.py [number of simulated healthy machines]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from field_simulated import random_machine
from predictive_maintenance_mcp.diagnostics.bearing_analyzer import check_frequency_set
from public_data import manifest

import shaftwise
from shaftwise.io import Stated, collect
from shaftwise.machine.kinematics import bearing_orders
from shaftwise.parallel.batch import Batch
from shaftwise.simulate import vibration

ELEMENTS = {"BPFO": "outer_race", "BPFI": "inner_race", "BSF": "rolling_element", "FTF": "cage"}


def diagnosed(name):
    table = manifest(name)
    results = shaftwise.diagnose(table, curves=False)
    faults = [[finding.fault for finding in result.findings] for result in results]
    return table.assign(
        set=name,
        verdict=[result.verdict for result in results],
        faults=faults,
        first=[next((each.fault for each in result.findings + result.suspected), None) for result in results],
        skipped=[{check.check for check in result.not_checked} for result in results],
    )


def rival_element(recording):
    [channel], orders = recording.channels, bearing_orders(recording.machine.bearings[0])
    lines = {
        name: orders[key] * recording.rpm / 60
        for name, key in zip(ELEMENTS, ("outer", "inner", "spin", "cage"), strict=True)
    }
    return ELEMENTS.get(
        check_frequency_set(channel.read(), channel.rate, lines, recording.rpm)["most_likely_fault"]
    )


def show(what, hits, rival=None):
    counts = [f"{int(np.sum(each))} of {len(each)}" for each in (hits, rival) if each is not None]
    print(f"{what:66}" + "".join(f"{count:>14}" for count in counts), flush=True)


def has(table, fault):
    return table["faults"].map(lambda faults: fault in faults)


def bearings():
    sets = ("cwru", "mfpt", "paderborn")
    table = pd.concat([diagnosed(name) for name in sets], ignore_index=True)
    table["rival"] = [
        rival_element(entry.open()) for name in sets for entry in collect(manifest(name), Stated())
    ]
    healthy, faulty = table[table["label"] == "healthy"], table[table["label"] != "healthy"]
    for what, rows in {
        "cwru, published grade Y": faulty[faulty["published_grade"].str.startswith("Y", na=False)],
        "mfpt": faulty[faulty["set"] == "mfpt"],
        "paderborn, faulty": faulty[faulty["set"] == "paderborn"],
    }.items():
        show(f"{what}: right element first", rows["first"] == rows["label"], rows["rival"] == rows["label"])
        show("  and as a fault", (rows["first"] == rows["label"]) & (rows["verdict"] == "fault"))
    wrong = [
        bool(set(faults) - {label}) for faults, label in zip(faulty["faults"], faulty["label"], strict=True)
    ]
    show(
        "all faulty bearings: any wrong element",
        wrong,
        faulty["rival"].notna() & (faulty["rival"] != faulty["label"]),
    )
    show("healthy bearings: fault", healthy["verdict"] == "fault", healthy["rival"].notna())
    show("healthy bearings: no_fault_found", healthy["verdict"] == "no_fault_found", healthy["rival"].isna())


def currents():
    table = diagnosed("induction-motor")
    for fault in ("broken_rotor_bar", "current_unbalance"):
        named = table["label"] == fault
        show(f"induction-motor: {fault} in its class", has(table[named], fault))
        show(f"induction-motor: {fault} in the others", has(table[~named], fault))
    table = diagnosed("stator-shorts")
    for severity, rows in table.groupby(table["severity"].fillna(0)):
        show(f"stator-shorts: current_unbalance at {severity:.0f} %", has(rows, "current_unbalance"))
    table = diagnosed("broken-bars")
    show("broken-bars: found", has(table[table["label"] != "healthy"], "broken_rotor_bar"))
    show("broken-bars: fault on healthy", table[table["label"] == "healthy"]["verdict"] == "fault")
    show(
        "broken-bars: not_checked at 1490 rpm",
        table[table["rpm"] == 1490]["skipped"].map({"broken_rotor_bar"}.issubset),
    )


def simulated(count):
    def healthy(number):
        built, told, settings = random_machine(number)
        return shaftwise.diagnose(replace(vibration(machine=built, **settings), machine=told), curves=False)[
            0
        ].verdict

    def found(number, run_up):
        built, told, settings = random_machine(10_000 + number)
        fault = list(ELEMENTS.values())[number % 3]
        recording = vibration(
            fault,
            severity=0.4 + number % 7 / 10,
            machine=built,
            speed_rise=0.2 * run_up,
            tachometer=run_up,
            **settings,
        )
        stated = None if run_up else recording.rpm * (1.02 if number % 4 < 2 else 0.98)
        [result] = shaftwise.diagnose(replace(recording, machine=told, rpm=stated), curves=False)
        return fault in [finding.fault for finding in result.findings[:1]]

    verdicts = np.array(list(Batch().map(healthy, range(count), "")))
    show("simulated healthy machines: fault", verdicts == "fault")
    show("simulated healthy machines: no_fault_found", verdicts == "no_fault_found")
    for what, run_up in (
        ("stated speed off by 2 %", False),
        ("speed rising by 20 %, with a tachometer", True),
    ):
        show(
            f"simulated faults, {what}: found",
            list(Batch().map(lambda number, run_up=run_up: found(number, run_up), range(count // 8), "")),
        )


if __name__ == "__main__":
    print(f"{'':66}{'Shaftwise':>14}{'rival':>14}")
    bearings()
    currents()
    simulated(int(sys.argv[1]) if sys.argv[1:] else 1000)
