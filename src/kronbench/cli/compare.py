"""`kronbench compare`."""

from pathlib import Path
from typing import Annotated

import typer


def compare(
    a: Annotated[
        Path, typer.Argument(file_okay=False, help="The earlier results: a folder such as results/STUDY.")
    ],
    b: Annotated[Path, typer.Argument(file_okay=False, help="The later results.")],
) -> None:
    """Show what changed between two results: scores with their paired tests, config, code and versions."""
    from kronbench.report.changes import changes
    from kronbench.report.study import Study

    text = changes(Study.load(a), Study.load(b))
    typer.echo(f"A is {a}, and B is {b}.\n\n{text}")
