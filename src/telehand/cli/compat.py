"""`telehand compat`: runs a script that was written for Fourier's `fourierdds_py`."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from telehand.errors import UserError


def register(app: typer.Typer) -> None:
    app.command(context_settings={"allow_interspersed_args": False})(compat)


def compat(
    script: Annotated[Path, typer.Argument(help="A Python file.")],
    args: Annotated[list[str] | None, typer.Argument(help="Passed on to the script.")] = None,
) -> None:
    """Run a script written for Fourier's fourierdds_py, unchanged."""
    from telehand.compat import install

    try:
        script.open("rb").close()
    except OSError as error:
        raise UserError(
            f"{script}: cannot be read ({error.strerror}). Give the path of a Python file."
        ) from None
    sys.argv = [str(script), *(args or ())]
    sys.path.insert(0, str(script.resolve().parent))  # as `python SCRIPT` does
    install()
    try:
        runpy.run_path(str(script), run_name="__main__")
    except UserError:
        raise
    except Exception as error:
        # The script's own failure, shown without our frames above it.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(script):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        raise typer.Exit(1) from None
