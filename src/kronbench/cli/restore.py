"""`kronbench restore`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kronbench.cli.reading import Overwrite, Reading, with_reading_options


class Scale(StrEnum):
    rows = "rows"
    cols = "cols"
    channels = "channels"


@with_reading_options
def restore(
    file: Annotated[
        Path, typer.Argument(metavar="IN", help="A table, a data file, an archive, or a folder of images.")
    ],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The restored copy, in the same format.")],
    reading: Reading,
    detect: Annotated[
        bool,
        typer.Option(
            "--detect", help="Also replace the observed entries that the rest contradict, and list them."
        ),
    ] = False,
    false_alarm: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The share of sound entries that --detect may replace. [default: 0.001]"
        ),
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANNEL", help="Let --detect leave this channel as it is. May be repeated."),
    ] = None,
    period: Annotated[
        str | None,
        typer.Option(metavar="STEPS|DURATION", help="A series' season, if it is not found: 24, or 1D."),
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Keep the fills in this range: 0 inf."),
    ] = None,
    bounded: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANNEL", help="Apply --bounds to this channel only. May be repeated."),
    ] = None,
    circular: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHANNEL", help="A direction in degrees that is not found to be one. May be repeated."
        ),
    ] = None,
    no_circular: Annotated[
        bool,
        typer.Option("--no-circular", help="Take nothing for a direction that --circular does not name."),
    ] = False,
    totals: Annotated[
        str | None,
        typer.Option(
            metavar="PERIOD", help="Also sum a series by period, with intervals: D, MS, YS, or steps."
        ),
    ] = None,
    draws: Annotated[
        int, typer.Option(metavar="N", help="Also write N copies whose gaps are drawn, for a later analysis.")
    ] = 0,
    scale: Annotated[
        Scale | None,
        typer.Option(help="In matrices, standardise each row, column or channel that has its own unit."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="adaptive, series or field (the default for each kind of data), bfcm, or a saved model to "
            "apply without fitting.",
        ),
    ] = None,
    save_model: Annotated[Path | None, typer.Option(help="Keep the fitted model in this HDF5 file.")] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="Seeds the fit and the held-out entries.")
    ] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Fill the gaps in a file, leaving every observed entry as it is, unless --detect is given.

    A table with a time column is a series, and a (time, y, x) variable a field. Neither needs an option.
    Beside OUT go the uncertainty of each fill and a picture. Held-out entries estimate the error.
    """
    from kronbench.restore import job
    from kronbench.restore.filler import saved_model
    from kronbench.restore.gaps import find_gaps
    from kronbench.restore.outputs import Outputs
    from kronbench.restore.request import Request

    request = Request(
        **reading.gaps,
        model=model,
        scale=scale and scale.value,
        period=period,
        bounds=bounds,
        bounded=bounded or (),
        circular=circular or (),
        no_circular=no_circular,
        totals=totals,
        draws=draws,
        detect=detect,
        false_alarm=false_alarm,
        seed=seed,
        trust=trust or (),
    )
    saved = saved_model(request)
    inputs = [path for path in (file, reading.mask, Path(model) if model and saved else None) if path]
    outputs = Outputs.beside(out, save_model, overwrite)
    outputs.check_free(inputs)  # before a long read, and again once the format is known
    source = reading.read(file)
    typer.echo(f"Read {file} as {source.data.attrs['read_as']}.")
    gaps = find_gaps(source, request)
    outputs = outputs.suited_to(source, request)
    outputs.check_free(inputs)
    job.restore(job.choose_filler(source, gaps, request, saved), outputs, typer.echo)
