"""Feature tables and signals, written so that they read back."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.core.units import same_unit
from shaftwise.io.entry import FeatureTable
from shaftwise.io.formats.parquet import ORIGIN_KEY, SIGNAL_KEY
from shaftwise.io.names import split_unit
from shaftwise.io.output import atomic, check_extension, check_outputs, write_csv
from shaftwise.recording import BLOCK_SAMPLES, Recording


def write_table(table: FeatureTable, path: str | PathLike[str]) -> None:
    """Write Parquet, which keeps `origin`, or CSV."""
    path, frame = Path(path), pd.concat([table.about, table.features], axis="columns")
    check_extension(path, "table of features")
    check_outputs([path], table.files)
    if path.suffix.casefold() == ".csv":
        write_csv(frame, path)
        return
    stored = pa.Table.from_pandas(frame, preserve_index=False)
    metadata = {ORIGIN_KEY: table.origin} if table.origin else {}
    with atomic(path) as scratch:
        pq.write_table(stored.replace_schema_metadata(metadata), scratch)


def _blocks(recording: Recording) -> Iterator[tuple[Floats, ...]]:
    return zip(*(channel.blocks() for channel in recording.channels), strict=True)


def _parquet(recording: Recording, path: Path) -> None:
    fields = []
    for channel in recording.channels:
        about = {"unit": channel.unit, "quantity": channel.quantity}
        fields.append(pa.field(channel.name, pa.float64(), metadata={k: v for k, v in about.items() if v}))
    facts = {"sample_rate": recording.channels[0].rate, "rpm": recording.rpm}
    schema = pa.schema(fields, {SIGNAL_KEY: json.dumps(facts)})
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema, use_dictionary=False) as writer:
        for block in _blocks(recording):
            writer.write_table(pa.table(list(block), schema=schema), BLOCK_SAMPLES)


def _csv(recording: Recording, path: Path) -> None:
    first = recording.channels[0]
    columns = {"time (s)": np.arange(len(first)) / first.rate}
    for channel in recording.channels:
        name, unit = split_unit(channel.name)
        named = not channel.unit or same_unit(unit, channel.unit)
        columns[channel.name if named else f"{name} ({channel.unit})"] = channel.read()
    write_csv(pd.DataFrame(columns), path)


def _wav(recording: Recording, path: Path) -> None:
    import soundfile

    rate = recording.channels[0].rate
    if rate != round(rate):
        raise ShaftwiseError(
            f"{path}: WAV stores a whole number of Hz, not {rate:g}. Write .parquet instead."
        )
    with (
        atomic(path) as scratch,
        scratch.open("wb") as stream,
        soundfile.SoundFile(stream, "w", round(rate), len(recording.channels), "FLOAT", format="WAV") as file,
    ):
        for block in _blocks(recording):
            file.write(np.column_stack(block))


_SIGNAL_WRITERS = {".parquet": _parquet, ".csv": _csv, ".wav": _wav}


def write_signal(recording: Recording, path: str | PathLike[str]) -> None:
    """Parquet keeps rate, units, quantities and speed; CSV keeps rate and units; WAV keeps the rate."""
    path = Path(path)
    check_extension(path, "signal")
    if len({(channel.rate, len(channel)) for channel in recording.channels}) != 1:
        raise ShaftwiseError(
            f"{path}: the channels differ in rate or length. Write each to a file of its own."
        )
    _SIGNAL_WRITERS[path.suffix.casefold()](recording, path)
