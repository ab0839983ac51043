"""Fits the weights of the confidence, and scores it with each rig left out of the fit.

Run: python benchmarks/confidence.py [write]. With `write`, the weights of all rigs go into the package.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from field import diagnosed, other_rigs
from field_cases import CONDITIONS, laboratory
from public_data import manifest
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.metrics import roc_auc_score

import shaftwise
from shaftwise.diagnosis import confidence

MARKS = list(confidence.Marks._fields)
# Size and a second test speak for a name, and a rival against it.
BOUNDS = [(None, None), (0, None), (0, None), (None, 0), (0, None)]
# The standard deviation of each weight's normal prior. What size and whitening say differs from rig to rig.
PRIORS = np.array([3.0, 0.3, 0.3, 1.0, 3.0])
RIG_ROWS = 20
BINS = [0, 0.5, 0.8, 0.95, 1]


def with_baselines():
    """The first name for each recording of the rigs that have a baseline, most of them not of a bearing."""
    for rig in ("adi", "gear-teeth", "rotor", "gearbox-loads"):
        table = manifest(rig, "with-baseline.csv" if rig == "adi" else "manifest.csv")
        first = table["file"][table["label"] == "healthy"].iloc[0]
        results = shaftwise.diagnose(table, curves=False, **({} if rig == "adi" else {"baseline": first}))
        yield from first_names(rig, table, results)


def first_names(rig, table, results):
    labels = table["label"].replace(
        {"chipped_tooth": "gear_tooth", "broken_tooth": "gear_tooth", "worn_teeth": "gear_wear"}
    )
    labels = labels.str.replace(r"short_phase_.", "current_unbalance", regex=True)
    details = table["detail"].fillna("") if "detail" in table else labels
    for label, detail, result in zip(labels, details, results, strict=True):
        for finding in (*result.findings, *result.suspected)[:1]:
            right = finding.fault == label or finding.fault in detail
            yield {
                "rig": rig,
                "named": right,
                "marks": finding.evidence.facts.get("marks"),
                "first": finding.fault,
            }


def names():
    """Every name that is given first, but for the general `bearing`, which no label confirms or refutes."""
    rigs = laboratory()
    tables = [diagnosed(rigs, change) for name, change in CONDITIONS.items() if "wrong" not in name]
    others = list(with_baselines())
    for rig in ("induction-motor", "stator-shorts", "broken-bars"):
        table = manifest(rig)
        others += first_names(rig, table, shaftwise.diagnose(table, curves=False))
    table = pd.concat([*tables, *other_rigs().values(), pd.DataFrame(others)], ignore_index=True)
    table = table[table["marks"].notna() & ~table["first"].isin(["bearing", "high_vibration"])].reset_index(
        drop=True
    )
    table[MARKS] = table["marks"].tolist()
    return table.astype({"named": bool})


def design(table):
    return np.column_stack([np.ones(len(table)), table[MARKS]])


def fit(table):
    """A rig's rows are not independent, so no rig weighs more than so many."""
    weights = np.minimum(RIG_ROWS / table.groupby("rig")["rig"].transform("size").to_numpy(), 1)
    signs = 2 * table["named"].to_numpy() - 1

    def loss(coefficients):
        misfit = -weights @ log_expit(signs * (design(table) @ coefficients))
        return misfit + np.sum((coefficients / PRIORS) ** 2) / 2

    return minimize(loss, np.zeros(len(BOUNDS)), bounds=BOUNDS).x


if __name__ == "__main__":
    table = names()
    for rig, rows in table.groupby("rig"):
        table.loc[rows.index, "unseen"] = expit(design(rows) @ fit(table[table["rig"] != rig]))
        own = table.loc[rows.index]
        print(
            f"{rig}: {own['named'].sum()} of {len(own)} right, at a mean confidence of {own['unseen'].mean():.2f}"
        )
    bins = table.groupby(pd.cut(table["unseen"], BINS), observed=True)["named"]
    print("right at", ", ".join(f"{span}: {right.sum()} of {len(right)}" for span, right in bins))
    for established, rows in table.groupby("established"):
        kind = "faults" if established else "suspected"
        print(f"{kind}: {rows['named'].sum()} of {len(rows)} right, at a mean of {rows['unseen'].mean():.2f}")
    print(f"area under the ROC curve {roc_auc_score(table['named'], table['unseen']):.2f}")
    print(weights := dict(zip(["constant", *MARKS], fit(table).round(2).tolist(), strict=True)))
    if "write" in sys.argv[1:]:
        Path(confidence.__file__).with_suffix(".json").write_text(json.dumps(weights) + "\n")
