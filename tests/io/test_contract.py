"""Every format holds the same two channels, written by a library other than Shaftwise."""

import gc
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asammdf
import cloudpickle
import h5py
import nptdms
import numpy as np
import pandas as pd
import pytest
import pyuff
import scipy.io
import soundfile

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import read
from shaftwise.io.formats import FORMATS, SUFFIXES

RATE = 2000
# Multiples of 1/1024 survive 16-bit integers, float32 and ten decimals alike.
VALUES = np.random.default_rng(0).integers(-1000, 1000, size=(2, 3000)) / 1024
TIMES = np.arange(VALUES.shape[1]) / RATE
FRAME = pd.DataFrame({"time (s)": TIMES, "x (g)": VALUES[0], "y (g)": VALUES[1]})


def hdf5(path):
    with h5py.File(path, "w") as file:
        file.attrs["sample_rate"] = RATE
        for name, values in zip("xy", VALUES, strict=True):
            file.create_dataset(f"run/{name}", data=values, compression="gzip").attrs["unit"] = "g"


def mat73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["fs"] = [[float(RATE)]]
        file["signal"] = VALUES
        file["unit"] = np.array([[ord("g")]], dtype="u2")
        file["unit"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def tdms(path):
    about = {"wf_increment": 1 / RATE, "unit_string": "g"}
    with nptdms.TdmsWriter(path) as writer:
        for segment in np.split(VALUES, 6, axis=1):
            pairs = zip("xy", segment, strict=True)
            writer.write_segment([nptdms.ChannelObject("run", name, part, about) for name, part in pairs])


def lvm(path):
    lines = ["LabVIEW Measurement\t", "Decimal_Separator\t,", "***End_of_Header***"]
    for rows in np.split(np.column_stack([TIMES, *VALUES]), 2):
        lines += ["", "Channels\t2\t", "Y_Unit_Label\tg\tg", "Delta_X\t0,0005\t0,0005", "***End_of_Header***"]
        lines += ["X_Value\tx\ty\tComment", *("\t".join(map(str, row)).replace(".", ",") for row in rows)]
    path.write_text("\n".join(lines))


def uff(path):
    for node, values in enumerate(VALUES, 1):
        record = pyuff.prepare_58(
            binary=0,
            func_type=1,
            rsp_node=node,
            rsp_dir=1,
            ref_node=0,
            ref_dir=0,
            data=values,
            x=TIMES,
            abscissa_spacing=1,
            abscissa_spec_data_type=17,
            ordinate_spec_data_type=12,
            orddenom_spec_data_type=0,
            ordinate_axis_units_lab="g",
        )
        pyuff.UFF(str(path)).write_sets(record, mode="add")


def mdf(path):
    with asammdf.MDF() as file:
        pairs = zip("xy", VALUES, strict=True)
        file.append([asammdf.Signal(values, TIMES, name=name, unit="g") for name, values in pairs])
        file.save(path)


def cff(path):
    analog = [f"{at},{name},,,g,{1 / 1024},0,0,-1024,1024,1,1,P" for at, name in enumerate("xy", 1)]
    settings = [
        "A,B,1999",
        "2,2A,0D",
        *analog,
        "50",
        "1",
        f"{RATE},3000",
        *["01/01/2025,00:00:00.0"] * 2,
        "ASCII",
        "1",
    ]
    rows = [f"{at},,{x:.0f},{y:.0f}" for at, (x, y) in enumerate(1024 * VALUES.T, 1)]
    path.write_text(
        "\n".join(["--- file type: CFG ---", *settings, "--- file type: DAT ASCII ---", *rows, ""])
    )


# File name: how it is written, and whether it keeps the unit and the rate.
WRITERS = {
    "a.csv": (lambda path: FRAME.to_csv(path, index=False), "g", RATE),
    "a.csv.gz": (lambda path: FRAME.to_csv(path, index=False), "g", RATE),
    "a.xlsx": (lambda path: FRAME.to_excel(path, index=False), "g", RATE),
    "a.parquet": (lambda path: FRAME.to_parquet(path, row_group_size=700), "g", RATE),
    "a.wav": (lambda path: soundfile.write(path, VALUES.T, RATE, "FLOAT"), None, RATE),
    "a.flac": (lambda path: soundfile.write(path, VALUES.T, RATE), None, RATE),
    "a.npy": (lambda path: np.save(path, VALUES.T), None, None),
    "a.npz": (lambda path: np.savez_compressed(path, x=VALUES[0], y=VALUES[1], fs=RATE, unit="g"), "g", RATE),
    "a.mat": (
        lambda path: scipy.io.savemat(path, {"run": {"v": VALUES.T, "Fs": RATE, "Unit": "g"}}),
        "g",
        RATE,
    ),
    "v73.mat": (mat73, "g", RATE),
    "a.h5": (hdf5, "g", RATE),
    "a.tdms": (tdms, "g", RATE),
    "a.lvm": (lvm, "g", RATE),
    "a.uff": (uff, "g", RATE),
    "a.cff": (cff, "g", RATE),
    "a.json": (lambda path: FRAME.to_json(path, orient="records"), "g", RATE),
    "a.mf4": (mdf, "g", RATE),
}
LAZY = ("a.parquet", "a.wav", "a.flac", "a.npy", "v73.mat", "a.h5", "a.tdms")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    with warnings.catch_warnings(action="ignore"):
        for name, (write, _, _) in WRITERS.items():
            write(folder / name)
        gc.collect()
    return folder


def test_every_format_is_held_to_the_contract():
    # No library writes Dewesoft files; a real one is among the instrument files.
    assert {SUFFIXES[Path(name).suffix] for name in WRITERS} == FORMATS.keys() - {"dewesoft"}


@pytest.mark.parametrize("name", WRITERS)
def test_values_rate_and_unit(folder, name):
    _, unit, rate = WRITERS[name]
    recording = read(folder / name, sample_rate=None if rate else RATE)
    assert len({channel.name for channel in recording.channels}) == 2
    assert recording.notices == ()
    for channel, values in zip(recording.channels, VALUES, strict=True):
        assert (channel.sample_rate, channel.unit, channel.gaps) == (RATE, unit, ())
        assert isinstance(channel.sample_rate, float)
        np.testing.assert_allclose(channel.read(), values, atol=1e-9)


@pytest.mark.parametrize("name", WRITERS)
def test_blocks_parts_and_threads_give_the_same_values(folder, name):
    (channel,) = read(folder / name, sample_rate=RATE, channels=[2], start=0.25, end=1.25).channels
    with ThreadPoolExecutor(4) as pool:
        blocks = pool.map(lambda start: channel.read(start, start + 333), range(0, 2000, 333))
    np.testing.assert_allclose(np.concatenate(list(blocks)), VALUES[1, 500:2500], atol=1e-9)
    assert len(channel.read(5000)) == 0


@pytest.mark.parametrize("name", WRITERS)
def test_a_recording_that_has_been_read_can_go_to_another_process(folder, name):
    (channel,) = read(folder / name, sample_rate=RATE, channels=[2]).channels
    channel.read(0, 100)
    copy = cloudpickle.loads(cloudpickle.dumps(channel))
    np.testing.assert_allclose(copy.read(), VALUES[1], atol=1e-9)


@pytest.mark.parametrize("name", WRITERS)
def test_no_file_stays_open(folder, name):
    handles = Path("/proc/self/fd")
    if not handles.exists():
        pytest.skip("open files are listed through /proc")
    recording = read(folder / name, sample_rate=RATE)
    recording.channels[0].read(0, 10)
    assert folder / name not in [handle.resolve() for handle in handles.iterdir()]


@pytest.mark.parametrize("name", LAZY)
def test_samples_stay_on_disk(folder, tmp_path, name):
    path = Path(shutil.copy(folder / name, tmp_path))
    channel = read(path, sample_rate=RATE).channels[0]
    path.unlink()
    with pytest.raises(ShaftwiseError, match=name):
        channel.read()


@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_is_refused_or_read_in_part_with_a_notice(folder, tmp_path, name, kept):
    data = (folder / name).read_bytes()
    path = tmp_path / name
    path.write_bytes(data[: int(kept * len(data))])
    try:
        recording = read(path, sample_rate=RATE)
        values = recording.channels[0].read()
    except ShaftwiseError as error:
        refusal = str(error)
    else:
        np.testing.assert_allclose(values[:-1], VALUES[0, : len(values) - 1], atol=1e-9)
        # Plain text has no length to check against.
        assert recording.notices or name in ("a.csv", "a.lvm")
        return
    assert name in refusal


@pytest.mark.parametrize("name", [*WRITERS, "a.dxd", "a.unknown"])
def test_noise_is_refused_in_one_line(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(np.random.default_rng(1).bytes(5000))
    with pytest.raises(ShaftwiseError, match=name):
        read(path, sample_rate=RATE)
