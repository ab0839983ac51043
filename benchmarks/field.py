"""Bearing diagnosis under the conditions of a plant, on public recordings and on simulated ones.

Run: python benchmarks/field.py [number of simulated machines]
"""

import sys

import numpy as np
import pandas as pd
from field_cases import CONDITIONS, adi, ims, laboratory, opened
from field_simulated import SIMULATED
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import shaftwise
from shaftwise.machine.forcing import BEARING_FAULTS
from shaftwise.parallel.batch import Batch
from shaftwise.rules.bearings.weight import marks

ELEMENTS = set(BEARING_FAULTS)


def answer(recording):
    [result] = shaftwise.diagnose(recording, curves=False)
    first = next(iter(result.findings + result.suspected), None)
    facts = first.evidence.facts if first else {}
    return {
        "verdict": result.verdict,
        "first": first and first.fault,
        "severity": first and first.severity,
        "confidence": first and first.confidence,
        "faults": {each.fault for each in result.findings},
        "races": {"outer_race", "inner_race"} <= set(result.checked),
        **{name: facts.get(name) for name in ("depth", "whitened_log_odds", "log_odds")},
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


def curve(table):
    """The logistic curve of the confidence. Each rig weighs the same."""
    weights = 1 / table.groupby("rig")["rig"].transform("size")
    return LogisticRegression().fit(table[["size", "survives"]], table["named"], weights / weights.mean())


def left_out(table):
    """The confidence and the depth from which a family is a fault, each set on the other rigs alone."""
    table = table.dropna(subset="depth").reset_index(drop=True)
    table[["size", "survives"]] = [
        marks(*row) for row in table[["depth", "whitened_log_odds", "log_odds"]].to_numpy()
    ]
    for rig, rows in table.groupby("rig"):
        others = table[table["rig"] != rig]
        table.loc[rows.index, "unseen"] = curve(others).predict_proba(rows[["size", "survives"]])[:, 1]
        # The least depth from which 19 names in 20 are right.
        floor = min(
            depth for depth in others["depth"] if others["named"][others["depth"] >= depth].mean() >= 0.95
        )
        over = rows["named"][rows["depth"] >= floor]
        own = table.loc[rows.index, "unseen"]
        area = (
            f"{roc_auc_score(rows['named'], own):.2f}" if rows["named"].nunique() > 1 else "none, one class"
        )
        print(
            f"without {rig}: its {rows['named'].sum()} of {len(rows)} names are right, area under the ROC curve {area};"
            f" depth {floor:.2f}, over which {over.sum()} of its {len(over)} are right"
        )
    for name in ("unseen", "confidence"):
        bins = table.groupby(pd.cut(table[name], [0, 0.5, 0.8, 0.95, 1]), observed=True)["named"]
        right = ", ".join(f"{span}: {each.sum()} of {len(each)}" for span, each in bins)
        print(
            f"{name}: area under the ROC curve {roc_auc_score(table['named'], table[name]):.2f}; right at {right}"
        )
    whole = curve(table)
    print("weights on all rigs:", np.round([*whole.intercept_, *whole.coef_[0]], 2), end="\n\n")


def public():
    rigs = laboratory()
    tables = {name: diagnosed(rigs, change) for name, change in CONDITIONS.items()}
    show(tables)
    runs, life = diagnosed(adi()), diagnosed(ims())
    ball, heavy = runs["label"] == "rolling_element", runs["file"].str.contains("_HBF_")
    turbine = diagnosed(opened("wind-turbine", "no-tachometer.csv").assign(label="inner_race"))
    show(
        {
            "adi, sound and races": runs[~ball],
            "adi, heavy ball": runs[heavy],
            "wind-turbine": turbine,
            "ims": life,
        }
    )
    print("ims bearing 1 at its failure:", life[life["label"] != "healthy"]["severity"].iloc[-1], end="\n\n")
    left_out(
        pd.concat([*(each for name, each in tables.items() if "wrong" not in name), runs, turbine, life])
    )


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
