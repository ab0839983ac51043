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
from shaftwise.workflows.simulate import write_simulated_set

# Recipe, data, whether to run all the recipe's estimators, and options.
RUNS = (
    ("bldc-statistics", "tables/dudu-bldc.csv", True, {}),
    ("helical-gearbox", "gearbox-loads", True, {"hold_out": "load_percent"}),
    ("gabot", "tables/mafaulda.csv", False, {}),
    ("gabot", "tables/mafaulda.csv", False, {"target": "severity"}),
    ("gabot", "induction-motor", False, {"repeats": 1}),
    ("current-wavelet", "paderborn", False, {"repeats": 1}),
    ("current-wavelet", "induction-motor", False, {"repeats": 1}),
    ("starter-gear", "stator-shorts", True, {"repeats": 1}),
    ("bldc-windows", "stator-shorts", True, {"repeats": 1}),
    ("starter-gear", "simulated starter", True, {"repeats": 1}),
    ("starter-gear", "simulated starter", True, {"repeats": 1, "target": "severity", "folds": 2}),
    ("bldc-statistics", "simulated brushless", False, {"repeats": 1}),
    ("bldc-windows", "simulated brushless", True, {"repeats": 1, "folds": 2}),
)


def located(data, scratch):
    if not data.startswith("simulated"):
        return folder() / data
    signal = data.split()[1]
    return write_simulated_set(Path(scratch) / signal, signal=signal, recordings=1, batch=Batch())


def run(recipe, data, all_estimators, options):
    if all_estimators:
        comparison = shaftwise.compare(data, recipes=[recipe], **options)
        for skipped in comparison.skipped:
            print(f"  {skipped}")
        return comparison.results
    return [shaftwise.train(data, recipe=recipe, **options)]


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
            held, shuffled = result.validation, result.shuffled
            print(
                f"  {result.estimator:20} shuffled {shuffled.accuracy:.3f}   by {held.held_out}"
                f" {held.balanced_accuracy:.3f}",
                flush=True,
            )
