"""The published methods on public and simulated data: the papers' shuffled score beside the held-out one.

Run: python benchmarks/published.py [part of a run's name]...
"""

import sys
import tempfile
import time
from pathlib import Path

from public_data import folder

import shaftwise
from shaftwise.parallel.batch import Batch
from shaftwise.workflows.simulate import write_simulated_histories, write_simulated_set

# Recipe, data, whether to run all the recipe's estimators, and options.
RUNS = (
    ("bldc-statistics", "tables/dudu-bldc.csv", True, {}),
    ("helical-gearbox", "gearbox-loads", True, {"hold_out": "load_percent"}),
    ("gabot", "tables/mafaulda.csv", False, {}),
    ("gabot", "tables/mafaulda.csv", False, {"target": "severity"}),
    ("gabot", "induction-motor", False, {"repeats": 1}),
    ("gabot-paper", "induction-motor", False, {"repeats": 1, "folds": 2}),
    ("current-wavelet", "paderborn", False, {"repeats": 1}),
    ("current-wavelet", "induction-motor", False, {"repeats": 1}),
    ("starter-gear", "stator-shorts", False, {}),
    ("starter-gear-paper", "stator-shorts", False, {}),
    ("bldc-windows", "stator-shorts", True, {"repeats": 1}),
    ("starter-gear", "simulated starter", True, {"repeats": 1}),
    ("starter-gear-paper", "simulated starter", False, {"repeats": 1}),
    ("starter-gear", "simulated starter", False, {"repeats": 1, "target": "severity"}),
    ("starter-gear-paper", "simulated starter", False, {"repeats": 1, "target": "severity"}),
    ("starter-gear", "simulated starter lives", False, {"target": "life"}),
    ("starter-gear-paper", "simulated starter lives", False, {"target": "life"}),
    ("bldc-statistics", "simulated brushless", False, {"repeats": 1}),
    ("bldc-windows", "simulated brushless", True, {"repeats": 1}),
    ("bldc-windows-paper", "simulated brushless", False, {"repeats": 1}),
)
# The settings were chosen on other simulated specimens than those of this seed.
SEED = 100


def located(data, scratch):
    if not data.startswith("simulated"):
        return folder() / data
    options = {"signal": data.split()[1], "seed": SEED, "batch": Batch()}
    if data.endswith("lives"):
        return write_simulated_histories(Path(scratch), specimens=16, recordings=25, seconds=5, **options)
    return write_simulated_set(Path(scratch), recordings=1, **options)


def run(recipe, data, all_estimators, options):
    if all_estimators:
        comparison = shaftwise.compare(data, recipes=[recipe], **options)
        for skipped in comparison.skipped:
            print(f"  {skipped}")
        return comparison.results
    return [shaftwise.train(data, recipe=recipe, **options)]


def scores(result):
    held = result.validation
    if hasattr(held, "log_error"):
        return f"log error {held.log_error:.3f}, by the age alone {held.baselines['by_age'].log_error:.3f}"
    error = f", off by {held.mae:.2f}, a constant by {held.constant_mae:.2f}" if hasattr(held, "mae") else ""
    return f"shuffled {result.shuffled.accuracy:.3f}   by {held.held_out} {held.balanced_accuracy:.3f}{error}"


if __name__ == "__main__":
    for recipe, data, all_estimators, options in RUNS:
        name = f"{recipe} on {data} {options or ''}"
        if not all(word in name for word in sys.argv[1:]):
            continue
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            results = run(recipe, located(data, scratch), all_estimators, options)
        print(f"{name}: {time.perf_counter() - started:.0f} s")
        for result in results:
            print(f"  {result.estimator:20} {scores(result)}", flush=True)
