"""How a file is read, and which of its entries are gaps, as `inspect` and `restore` both take it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from kronbench.errors import options_as_flags

if TYPE_CHECKING:
    from kronbench.formats import Source

Overwrite = Annotated[bool, Option("--overwrite", "--force", help="Replace files that exist.")]
Several = list[str] | None


@dataclass(frozen=True)
class Reading:
    """One field a flag. Those that `formats.Options` has too go to the readers as they are."""

    mask: Annotated[
        Path | None,
        Option(help="An image, array or table that is not zero at the gaps: one, or one a sample."),
    ] = None
    missing_value: Annotated[
        Several,
        Option(
            metavar="VALUE",
            help="A number, or a word in a table, that marks a gap; CHANNEL=99 in one channel. "
            "May be repeated.",
        ),
    ] = None
    keep_empty: Annotated[
        bool,
        Option("--keep-empty", help="Leave cells that no sample has, and samples that are wholly missing."),
    ] = False
    max_gap: Annotated[
        str | None, Option(metavar="STEPS|DURATION", help="Leave longer gaps in a series empty: 12, or 6h.")
    ] = None
    add_rows: Annotated[bool, Option("--add-rows", help="Insert and fill a row for each absent time.")] = (
        False
    )
    key: Annotated[str | None, Option(help="The array, sheet or zipped table to read, of several.")] = None
    domain: Annotated[
        str | None,
        Option(
            metavar="VARIABLE|FILE", help="A field's mask: not zero where it has values, as over the sea."
        ),
    ] = None
    header_line: Annotated[
        int | None, Option(metavar="LINE", min=0, help="The line of a table's names, from 1; 0 for none.")
    ] = None
    columns: Annotated[
        Several, Option(metavar="A,B,...", help="The columns of a table that hold its readings.")
    ] = None
    time: Annotated[
        Several, Option(metavar="COLUMN", help="A table's time column, if it is not found. May be repeated.")
    ] = None
    time_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How the time columns are written: '%d.%m.%Y %H:%M'.")
    ] = None
    time_axis: Annotated[
        Several, Option(metavar="AXIS", help="An array's axis of time, by name or index.")
    ] = None
    channel: Annotated[
        Several,
        Option(
            metavar="COLUMN", help="The column that names the station in a long table, if it is not found."
        ),
    ] = None
    subject: Annotated[
        Several, Option(metavar="COLUMN", help="Read a long table as the visits of these subjects.")
    ] = None
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="How to read 01/02/2024, if the times do not settle it."),
    ] = None
    decimal: Annotated[
        str | None,
        Option(
            metavar="point|comma", help="A table's decimal mark, if 1,234 or 1.234 could mean two things."
        ),
    ] = None
    keep_text: Annotated[
        bool, Option("--keep-text", help="Leave text among a series' readings, such as <0.5, as it is.")
    ] = False
    shape: Annotated[
        str | None, Option(metavar="ROWSxCOLS", help="Read matrices of this size, and not a series.")
    ] = None
    order: Annotated[str | None, Option(metavar="C|F", help="Flattened by rows (C) or by columns (F).")] = (
        None
    )
    sample_axis: Annotated[int | None, Option(help="The axis of the stored array that counts samples.")] = (
        None
    )
    labels: Annotated[
        str | None, Option(help="An array, a table column, a regular expression for file names, or false.")
    ] = None

    def read(self, file: Path) -> "Source":
        from kronbench.formats import Options, read_source

        given = {field.name: vars(self)[field.name] for field in fields(Options) if field.name in vars(self)}
        if self.labels in ("false", "False"):
            given["labels"] = False
        words = tuple(value for value in self.missing_value or [] if not _marker(value))
        return read_source(file, Options.checked(**given, colour="keep", series=None, gap_words=words))

    @property
    def gaps(self) -> dict[str, Any]:
        """What a `Request` needs to know of the gaps."""
        markers = [marker for value in self.missing_value or [] if (marker := _marker(value))]
        return {
            "mask": self.mask,
            "keep_empty": self.keep_empty,
            "max_gap": self.max_gap,
            "markers": [number for channel, number in markers if not channel],
            "channel_markers": [(channel, number) for channel, number in markers if channel],
        }


def _marker(value: str) -> tuple[str, float] | None:
    """The channel, which may be empty, and the number. None for a word."""
    channel, _, number = value.rpartition("=")
    try:
        return channel, float(number)
    except ValueError:
        return None


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of `Reading` as flags, in place of its parameter `reading`."""
    own, shared = signature(command), signature(Reading).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in shared})
        with options_as_flags():
            command(reading=reading, **given)

    parameters = [*(each for each in own.parameters.values() if each.name != "reading"), *shared.values()]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
