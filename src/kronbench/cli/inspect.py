"""`kronbench inspect`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from kronbench.cli.reading import Overwrite, Reading, with_reading_options
from kronbench.errors import UserError


@with_reading_options
def inspect(
    file: Annotated[Path, typer.Argument(help="A table, a data file, an archive, or a folder of images.")],
    reading: Reading,
    separability: Annotated[
        bool, typer.Option("--separability", help="Test whether a Kronecker covariance suits the matrices.")
    ] = False,
    sheet: Annotated[Path | None, typer.Option(help="The contact sheet. [default: NAME.sheet.png]")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Say what a file holds and what `restore` would do with it, and draw a contact sheet."""
    from kronbench.data.facts import describe, separability_facts
    from kronbench.data.overview import is_contact_sheet, save_contact_sheet
    from kronbench.restore.gaps import find_gaps
    from kronbench.restore.job import forecast
    from kronbench.restore.progress import progress
    from kronbench.restore.request import Request

    source, request = reading.read(file), Request(**reading.gaps)
    gaps = find_gaps(source, request)
    _show([*describe(source, gaps.damaged).items(), *forecast(source, gaps, request)])

    file = file.resolve()
    if sheet is None:  # never among the images, where the next reading would take it for one
        folder = file.parent if Path.cwd().is_relative_to(file) else Path()
        sheet = folder / f"{file.name}.sheet.png"
    if sheet.resolve() == file or (sheet.exists() and not (overwrite or is_contact_sheet(sheet))):
        raise UserError(
            f"{sheet} exists and is no contact sheet. Choose another --sheet, or pass --overwrite."
        )
    if sheet.suffix.lower() != ".png":
        raise UserError(
            f"The contact sheet is a PNG picture. Give --sheet a name that ends in .png, not {sheet}."
        )
    save_contact_sheet(source.data, gaps.damaged, sheet, private_as=file)
    _show([("sheet", str(sheet))])
    if separability:
        with progress():
            facts = separability_facts(source, gaps.damaged)
        _show(facts.items())


def _show(facts: Iterable[tuple[str, str]]) -> None:
    for name, fact in facts:
        typer.echo(f"{name:<11} {fact}")
