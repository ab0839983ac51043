"""MAT, HDF5, NumPy, TDMS and MDF files in the layouts that rigs write."""

import asammdf
import h5py
import nptdms
import numpy as np
import pytest
import scipy.io

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import read

FAST, SLOW = np.random.default_rng(0).normal(size=641), np.full(41, 900.0)
PADERBORN = {
    "X": [
        {"Name": "", "Data": np.arange(41) / 4000, "Raster": "Mech_4kHz"},
        {"Name": "", "Data": np.arange(641) / 64000, "Raster": "HostService"},
    ],
    "Y": [
        {"Name": "speed", "Data": SLOW, "Raster": "Mech_4kHz"},
        {"Name": "vibration_1", "Data": FAST, "Raster": "HostService"},
    ],
}


def described(recording):
    return [(channel.name, channel.sample_rate, len(channel)) for channel in recording.channels]


def version_5(path):
    def structs(records):
        fields = [(name, object) for name in records[0]]
        return np.array([tuple(record.values()) for record in records], dtype=fields)

    scipy.io.savemat(path, {"N09_K001_1": {name: structs(records) for name, records in PADERBORN.items()}})


def version_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        for axis, records in PADERBORN.items():
            for field in records[0]:
                references = []
                for number, value in enumerate(record[field] for record in records):
                    text = isinstance(value, str)
                    stored = np.array([ord(c) for c in value or "\0\0"], "u2") if text else value
                    dataset = file.create_dataset(f"#refs#/{axis}{field}{number}", data=stored[:, None])
                    dataset.attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
                    dataset.attrs["MATLAB_empty"] = int(len(value) == 0)
                    references.append([dataset.ref])
                file.create_dataset(f"N09_K001_1/{axis}/{field}", data=references, dtype=h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("write", [version_5, version_73])
def test_a_list_of_named_channels_takes_each_rate_from_its_raster(tmp_path, write):
    write(tmp_path / "a.mat")
    recording = read(tmp_path / "a.mat", quantity="acceleration")
    assert described(recording) == [("speed", 4000, 41), ("vibration_1", 64000, 641)]
    assert [channel.quantity for channel in recording.channels] == ["speed", "acceleration"]
    np.testing.assert_array_equal(recording.channels[1].read(), FAST)


@pytest.mark.parametrize(
    ("variables", "channels", "rpm"),
    [
        ({"X1_DE_time": FAST[:, None], "X1RPM": 1797, "fs": 12000}, [("X1_DE_time", 12000, 641)], 1797),
        ({"b": {"gs": FAST, "sr": 48828, "rate": 25, "load": "300"}}, [("b.gs", 48828, 641)], 1500),
        ({"x": FAST, "orders": [3.5, 5.4], "info": {"SampleRate": "500"}}, [("x", 500, 641)], None),
        ({"t": np.arange(641) / 250, "x": FAST}, [("x", 250, 641)], None),
        (
            {"a": {"x": FAST, "dt": 0.01}, "b": {"x": SLOW, "Fs": 8}},
            [("a.x", 100, 641), ("b.x", 8, 41)],
            None,
        ),
    ],
)
def test_variables_for_signal_rate_and_speed(tmp_path, variables, channels, rpm):
    scipy.io.savemat(tmp_path / "a.mat", variables, do_compression=True)
    recording = read(tmp_path / "a.mat")
    assert (described(recording), recording.rpm) == (channels, rpm)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"x": FAST, "rate": 25}, "`sample_rate=`"),
        ({"x": FAST, "fs": 100, "sr": 200}, "`sample_rate=`"),
        ({"x": np.fft.rfft(FAST), "fs": 100}, "not a waveform"),
        ({"freq": np.arange(641.0), "amplitude": FAST, "fs": 100}, "not a waveform"),
        ({"x": np.zeros((40, 40, 40)), "fs": 100}, "samples by channels"),
        ({"fs": 100}, "holds no signal"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, variables, message):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    with pytest.raises(ShaftwiseError, match=message):
        read(tmp_path / "a.mat")


def test_a_rate_is_not_borrowed_from_another_channel(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"], file["log"] = FAST, SLOW
        file["x"].attrs["fs"] = 100
    recording = read(tmp_path / "a.h5")
    assert (described(recording), recording.notices) == (
        [("x", 100, 641)],
        ("Left out for want of a sample rate: log.",),
    )
    with pytest.raises(ShaftwiseError, match="`sample_rate=`"):
        read(tmp_path / "a.h5", channels="x|log")


def test_a_structured_array(tmp_path):
    np.save(tmp_path / "a.npy", np.rec.fromarrays([np.arange(641) * 2, FAST], names="time_ms,x"))
    assert described(read(tmp_path / "a.npy")) == [("x", 500, 641)]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("name", "write"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_nothing_is_unpickled(tmp_path, name, write):
    write(tmp_path / name, np.array([Trap(tmp_path / "ran")], dtype=object))
    with pytest.raises(ShaftwiseError, match="never loaded"):
        read(tmp_path / name, sample_rate=1)
    assert not (tmp_path / "ran").exists()


def test_tdms_scaling_speed_and_time_channel(tmp_path):
    scaling = {
        "NI_Number_Of_Scales": 1,
        "NI_Scale[0]_Scale_Type": "Linear",
        "NI_Scale[0]_Linear_Slope": 0.5,
        "NI_Scale[0]_Linear_Y_Intercept": 1.0,
    }
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as writer:
        writer.write_segment(
            [
                nptdms.RootObject({"Speed RPM": "1480"}),
                nptdms.ChannelObject("one", "Time", np.arange(50) / 200),
                nptdms.ChannelObject("one", "x", np.arange(50, dtype="i2"), scaling),
                nptdms.ChannelObject("two", "x", FAST, {"wf_increment": 0.001}),
                nptdms.ChannelObject("two", "fft", FAST, {"wf_increment": 2.0, "wf_xunit_string": "Hz"}),
            ]
        )
    recording = read(tmp_path / "a.tdms")
    assert (described(recording), recording.rpm) == ([("one/x", 200, 50), ("two/x", 1000, 641)], 1480)
    assert recording.notices == ("'fft' is a spectrum, and was left out.",)
    np.testing.assert_array_equal(recording.channels[0].read(), np.arange(50) / 2 + 1)


def test_mdf_groups_conversions_and_invalid_samples(tmp_path):
    invalid = np.arange(50) == 7
    with asammdf.MDF() as file:
        file.append([asammdf.Signal(FAST, np.arange(641) / 1000, name="x")])
        raw, conversion = np.arange(50, dtype="i2"), {"a": 2.0, "b": 1.0}
        file.append(
            [asammdf.Signal(raw, raw / 10, name="n", conversion=conversion, invalidation_bits=invalid)]
        )
        file.save(tmp_path / "a.mf4")
    recording = read(tmp_path / "a.mf4")
    assert described(recording) == [("x", 1000, 641), ("n", 10, 50)]
    np.testing.assert_array_equal(recording.channels[1].read(), np.where(invalid, np.nan, 2 * raw + 1))
