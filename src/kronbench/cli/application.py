"""The `kronbench` command, with its subcommands."""

import sys

import typer

from kronbench.cli.compare import compare
from kronbench.cli.init import init
from kronbench.cli.inspect import inspect
from kronbench.cli.restore import restore
from kronbench.cli.run import run
from kronbench.errors import UserError

app = typer.Typer(
    help="Benchmark models of matrix-valued samples, and fill the gaps in your own data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)(run)
app.command()(compare)
app.command()(inspect)
app.command()(restore)


def main() -> None:
    try:
        app(prog_name="kronbench")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
