"""The public recordings that the benchmarks score on. SHAFTWISE_DATA names their folder."""

import os
import sys
from pathlib import Path

import pandas as pd


def folder() -> Path:
    return Path(
        os.environ.get("SHAFTWISE_DATA") or sys.exit("Set SHAFTWISE_DATA to the folder of public recordings.")
    )


def manifest(name: str, file: str = "manifest.csv") -> pd.DataFrame:
    """A set's manifest, with paths that hold from any folder."""
    table = pd.read_csv(folder() / name / file)
    for column in {"file", "machine", "baseline"} & set(table):
        table[column] = [str(folder() / name / cell) for cell in table[column]]
    return table
