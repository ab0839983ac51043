"""TOML files: machine files and recipes."""

import io
import tomllib
import unicodedata
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.contents import reading
from shaftwise.io.limits import MAX_SETTINGS_BYTES, check_count
from shaftwise.io.text import decode, first_bytes
from shaftwise.machine import Machine


def read_toml(path: str | PathLike[str]) -> dict[str, Any]:
    """The keys and values of a TOML file, in any of the usual text encodings and line ends."""
    with reading(path):
        data = first_bytes(Path(path), MAX_SETTINGS_BYTES + 1)
        check_count(path, len(data), MAX_SETTINGS_BYTES, "bytes for a settings file")
        text = unicodedata.normalize("NFC", decode(data, path)[0])
        try:
            return tomllib.loads(io.StringIO(text, newline=None).read())
        except tomllib.TOMLDecodeError as error:
            raise ShaftwiseError(
                f"{path} is not valid TOML: {error}. "
                'Write key = value, with text in straight "quotes" and a point in decimals.'
            ) from error


def read_machine(path: str | PathLike[str]) -> Machine:
    """Read a machine file, which describes the speed, motor, gears, bearings and sensors of one machine.

    Parameters
    ----------
    path
        The path of the file, which is TOML.

    Returns
    -------
    Machine
        The checked description, to pass as `machine` to `read`, `diagnose` and the others.

    Raises
    ------
    ShaftwiseError
        If the file cannot be read, or a key or a value is wrong. The message names the file and the fault.
    """
    return Machine.parse(read_toml(path), str(path))


def given_machine(machine: Machine | Mapping[str, Any] | str | PathLike[str] | None) -> Machine | None:
    """From a path, or from the keys of a machine file."""
    if machine is None or isinstance(machine, Machine):
        return machine
    return read_machine(machine) if isinstance(machine, str | PathLike) else Machine.parse(machine, "machine")
