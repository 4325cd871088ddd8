"""`telehand collect`"""

from typing import Annotated

import typer

from telehand.cli import options
from telehand.cli.banner import show_banner
from telehand.cli.launcher import Launcher
from telehand.errors import UserError


def collect(
    config: options.ConfigOption,
    dataset: options.DatasetOption = None,
    dataset_format: options.FormatOption = None,
    task: options.TaskOption = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="Open the control channel, for scripts.")
    ] = False,
    with_node: Annotated[bool, typer.Option("--with-node", help="Also start the WebXR node.")] = False,
    port: options.PortOption = options.PAGE_PORT,
    token: options.TokenOption = "",
    keyboard: options.KeyboardOption = False,
) -> None:
    """Drive the robot that the config names, and record takes."""
    if keyboard and not with_node:
        raise UserError("Keys go to the node. Add --with-node, or give --keyboard to `telehand node`.")
    loaded = options.read_config(config, dataset_format, open_channel=headless)
    with Launcher(options.make_job(loaded, task, dataset, port, token)) as launcher:
        said = launcher.start("recorder", *(["node"] if with_node else []))
        launcher.start("control")
        show_banner(launcher.job, said.get("node", ""), keyboard)
        launcher.wait(keyboard)


def register(app: typer.Typer) -> None:
    app.command()(collect)
