"""Printing. Results go to standard output; errors, notices and progress to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shaftwise.core.reasons import OPTION

SOME_FAILED = 1
NOTHING_DONE = 2
VERDICT_MATCHED = 3

# Output that is piped or saved is not folded to a terminal's width.
UNFOLDED_WIDTH = 10_000


def with_flags(text: str) -> str:
    """The text with each option that it names as the command's flag.

    >>> with_flags("Pass `sample_rate=` or `segments='auto'`.")
    'Pass --sample-rate or --segments auto.'
    """
    return OPTION.sub(lambda option: f"{flag(option['name'])} {option['value'] or ''}".rstrip(), text)


def flag(option: str) -> str:
    """The flag for a keyword of the Python API."""
    return f"--{option.replace('_', '-')}"


def plain(value: object, style: str = "") -> Text:
    """A user's text as text: no markup is read in it, and no control character reaches the terminal."""
    shown = (char if char.isprintable() else repr(char)[1:-1] for char in with_flags(str(value)))
    return Text("".join(shown), style)


def say(line: object = "", style: str = "") -> None:
    """Print a line of plain text, in one of Rich's styles."""
    Console().print(plain(line, style), soft_wrap=True)


def complain(message: str, kind: str = "Error") -> None:
    """Print an error, or a message of another `kind`, to standard error."""
    Console(stderr=True).print(
        plain(f"{kind}: {message}", "red" if kind == "Error" else "yellow"), soft_wrap=True
    )


def print_json(record: Mapping[str, Any]) -> None:
    """Print a record as one line of JSON."""
    print(with_flags(json.dumps(record, allow_nan=False)), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a header. None shows as a dash."""
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(
            *(cell if isinstance(cell, Text) else plain("–" if cell is None else cell) for cell in row)
        )
    console = Console(width=None if sys.stdout.isatty() else UNFOLDED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def progress(results: Iterator[Any], total: int, description: str) -> Iterator[Any]:
    """The `total` results as they come, with a bar on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield from results
        return
    from rich.progress import Progress

    # Lines that are printed meanwhile appear above the bar, unless they are going to a file.
    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        yield from bar.track(results, total, description=description.replace("[", r"\["))


def exit_for_failures(failed: int, total: int) -> None:
    """End with the status for `failed` of `total` inputs, if any failed."""
    if failed:
        raise typer.Exit(NOTHING_DONE if failed == total else SOME_FAILED)


def report_failures(failures: Iterable[Any], as_json: bool) -> None:
    """Print each failure as an error and, with `as_json`, as a line of JSON too."""
    for failure in failures:
        if as_json:
            print_json(failure.to_json())
        complain(failure.error)


def save_report(result: Any, path: Path, note: str = "", **units: str) -> None:
    """Write a report whose remedies name the command's flags. `units` are those of `write_report`."""
    from shaftwise.report import write_report

    write_report(result, path, note=note, wording=with_flags, **units)
