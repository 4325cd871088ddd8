"""The `telehand` command. Each command imports its heavy modules only when it runs."""

import sys
from importlib import metadata
from typing import Annotated

import typer

from telehand.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"telehand {metadata.version('telehand')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Drive a two-armed robot from a PICO or Quest, and record a LeRobot dataset."""


def main(args: list[str] | None = None) -> None:
    try:
        app(args, prog_name="telehand")
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
