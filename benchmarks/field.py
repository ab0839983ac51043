"""Bearing diagnosis under the conditions of a plant, on public recordings and on simulated ones.

Run: python benchmarks/field.py [number of simulated machines]
"""

import sys

import pandas as pd
from field_cases import CONDITIONS, FORMS, adi, ims, laboratory, opened
from field_simulated import SIMULATED

import shaftwise
from shaftwise.machine.forcing import BEARING_FAULTS
from shaftwise.parallel.batch import Batch

ELEMENTS = set(BEARING_FAULTS)


def answer(recording):
    [result] = shaftwise.diagnose(recording, curves=False)
    first = next(iter(result.findings + result.suspected), None)
    facts = first.evidence.facts if first else {}
    return {
        "verdict": result.verdict,
        "action": result.action,
        "first": first and first.fault,
        "severity": first and first.severity,
        "confidence": first and first.confidence,
        "faults": {each.fault for each in result.findings},
        "races": {"outer_race", "inner_race"} <= set(result.checked),
        "marks": facts.get("marks"),
    }


def diagnosed(table, change=CONDITIONS["As given"]):
    answers = Batch().map(lambda recording: answer(change(recording)), table["recording"], "")
    table = table[["rig", "label", "file"]].reset_index(drop=True).join(pd.DataFrame(answers))
    pairs = zip(table["faults"], table["label"], strict=True)
    return table.assign(
        named=table["first"] == table["label"],
        wrong=[bool(faults & ELEMENTS - {label}) for faults, label in pairs],
        quiet=table["verdict"] == "no_fault_found",
    )


def counts(table):
    faulty, healthy = table[table["label"] != "healthy"], table[table["label"] == "healthy"]
    return {
        "faulty": len(faulty),
        "named": faulty["named"].sum(),
        "as fault": (faulty["named"] & (faulty["verdict"] == "fault")).sum(),
        "cleared": (faulty["quiet"] & faulty["races"]).sum(),
        "no_fault_found": faulty["quiet"].sum(),
        "wrong fault": faulty["wrong"].sum(),
        "healthy": len(healthy),
        "healthy: fault": (healthy["verdict"] == "fault").sum(),
        "healthy: no_fault_found": healthy["quiet"].sum(),
    }


def show(tables):
    print(
        pd.DataFrame({name: counts(table) for name, table in tables.items()}).T.to_string(),
        end="\n\n",
        flush=True,
    )


def other_rigs():
    """The answers for the recordings that are scored only as they are given."""
    runs = diagnosed(adi())
    return {
        "adi, sound and races": runs[runs["label"] != "rolling_element"],
        "adi, heavy ball": runs[runs["file"].str.contains("_HBF_")],
        "wind-turbine": diagnosed(opened("wind-turbine", "no-tachometer.csv").assign(label="inner_race")),
        "ims": diagnosed(ims()),
    }


def flips(table, given):
    """For each change of form, the share of the recordings whose action is not the `given` one."""
    return {
        name: (diagnosed(table, form)["action"] != given["action"]).mean() for name, form in FORMS.items()
    }


def public():
    rigs = laboratory()
    tables = {name: diagnosed(rigs, change) for name, change in CONDITIONS.items()}
    show(tables)
    show(others := other_rigs())
    print("ims bearing 1 at its failure:", others["ims"].query("label != 'healthy'")["severity"].iloc[-1])
    plain = tables["As given"]["named"] & (tables["As given"]["verdict"] == "fault")
    for name in (name for name in tables if "bearing" in name or "Hz" in name):
        print(
            f"{name}: {(tables[name]['action'][plain] == 'none').sum()} of {plain.sum()} plain faults need nothing"
        )
    every = pd.concat([rigs, adi(), ims()], ignore_index=True)
    for name, share in flips(every, diagnosed(every)).items():
        print(f"{name}: {share:.1%} of {len(every)} actions flip")


def simulated(count):
    tables = {}
    for name, make in SIMULATED.items():
        labels, recordings = zip(*Batch().map(make, range(count), ""), strict=True)
        tables[f"simulated: {name}"] = diagnosed(
            pd.DataFrame({"rig": name, "label": labels, "file": "", "recording": recordings})
        )
    show(tables)


if __name__ == "__main__":
    public()
    simulated(int(sys.argv[1]) if sys.argv[1:] else 120)
