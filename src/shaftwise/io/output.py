"""Files that Shaftwise writes: whole or not at all, never over an input, and safe to open in a spreadsheet."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from shaftwise.core.errors import ShaftwiseError

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# The extensions that each kind of output may have. One that promises another format is refused.
EXTENSIONS = {
    "report": (".html", ".htm", ""),
    "table of features": (".parquet", ".csv"),
    "table of predictions": (".csv", ".txt", ""),
    "planner's table": (".xlsx", ".csv"),
    "table of scores": (".csv", ".tex"),
    "signal": (".parquet", ".csv", ".wav"),
}


def check_extension(path: Path | None, kind: str) -> None:
    """Refuse a path whose extension does not suit the `kind` of output, which is a key of `EXTENSIONS`."""
    if path and path.suffix.casefold() not in EXTENSIONS[kind]:
        allowed = " or ".join(filter(None, EXTENSIONS[kind]))
        wants_pdf = kind == "report" and path.suffix.casefold() == ".pdf"
        hint = " To get a PDF, print the page from a browser." if wants_pdf else ""
        raise ShaftwiseError(f"{path}: a {kind} is written as {allowed}. Change the extension.{hint}")


def _identity(path: Path) -> object:
    """Equal for all names of one file: through links, or in another letter case where that is the same."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if status.st_ino:
            return status.st_dev, status.st_ino
    with suppress(OSError, ValueError, RuntimeError):
        return path.resolve()
    return path


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over an input or another output. `inputs` are looked at only if an output exists."""
    named = list(filter(None, outputs))
    exists = any(map(os.path.exists, named))
    taken = {_identity(Path(path)) for path in dict.fromkeys(inputs) if path} if exists else set()
    for output in named:
        if os.path.isdir(output):  # noqa: PTH112 (it does not raise on a name that is too long)
            raise ShaftwiseError(f"{output} is a folder. Name a file to write.")
        if _identity(output) in taken:
            raise ShaftwiseError(
                f"{output} is also an input or another output, which would be lost. Choose another name."
            )
        taken.add(_identity(output))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path to write to. It takes the place of `path` only if the block ends well."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ShaftwiseError(
            f"{path} cannot be written: {error.strerror or error}. Choose another path."
        ) from error


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write the frame without its index. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = frame.apply(lambda column: column if column.dtype.kind in "iufbM" else column.map(_as_text))
    with atomic(path) as scratch:
        safe.rename(columns=_as_text).to_csv(scratch, index=False)


def write_predictions(frame: pd.DataFrame, path: Path, inputs: Iterable[Path]) -> None:
    """Write a table of predictions as CSV, unless `path` is one of the `inputs` or has the wrong extension."""
    check_extension(path, "table of predictions")
    check_outputs([path], inputs)
    write_csv(frame, path)
