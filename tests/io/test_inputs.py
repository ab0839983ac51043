"""Folders, manifests, feature tables and DataFrames."""

import numpy as np
import pandas as pd
import pytest

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import Entry, FeatureTable, Stated, collect, open_recording
from shaftwise.machine import Machine
from shaftwise.recording import Recording

SIGNAL = "x,y\n" + "".join(f"{index}.5,0.5\n" for index in range(100))


def refusal(entry):
    with pytest.raises(ShaftwiseError) as raised:
        entry.open()
    return str(raised.value)


def test_a_manifest_row(save):
    save(SIGNAL, "a.csv"), save(SIGNAL, "good.csv"), save("rpm = 900", "m.toml")
    header = "File,Sample rate (kHz),channels,unit,start,end,machine,baseline,asset,point,Load,meta.rig\n"
    path = save(
        header + "a.csv,0.1,Y|1,g,0.2,0.5,m.toml,good.csv,P1,DE,007,B\n./a.csv,0.1,,,,,m.toml", "m.csv"
    )
    first, second = collect(path, Stated())
    recording = first.open()
    assert (first.file, first.row, first.asset, first.point) == ("a.csv", 1, "P1", "DE")
    assert (first.meta, first.source) == ({"Load": "007", "rig": "B"}, second.source)
    assert [(c.name, c.unit, c.sample_rate, len(c)) for c in recording.channels] == [
        ("y", "g", 100, 30),
        ("x", "g", 100, 30),
    ]
    assert recording.channels[1].read()[0] == 20.5
    assert (recording.machine.rpm, recording.machine.sensor("x").point) == (second.open().machine.rpm, "DE")
    assert [(c.name, len(c)) for c in open_recording(first.baseline, first.stated).channels] == [
        ("y", 100),
        ("x", 100),
    ]
    assert second.baseline is None


@pytest.mark.parametrize(
    ("text", "rpm"),
    [
        ("file;sample_rate;rpm;start\na.csv;100;1.480;0,25\n", 1480),
        ("file,sample_rate,rpm,start\na.csv,100,1.480,0.25\n", 1.48),
        ("file,sample_rate,rpm\na.csv,100,1.4800\n", 1.48),
        ("file,sample_rate,rpm\na.csv,100,149.500\n", 149.5),
        ("file,sample_rate,rpm (Hz)\na.csv,100,24.500\n", 1470),
    ],
)
def test_a_speed_with_three_decimals_is_read_where_its_meaning_is_clear(save, text, rpm):
    save(SIGNAL, "a.csv")
    assert collect(save(text, "m.csv"), Stated())[0].open().rpm == pytest.approx(rpm)


def test_a_flag_beats_the_manifest(save):
    save(SIGNAL, "a.csv")
    path = save("file,sample_rate,rpm,machine,unit\na.csv,100,fast,absent.toml,g\n", "m.csv")
    recording = collect(path, Stated(sample_rate=50, rpm=7, machine=Machine(name="M")))[0].open()
    assert (recording.channels[0].sample_rate, recording.rpm, recording.machine.name) == (50, 7, "M")
    assert recording.channels[0].unit == "g"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("absent.csv,100,,,", "absent.csv does not exist"),
        (",100,,,", "row 2: the file cell is empty"),
        ("a.csv,fast,,,", "row 2: sample_rate 'fast' is not a number"),
        ("a.csv,25.600,,,", "row 2: sample_rate '25.600' may be 25600 or 25.6"),
        ("a.csv,-1,,,", "must be a positive number"),
        ("a.csv,,,,", "Pass `sample_rate=`"),
        ("a.csv,100,absent.toml,,", "absent.toml does not exist"),
        ("a.csv,100,,curent,", "Did you mean 'current'"),
        ("a.csv,100,,,2024-02-30", "row 2: time '2024-02-30' is not a time"),
        ("a" * 5000 + ",100,,,", "cannot be opened"),
    ],
)
def test_a_bad_row_costs_only_itself(save, row, message):
    save(SIGNAL, "a.csv")
    good = "a.csv,100,,,2024-01-01\n"
    first, bad, last = collect(
        save(f"file,sample_rate,machine,quantity,time\n{good}{row}\n{good}", "m.csv"), Stated()
    )
    assert first.open().seconds == last.open().seconds == 1
    assert message in refusal(bad)


def test_a_bad_input_costs_only_itself(save, tmp_path):
    (tmp_path / "nothing").mkdir()
    bad = [
        tmp_path / "absent.csv",
        tmp_path / "nothing",
        save("file,File\na,b\n", "m.csv"),
        np.zeros(9),
        None,
    ]
    *refused, good = collect([*bad, save(SIGNAL)], Stated(sample_rate=100))
    causes = ["does not exist", "no recordings", "two columns named 'file'", "from_array", "cannot be"]
    for entry, cause in zip(refused, causes, strict=True):
        assert cause in refusal(entry)
    assert good.open().seconds == 1


def test_a_mistyped_column_is_pointed_out(save):
    save(SIGNAL, "a.csv")
    (entry,) = collect(save("file,specimem\na.csv,b1\n", "m.csv"), Stated(sample_rate=1))
    assert "Did you mean 'specimen'" in entry.open().notices[-1]


def test_a_manifest_of_one_column(save):
    entries = collect(save("file\npump 1.wav\npump 2.wav\n2004.02.12.10.32.39\n", "m.csv"), Stated())
    assert [entry.file for entry in entries] == ["pump 1.wav", "pump 2.wav", "2004.02.12.10.32.39"]


@pytest.mark.parametrize(
    ("time", "failed_at"),
    [
        ("2024-02-01T14:30", "2024-03-13"),
        ("01/02/2024 14:30", "13/03/2024"),
        ("2/1/2024 2:30 PM", "3/13/2024"),
        ("01.02.24 14:30:00", "13.03.24"),
        ("1 Feb 2024 14:30", "March 13 2024"),
        ("2024-02-01T15:30:00+01:00", "2024-03-13T00:00:00Z"),
    ],
)
def test_dates(save, time, failed_at):
    (entry,) = collect(save(f"file,time,failed_at\na.csv,{time},{failed_at}\n", "m.csv"), Stated())
    assert (entry.time, entry.failed_at) == (pd.Timestamp(2024, 2, 1, 14, 30), pd.Timestamp(2024, 3, 13))


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2024", "03/02/2024"], "in '01/02/2024' the day or the month may be first"),
        (["13/02/2024", "02/13/2024"], "some dates have the day first"),
        (["24-02-01", "24-02-13"], "the year may be first or last"),
    ],
)
def test_day_and_month_are_never_guessed(save, dates, message):
    entries = collect(save("file,time\n" + "".join(f"a.csv,{date}\n" for date in dates), "m.csv"), Stated())
    assert message in refusal(entries[0])


def test_spellings_of_a_label_become_one_across_inputs(save):
    manifest = save(
        "file,label,specimen\na,Inner Race,1 11\nb,A + B,11 1\nc,'=1+1,K1\nd,HEALTHY,k 1\n", "m.csv"
    )
    table = save("rms,label\n1,inner  race\n2,inner race\n3,A+B\n4,healthy\n", "t.csv")
    *entries, features = collect([manifest, table], Stated())
    assert [entry.label for entry in entries] == ["inner race", "A+B", "=1+1", "healthy"]
    assert len({entry.specimen for entry in entries}) == 3
    assert list(features.about["label"]) == ["inner race", "inner race", "A+B", "healthy"]


def test_folders(save, tmp_path):
    for name in [
        "Worn/run10.csv",
        "Worn/run2.csv",
        "healthy/day 1/a.txt",
        "README.txt",
        "m.toml",
        "Worn/.a.csv",
    ]:
        save(SIGNAL, name)
    (tmp_path / "Worn/loop").symlink_to(tmp_path)
    assert [(entry.file, entry.label) for entry in collect(tmp_path, Stated())] == [
        (str(tmp_path / "healthy/day 1/a.txt"), "healthy"),
        (str(tmp_path / "Worn/run2.csv"), "Worn"),
        (str(tmp_path / "Worn/run10.csv"), "Worn"),
    ]
    save("file\nWorn/run2.csv\n", "Manifest.csv")
    assert [entry.file for entry in collect(tmp_path, Stated())] == ["Worn/run2.csv"]


@pytest.mark.parametrize(
    ("header", "names", "kind"),
    [
        ("time,a,b", (), Entry),
        ("time,a,Label", (), FeatureTable),
        ("a,b,meta.load", (), FeatureTable),
        ("A,B,c", ("a", "b", "d"), FeatureTable),
        ("a,y,z", ("a", "b", "d"), Entry),
    ],
)
def test_signal_or_feature_table(save, header, names, kind):
    assert type(collect(save(f"{header}\n0.5,2,3\n1.5,5,6\n"), Stated(), feature_names=names)[0]) is kind


def test_a_feature_table(save):
    text = ",0,1,label,rig,meta.load,time\n0,0.5,,1,A,007,10\n1,1.5,#DIV/0!,2,B,8,20\n2,2.5,3,2,B,8,30\n"
    (table,) = collect(save(text), Stated())
    pd.testing.assert_frame_equal(
        table.features, pd.DataFrame({"0": [0.5, 1.5, 2.5], "1": [np.nan, np.nan, 3]})
    )
    assert table.about.iloc[0].to_dict() == {"label": "1", "time": 10, "meta.rig": "A", "meta.load": "007"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rms,label\n1,a\nabout 2,b\n3,c\n", "row 2: rms 'about 2' is not a number"),
        ("rms,rms,label\n1,2,a\n", "two columns named 'rms'"),
        ("path,label\na.wav,worn\n", "name the column of recordings 'file'"),
        ("path,label,rpm,sample_rate\na.wav,worn,1500,8000\n", "name the column of recordings 'file'"),
    ],
)
def test_a_bad_feature_table(save, text, message):
    assert message in refusal(collect(save(text), Stated())[0])


def test_data_frames(save):
    recording = Recording.from_array(np.arange(100.0), 100, name="one")
    manifest = pd.DataFrame(
        {
            "file": [recording, save(SIGNAL)],
            "specimen": [7.0, np.nan],
            "end": [0.5, None],
            "sample_rate": [None, 10],
        }
    )
    features = pd.DataFrame({"rms": [1, 2], "label": pd.Categorical(["a", None])}, index=[5, 9])
    held, stored, table, signal = collect(
        [manifest, features, pd.DataFrame({"x": [1.0, 2]})], Stated(unit="g")
    )
    assert (held.file, held.specimen, held.open().seconds, held.open().channels[0].unit) == (
        "one",
        "7",
        0.5,
        "g",
    )
    assert (stored.specimen, stored.open().seconds) == (None, 10)
    assert (list(table.features.index), list(table.about["label"].isna())) == ([0, 1], [False, True])
    assert "`sample_rate=`" in refusal(signal)
    assert collect([held, table], Stated()) == [held, table]
