"""How a file is read, and which of its entries are gaps, as `inspect` and `restore` both take it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kronbench.errors import UserError

if TYPE_CHECKING:
    from kronbench.formats import Source

# The options that the commands hand to the readers as they are.
OPTIONS = (
    "key",
    "shape",
    "order",
    "sample_axis",
    "time",
    "time_axis",
    "channel",
    "day_first",
    "add_rows",
    "decimal",
    "keep_text",
)

Key = Annotated[str | None, typer.Option(help="The array or Excel sheet to read, if the file holds several.")]
Shape = Annotated[
    str | None, typer.Option(metavar="ROWSxCOLS", help="Read matrices of this size, and not a series.")
]
Order = Annotated[str | None, typer.Option(metavar="C|F", help="Flattened by rows (C) or by columns (F).")]
SampleAxis = Annotated[int | None, typer.Option(help="The axis of the stored array that counts samples.")]
Labels = Annotated[
    str | None, typer.Option(help="An array, a table column, a regular expression for file names, or false.")
]
Time = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="A table's time column, if it is not found. May be repeated."),
]
TimeAxis = Annotated[
    list[str] | None,
    typer.Option(metavar="AXIS", help="Read an array as a series along this axis, by name or index."),
]
Channel = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="The column that names the station in a long table, if it is not found."
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read 01/02/2024, if the times do not settle it."),
]
Decimal = Annotated[
    str | None,
    typer.Option(
        metavar="point|comma", help="A table's decimal mark, if 1,234 or 1.234 could mean two things."
    ),
]
KeepText = Annotated[
    bool, typer.Option("--keep-text", help="Leave text among a series' readings, such as <0.5, as it is.")
]
AddRows = Annotated[bool, typer.Option("--add-rows", help="Insert and fill a row for each absent time.")]
Mask = Annotated[
    Path | None,
    typer.Option(help="An image, array or table that is not zero at the gaps: one, or one a sample."),
]
MissingValue = Annotated[
    list[str] | None,
    typer.Option(
        metavar="VALUE",
        help="A number, or a word in a table, that marks a gap; CHANNEL=99 in one channel. May be repeated.",
    ),
]
MaxGap = Annotated[
    str | None, typer.Option(metavar="STEPS|DURATION", help="Leave longer gaps in a series empty: 12, or 6h.")
]
KeepEmpty = Annotated[
    bool,
    typer.Option("--keep-empty", help="Leave cells that no sample has, and samples that are wholly missing."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", "--force", help="Replace files that exist.")]


def read(file: Path, given: dict[str, Any]) -> tuple["Source", dict[str, Any]]:
    """The file, as a command's arguments ask for it, and the markers of gaps for a `Request`."""
    from kronbench.formats import Options, read_source

    markers, channel_markers, words = [], [], []
    for value in given["missing_value"] or []:
        channel, _, number = value.rpartition("=")
        try:
            if channel:
                channel_markers.append((channel, float(number)))
            else:
                markers.append(float(value))
        except ValueError:
            words.append(value)
    labels = False if given["labels"] in ("false", "False") else given["labels"]
    options = Options.checked(
        **{name: given[name] for name in OPTIONS},
        labels=labels,
        colour="keep",
        series=None,
        gap_words=tuple(words),
    )
    return read_source(file, options), {"markers": markers, "channel_markers": channel_markers}


@contextmanager
def options_as_flags() -> Iterator[None]:
    """The readers' messages name `sample_axis`; here the user types --sample-axis."""
    try:
        yield
    except UserError as error:
        message = str(error).replace("Set `day_first` to true or false", "Pass --day-first or --month-first")
        option = f"`({'|'.join(OPTIONS)}|labels)`"
        raise UserError(re.sub(option, lambda name: f"--{name[1].replace('_', '-')}", message)) from None
