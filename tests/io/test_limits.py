"""Files past a limit are refused by a process whose memory and processor time are capped."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import pytest
import scipy.io

pytest.importorskip("resource")

CAPPED = """
import resource, sys
from shaftwise.core.errors import ShaftwiseError
from shaftwise.io import read
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        print(read(path, sample_rate=1).seconds)
    except ShaftwiseError as error:
        print(error)
"""
MIB = 1 << 20


def zip_of_zeros(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("x.npy", "w") as member:
        for _ in range(260):
            member.write(bytes(MIB))


def nested_structs(path):
    value = {"x": np.zeros(50)}
    for _ in range(40):
        value = {"inner": value}
    scipy.io.savemat(path, value)


def huge_variable(path):
    packed = zlib.compress(struct.pack("<II", 14, 4000 * MIB) + bytes(100))
    path.write_bytes(b"MATLAB 5.0".ljust(124) + b"\x00\x01IM" + struct.pack("<II", 15, len(packed)) + packed)


def looped_groups(path):
    with h5py.File(path, "w") as file:
        file["self"] = file["/"]


def unwritten_dataset(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", shape=(10**12,), dtype="f8", chunks=(1024,))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ALL100000"] = 1, 2
    book.save(path)


FILES = {
    "line.csv": (lambda path: path.write_text("1" * 8 * MIB), "characters in a line"),
    "late line.csv": (lambda path: path.write_text("1.5\n" * 50_000 + "x" * 3 * MIB), "characters in a line"),
    "columns.csv": (lambda path: path.write_text(("1.5," * 30_000 + "\n") * 3), "20,000 columns"),
    "channels.csv": (
        lambda path: path.write_text("x," * 3000 + ("\n" + "1.5," * 3000) * 3),
        "3,000 channels",
    ),
    "channels.npy": (lambda path: np.save(path, np.zeros((2100, 2100), "i1")), "2,100 channels"),
    "bomb.csv.gz": (lambda path: path.write_bytes(gzip.compress(b"0\n" * 4 * MIB) * 60), "unpacks to more"),
    "nested.json": (lambda path: path.write_text('{"a":' * 40 + "[1]" + "}" * 40), "32 levels of nesting"),
    "bomb.npz": (zip_of_zeros, "unpacks to more"),
    "bomb.xlsx": (lambda path: path.write_bytes(path.with_suffix(".npz").read_bytes()), "unpacks to more"),
    "far.xlsx": (far_cell, "cells"),
    "bomb.mat": (huge_variable, "unpacks to more"),
    "nested.mat": (nested_structs, "32 levels of nesting"),
    "loop.h5": (looped_groups, "32 levels of nesting"),
    "bomb.h5": (unwritten_dataset, "unpacks to more"),
}


def test_each_limit_is_a_one_line_refusal(tmp_path):
    for name, (write, _) in FILES.items():
        write(tmp_path / name)
    run = subprocess.run([sys.executable, "-c", CAPPED, *FILES], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    for line, (name, (_, cause)) in zip(run.stdout.splitlines(), FILES.items(), strict=True):
        assert line.startswith(name)
        assert cause in line
