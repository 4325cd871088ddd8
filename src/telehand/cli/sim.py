"""`telehand sim`"""

import typer

from telehand.cli.launcher import Launcher
from telehand.cli.options import ConfigOption
from telehand.cli.programs import Job
from telehand.robots.presets import load_config


def sim(config: ConfigOption) -> None:
    """Run the simulated robot alone, as a robot-side node."""
    loaded = load_config(config)
    with Launcher(Job(config=loaded)) as launcher:
        launcher.start("sim")
        transport = loaded.transport
        print(
            f"Simulating {loaded.robot.type}: observations on {transport.sub_endpoint}, "
            f"actions on {transport.pub_endpoint}. Ctrl-C stops it.",
            flush=True,
        )
        launcher.wait()


def register(app: typer.Typer) -> None:
    app.command()(sim)
