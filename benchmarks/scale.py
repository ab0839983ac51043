"""The whole command by the clock: two cores beside one, ten times the input, and memory on a large file.

Run: python benchmarks/scale.py [cores] [memory]
"""

import os

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "SHAFTWISE_CACHE_MB": "0"}

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import shaftwise
from shaftwise.io import write_signal


def command(*arguments):
    """Wall seconds and peak megabytes of the command. A child inherits its parent's peak, so a small one starts it."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL,"
        " check=True);print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    kilobytes = subprocess.check_output(
        [sys.executable, "-c", launcher, sys.executable, "-m", "shaftwise", *map(str, arguments)]
    )
    return time.perf_counter() - started, int(kilobytes) / 1024


def cores():
    with tempfile.TemporaryDirectory() as scratch:
        runs = {
            "features": (60, 400, "-o", Path(scratch) / "out.parquet"),
            "diagnose": (2, 2000, "--rpm", 1780),
        }
        for name, (seconds, count, *own) in runs.items():
            write_signal(shaftwise.simulate.vibration(seconds=seconds), file := Path(scratch) / f"{name}.wav")
            _, tenth, one, two = (
                command(name, *[file] * files, *own, "--jobs", jobs)[0]
                for files, jobs in ((1, 1), (count // 10, 1), (count, 1), (count, 2))
            )
            print(
                f"{name} on {count} files of {seconds} s: --jobs 2 is {one / two:.2f} times --jobs 1 and takes"
                f" {count * seconds * 25_600 / two / 1e6:.1f} M samples/s; {one / tenth:.1f} times as long as a tenth",
                flush=True,
            )


def write_long(path, blocks):
    import nptdms
    import pyarrow as pa
    import pyarrow.parquet as pq
    import soundfile

    block = shaftwise.simulate.vibration("outer_race", seconds=40).channels[0].read().astype(np.float32)
    if path.suffix == ".wav":
        with soundfile.SoundFile(path, "w", 25_600, 1, "FLOAT") as file:
            for _ in range(blocks):
                file.write(block)
    elif path.suffix == ".tdms":
        with nptdms.TdmsWriter(path) as file:
            for _ in range(blocks):
                file.write_segment([nptdms.ChannelObject("run", "x", block, {"wf_increment": 1 / 25_600})])
    else:
        table = pa.table({"x": block})
        with pq.ParquetWriter(path, table.schema, compression="none", use_dictionary=False) as file:
            for _ in range(blocks):
                file.write_table(table)


def memory():
    stated = ("--sample-rate", 25_600, "--rpm", 1780)
    for name, blocks in (("diagnose", 1000), ("features", 1000)):
        for suffix in (".wav", ".tdms", ".parquet"):
            with tempfile.TemporaryDirectory() as scratch:
                path, results = Path(scratch) / f"long{suffix}", []
                own = ("--bearing", 6205) if name == "diagnose" else ("-o", Path(scratch) / "out.parquet")
                for count in (blocks // 10, blocks):
                    write_long(path, count)
                    results.append(command(name, path, *stated, *own))
                short, long = results
                print(
                    f"{name} on {path.stat().st_size / 1e9:.1f} GB of {suffix}: {long[1]:.0f} MB,"
                    f" {long[0]:.0f} s, {long[0] / short[0]:.1f} times a tenth of it",
                    flush=True,
                )


if __name__ == "__main__":
    for part in (cores, memory):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
