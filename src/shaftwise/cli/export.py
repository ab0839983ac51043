from pathlib import Path
from typing import Annotated

import typer

from shaftwise.cli import terminal


def export(
    model: Annotated[Path, typer.Argument(metavar="M", help="A model file.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.onnx", help="The file to write.")],
) -> None:
    """Write one ONNX file that gives a model's probabilities from rows of features."""
    from shaftwise.core.errors import listing
    from shaftwise.workflows.export import export as run

    about = run(model, output)
    terminal.say(
        f"Wrote {output}: float64 [rows, {len(about['features'])}] to the probabilities of"
        f" {listing(about['labels'])}."
    )
    for notice in about["notices"]:
        terminal.complain(notice, "Notice")
