"""The default recipe on parts and rigs that it has not seen, beside the published methods and MiniRocket.

Run: python benchmarks/auto.py [scores] [rigs] [rivals] [confidence] [novelty]
"""

import sys

import numpy as np
import pandas as pd
from public_data import folder, manifest

import shaftwise
from shaftwise.learning.calibration import reliability
from shaftwise.recipes import Recipe

BEARING_SETS = {"cwru": manifest("cwru", "faults-12k.csv"), "paderborn": manifest("paderborn")}
PUBLISHED = ("starter-gear", "helical-gearbox", "current-wavelet", "bldc-statistics", "gabot")
SEEDS = 3


def _adi():
    table = manifest("adi").drop(columns="severity")
    return table[~table["label"].isin(["misalignment", "bent_shaft"])]


def _ims():
    """All four bearings before 60 h, and bearing 1 from 100 h until the machine stops."""
    table = manifest("ims")
    hours = (pd.to_datetime(table["time"]) - pd.to_datetime(table["time"]).min()).dt.total_seconds() / 3600
    kept = (hours < 60) | ((table["specimen"] == "bearing1") & hours.between(100, 163))
    table = table.assign(label=np.where(hours < 60, "healthy", "outer_race"))
    return table[kept].drop(columns=["time", "failed_at"]).iloc[::3]


def rigs():
    """Bearings of a rig that the model has not seen. Then faults that it has not seen."""
    adi = _adi()
    every = {name: table.drop(columns="severity") for name, table in BEARING_SETS.items()} | {
        "mfpt": manifest("mfpt"),
        "wind-turbine": manifest("wind-turbine").drop(columns="time"),
        "ims": _ims(),
        "adi": adi[adi["label"] != "imbalance"],
    }

    def tried(model, table):
        answers = [result.model for result in shaftwise.diagnose(table, model=model, curves=False)]
        right = table["label"] == [answer.prediction for answer in answers]
        unfamiliar = sum(answer.unfamiliar for answer in answers)
        return f"{right.groupby(table['label']).mean().mean():.2f}, {unfamiliar} of {len(table)} unfamiliar"

    model = shaftwise.train([every[name] for name in BEARING_SETS], repeats=1).model
    for name in [each for each in every if each not in BEARING_SETS]:
        print(f"{name}, trained on cwru and paderborn: {tried(model, every[name])}", flush=True)
    print(f"adi's imbalances: {tried(model, adi[adi['label'] == 'imbalance'])}")
    for name, table in every.items():
        others = shaftwise.train([each for key, each in every.items() if key != name], repeats=1).model
        print(f"{name}, trained on the five others: {tried(others, table)}", flush=True)


def scores():
    for name, table in BEARING_SETS.items():
        found = shaftwise.train(table.drop(columns="severity"), repeats=5).validation
        print(f"{name}, by bearing, {found.repeats} splits: {found.balanced_accuracy:.3f}", flush=True)
    adi = _adi()
    for weight, part in adi.groupby("weight"):
        found = shaftwise.train(part, test=adi[adi["weight"] != weight], repeats=1).test
        cleared = sum(row["healthy"] for label, row in found.confusion.items() if label != "healthy")
        print(f"adi, trained at {weight}: {found.balanced_accuracy:.3f}, {cleared:.0f} faulty called healthy")
    dudu = [shaftwise.train(folder() / "tables/dudu-bldc.csv", seed=seed) for seed in range(SEEDS)]
    print(f"dudu-bldc, by recording: {np.mean([found.validation.balanced_accuracy for found in dudu]):.3f}")
    print(
        f"dudu-bldc, shuffled: {np.mean([found.shuffled.balanced_accuracy for found in dudu]):.3f}",
        flush=True,
    )
    mafaulda = pd.read_csv(folder() / "tables/mafaulda.csv").drop(columns="severity")
    plain = [shaftwise.train(mafaulda, seed=seed).shuffled.accuracy for seed in range(SEEDS)]
    print(f"mafaulda, shuffled, plain accuracy: {np.mean(plain):.3f}", flush=True)


def rivals():
    """One split, the same for all: it is the first of those above."""
    from aeon.transformations.collection.convolution_based import MiniRocket
    from sklearn.linear_model import RidgeClassifierCV

    rocket = MiniRocket(n_kernels=2520, random_state=0)

    def minirocket(windows, context):
        scaled = (windows - windows.mean(axis=1, keepdims=True)) / windows.std(axis=1, keepdims=True)
        return rocket.transform(scaled[:, None, :].astype(np.float32))

    for name, table in BEARING_SETS.items():
        table = table.drop(columns="severity")
        for result in shaftwise.compare(table, repeats=1, recipes=["auto"]).results:
            print(f"{name}, auto: {result.validation.balanced_accuracy:.3f}", flush=True)
        for recipe in PUBLISHED:
            found = shaftwise.train(table, recipe=recipe, repeats=1)
            print(
                f"{name}, {recipe}: {found.validation.balanced_accuracy:.3f}, shuffled"
                f" {found.shuffled.balanced_accuracy:.3f}",
                flush=True,
            )
        # MiniRocket's biases are quantiles of its input, so they are taken from noise and not from scored data.
        rocket.fit(np.random.default_rng(0).standard_normal((20, 1, 4096)).astype(np.float32))
        recipe = Recipe(name="minirocket", window={"samples": 4096})
        found = shaftwise.train(
            table,
            recipe=recipe,
            features=[minirocket],
            estimator=RidgeClassifierCV(np.logspace(-3, 3, 7)),
            repeats=1,
        )
        print(
            f"{name}, MiniRocket: {found.validation.balanced_accuracy:.3f}, shuffled"
            f" {found.shuffled.balanced_accuracy:.3f}",
            flush=True,
        )


def _folds(table, column, count, seed=0):
    """Groups dealt in turn within each label."""
    groups = (
        table.drop_duplicates(column).sample(frac=1, random_state=seed).sort_values("label", kind="stable")
    )
    return table[column].map(dict(zip(groups[column], np.arange(len(groups)) % count, strict=True)))


def confidence():
    """Whole models, with their calibration and the physical checks, on bearings that they never saw."""
    rows = []
    for table in BEARING_SETS.values():
        table = table.drop(columns="severity")
        folds = _folds(table, "specimen", 5)
        for fold in range(5):
            model = shaftwise.train(table[folds != fold], repeats=1).model
            tested = table[folds == fold]
            for label, result in zip(
                tested["label"], shaftwise.diagnose(tested, model=model, curves=False), strict=True
            ):
                answer, labels = result.model, model.labels
                rows.append(
                    (
                        result.verdict,
                        [answer.probabilities[each] for each in labels],
                        [each in answer.candidates for each in labels],
                        labels.index(label),
                    )
                )
    verdicts, probabilities, candidates, truth = map(np.array, zip(*rows, strict=True))
    decided = np.isin(verdicts, ["fault", "no_fault_found"])
    print(
        f"decided: {decided.mean():.2f}; right among them:"
        f" {(probabilities.argmax(axis=1) == truth)[decided].mean():.3f}"
    )
    print(reliability(probabilities, candidates, truth), flush=True)


def novelty():
    """Each class of induction-motor left out in turn, with a quarter of the known classes' recordings."""
    table = manifest("induction-motor").drop(columns="severity")
    folds, shares = _folds(table, "file", 4), []
    for number, label in enumerate(table["label"].unique()):
        tested = (table["label"] == label) | (folds == number % 4)
        model = shaftwise.train(table[~tested], repeats=1, folds=3).model
        results = shaftwise.diagnose(table[tested], model=model, curves=False)
        doubted = np.array(
            [result.model.unfamiliar or result.verdict == "inconclusive" for result in results]
        )
        new = (table["label"][tested] == label).to_numpy()
        shares.append((doubted[new].mean(), doubted[~new].mean()))
        print(f"  without {label}: {shares[-1][0]:.2f} of it, {shares[-1][1]:.2f} of the known", flush=True)
    print(
        "unfamiliar or inconclusive: {:.2f} of the new class, {:.2f} of the known".format(
            *np.mean(shares, axis=0)
        )
    )


if __name__ == "__main__":
    for part in (scores, rigs, rivals, confidence, novelty):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
