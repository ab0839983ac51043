"""Whole commands beside an earlier commit: processor time of the process, on one thread, with the cache off.

Run: python benchmarks/release.py [--against COMMIT] [small] [route] [forecast] [train]
"""

import argparse
import compileall
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from public_data import folder

from shaftwise import Machine
from shaftwise.io import write_signal
from shaftwise.simulate import vibration

CHECKOUT = Path(__file__).parents[1]
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "SHAFTWISE_CACHE_MB": "0"}
FAULTS = ("healthy",) * 6 + ("outer_race", "inner_race", "imbalance", "misalignment")


def small(scratch):
    write_signal(vibration("outer_race", seconds=1), scratch / "small.csv")
    return ["diagnose", scratch / "small.csv", "--rpm", 1780, "--bearing", 6205]


def route(scratch):
    """Simulated: 50 machines with four points each, at several speeds."""
    rows = []
    for number in range(200):
        rpm, machine = (1480, 1780, 2950, 985)[number // 4 % 4], Machine().with_bearing("6205")
        recording = vibration(FAULTS[number % 10], rpm=rpm, seconds=2, specimen=number, machine=machine)
        write_signal(recording, scratch / f"{number}.parquet")
        rows.append(
            {"file": f"{number}.parquet", "rpm": rpm, "asset": f"pump {number // 4}", "point": number % 4}
        )
    pd.DataFrame(rows).to_csv(scratch / "route.csv", index=False)
    return ["diagnose", scratch / "route.csv", "--bearing", 6205, "--jobs", 1]


def forecast(scratch):
    return ["forecast", folder() / "ims/manifest.csv", "--jobs", 1]


def train(scratch):
    return ["train", folder() / "cwru/faults-12k.csv", "-o", scratch / "m.model", "--jobs", 1]


def processor_seconds(source, arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-m", "shaftwise", *map(str, arguments)]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, route, forecast, train)}
    parser = argparse.ArgumentParser()
    parser.add_argument("--against", default="8213301")
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run(
            ["git", "-C", CHECKOUT, "archive", "-o", scratch / "src.tar", given.against, "src"], check=True
        )
        shutil.unpack_archive(scratch / "src.tar", scratch / "then")
        shutil.copytree(CHECKOUT / "src", scratch / "now/src", ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(scratch, quiet=1)
        for part in given.parts:
            arguments = parts[part](scratch)
            # The first run of each also compiles the kernels that it needs.
            runs = [
                [processor_seconds(scratch / version / "src", arguments) for version in ("then", "now")]
                for _ in range(5 if part == "small" else 2)
            ]
            then, now = map(min, zip(*runs, strict=True))
            print(
                f"{part:9}{then / now:5.2f} times as fast: {now:.2f} s against {then:.2f} s;"
                f" at first {runs[0][1]:.2f} s",
                flush=True,
            )
