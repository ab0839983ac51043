"""Speed beside the peers, as ratios from one run.

Run: python benchmarks/speed.py [kernels] [files] [bearings] [analysis] [models] [fleet]
"""

import os

# One core.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "SHAFTWISE_CACHE_MB": "0"}

import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pywt
from peers import plain
from public_data import folder, manifest
from scipy import signal

import shaftwise
from shaftwise.features.extract import extract
from shaftwise.io import Stated, collect, write_signal
from shaftwise.machine.kinematics import bearing_orders
from shaftwise.recipes import load_recipe

WINDOWS = np.random.default_rng(0).standard_normal((16, 64_000))
CONTEXT = shaftwise.Context(64_000)
COMMON = ("mean", "std", "rms", "max", "min", "skewness", "kurtosis", "energy")


def seconds(job, repeats=7):
    """The least processor time of several runs, after one that compiles and warms up."""
    job()
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=repeats))


def show(what, ours, theirs, samples=None):
    rate = (
        f"{samples / ours / 1e6:6.0f} M samples/s, {PLAIN_SUM * samples / WINDOWS.size / ours:6.1%} of a"
        " plain sum's"
        if samples
        else f"{1e3 * ours:9.3g} ms"
    )
    print(f"{what:58}{theirs / ours:7.1f}× {rate}", flush=True)


PLAIN_SUM = seconds(lambda: WINDOWS.sum(axis=1), 30)


def kernels():
    import tsfel
    from tsfresh.feature_extraction import feature_calculators as tsfresh

    from shaftwise.features.statistics import TimeStatistics

    print(f"A plain sum: {WINDOWS.size / PLAIN_SUM / 1e6:.0f} M samples/s")
    ours, eleven = TimeStatistics(statistics=COMMON), load_recipe("helical-gearbox").features[0].build()
    for feature_set in (ours, eleven):
        np.testing.assert_allclose(
            list(feature_set(WINDOWS, CONTEXT).values()), plain(WINDOWS, feature_set.statistics), rtol=1e-7
        )
    theirs = seconds(lambda: plain(WINDOWS, eleven.statistics))
    show(
        "helical-gearbox's 11 statistics, beside NumPy and SciPy",
        seconds(lambda: eleven(WINDOWS, CONTEXT), 30),
        theirs,
        WINDOWS.size,
    )
    each = {
        "tsfresh": [
            getattr(tsfresh, name)
            for name in [
                "mean",
                "standard_deviation",
                "root_mean_square",
                "maximum",
                "minimum",
                "skewness",
                "kurtosis",
                "abs_energy",
            ]
        ],
        "TSFEL": [
            getattr(tsfel, name)
            for name in [
                "calc_mean",
                "calc_std",
                "rms",
                "calc_max",
                "calc_min",
                "skewness",
                "kurtosis",
                "abs_energy",
            ]
        ],
    }
    peers = {"NumPy and SciPy": seconds(lambda: plain(WINDOWS, COMMON))}
    peers |= {
        name: seconds(lambda calls=calls: [call(row) for row in WINDOWS for call in calls])
        for name, calls in each.items()
    }
    fastest = min(peers, key=peers.get)
    show(
        f"the 8 statistics that all peers have, beside {fastest}",
        seconds(lambda: ours(WINDOWS, CONTEXT), 30),
        peers[fastest],
        WINDOWS.size,
    )

    for name in ("current-wavelet", "gabot"):
        wavelet = load_recipe(name).features[0].build()

        def theirs(wavelet=wavelet):
            bands = pywt.wavedec(WINDOWS, wavelet.wavelet, level=wavelet.levels)
            return [column for band in bands[::-1] for column in plain(band, wavelet.statistics)]

        for (column, found), expected in zip(wavelet(WINDOWS, CONTEXT).items(), theirs(), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9, err_msg=column)
        show(
            f"{name}'s features, beside PyWavelets and SciPy",
            seconds(lambda wavelet=wavelet: wavelet(WINDOWS, CONTEXT)),
            seconds(theirs),
            WINDOWS.size,
        )


def files():
    """The same features from the same files, with their notch, as a careful user of the libraries would get them."""
    import soundfile

    wavelet = load_recipe("current-wavelet").features[0].build()
    sections = signal.tf2sos(*signal.iirnotch(50, 30, fs=64_000))
    machine = shaftwise.Machine(motor={"supply_hz": 50})
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch) / f"{number}.wav" for number in range(10)]
        for number, path in enumerate(paths):
            write_signal(shaftwise.simulate.current(seconds=4, sample_rate=64_000, specimen=number), path)

        def theirs():
            for path in paths:
                windows = signal.sosfiltfilt(sections, soundfile.read(path)[0].T.reshape(-1, 64_000))
                for band in pywt.wavedec(windows, wavelet.wavelet, level=wavelet.levels):
                    plain(band, wavelet.statistics)

        options = {"recipe": "current-wavelet", "quantity": "current", "jobs": 1}
        for what, stated in (("a stated supply", {"machine": machine}), ("the supply sought", {})):
            ours = seconds(partial(shaftwise.feature_table, paths, **options, **stated), 3)
            show(f"current-wavelet from files, with {what}", ours, seconds(theirs, 3), 10 * 12 * 64_000)


def bearings():
    from predictive_maintenance_mcp.diagnostics.bearing_analyzer import check_frequency_set

    entries = [
        entry for name in ("cwru", "mfpt", "paderborn") for entry in collect(manifest(name), Stated())[::6]
    ]
    opened = [entry.open() for entry in entries]
    held = [
        shaftwise.Recording.from_array(
            one.channels[0].read(), one.channels[0].rate, rpm=one.rpm, machine=one.machine
        )
        for one in opened
    ]

    def rival():
        for one in held:
            lines = [order * one.rpm / 60 for order in bearing_orders(one.machine.bearings[0]).values()]
            check_frequency_set(
                one.channels[0].read(),
                one.channels[0].rate,
                dict(zip(("BPFO", "BPFI", "FTF", "BSF"), lines, strict=True)),
                one.rpm,
            )

    ours = seconds(lambda: shaftwise.diagnose(held, curves=False, jobs=1), 2)
    show(
        "bearing diagnosis, beside predictive-maintenance-mcp",
        ours,
        seconds(rival, 2),
        sum(len(one.channels[0]) for one in held),
    )


def analysis():
    """SciPy gives the bare array. Shaftwise also checks the signal, and finds the speed and the band where asked."""
    for length in (1, 40):
        [channel] = shaftwise.simulate.vibration("outer_race", seconds=length).channels
        values, rate, recording = channel.read(), channel.rate, shaftwise.Recording((channel,))
        sos = signal.butter(4, (3000, 5000), "bandpass", fs=rate, output="sos")
        jobs = {
            "spectrum": (
                partial(shaftwise.spectrum, recording),
                partial(signal.periodogram, values, rate, "hann"),
            ),
            "averaged spectrum": (
                partial(shaftwise.spectrum, recording, resolution_hz=10),
                partial(signal.welch, values, rate, nperseg=round(rate / 10)),
            ),
            "envelope spectrum": (
                partial(shaftwise.envelope_spectrum, recording, band=(3000, 5000)),
                lambda sos=sos, values=values: signal.periodogram(
                    np.abs(signal.hilbert(signal.sosfiltfilt(sos, values))), window="hann"
                ),
            ),
        }
        for name, (ours, theirs) in jobs.items():
            show(f"The {name} of {length} s, beside SciPy", seconds(ours), seconds(theirs), len(values))


def stored(training):
    with tempfile.TemporaryDirectory() as scratch:
        training.save(Path(scratch) / "model")
        return shaftwise.load_model(Path(scratch) / "model")


def models():
    from shaftwise.recipes import Recipe

    table = pd.read_csv(folder() / "tables/dudu-bldc.csv")
    training = shaftwise.train(
        table, recipe=Recipe(name="", estimators={"forest": {"n_estimators": 200}}), repeats=1, folds=2
    )
    model, forest = stored(training), training.model.label.graph.estimator
    row = table[list(model.card.columns)][:1]
    scaled = model.label.scaling(row)
    theirs = seconds(lambda: forest.predict_proba(scaled), 30)
    for what, job in (
        ("one prediction of a stored forest", lambda: model.label.graph.run(scaled)),
        ("the whole answer, with sets and drivers", lambda: model.predict(row)),
    ):
        show(
            f"{what}, beside scikit-learn", seconds(lambda job=job: [job() for _ in range(100)]) / 100, theirs
        )

    conditions = ["healthy", "electrical"] * 2
    recordings = [
        shaftwise.simulate.brushless(label, specimen=number, seconds=0.1)
        for number, label in enumerate(conditions)
    ]
    model = stored(
        shaftwise.train(
            pd.DataFrame({"file": recordings, "label": conditions}),
            recipe="bldc-windows-paper",
            repeats=1,
            folds=2,
        )
    )
    windows = extract(shaftwise.simulate.brushless(seconds=1), model.card.plan).features
    show(
        "bldc-windows-paper: one 2 ms window, beside real time",
        seconds(lambda: model.label.answers(windows[:1]), 30),
        0.002,
    )
    show(
        "bldc-windows-paper: a second at 50 kHz, beside real time",
        seconds(lambda: model.label.answers(windows), 3),
        1.0,
    )


def fleet():
    """One-second files through the whole path, for sizing a fleet."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch) / f"{number}.wav" for number in range(100)]
        for number, file in enumerate(files):
            write_signal(shaftwise.simulate.vibration(seconds=1, specimen=number), file)
        for name, job in {
            "features": lambda: shaftwise.feature_table(files, jobs=1),
            "diagnose": lambda: shaftwise.diagnose(files, rpm=1780, bearing=6205, curves=False, jobs=1),
        }.items():
            print(
                f"{name}: {len(files) / seconds(job, 2):.0f} files of a second at 25.6 kHz, each second on"
                " one core"
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (kernels, files, bearings, analysis, models, fleet):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
