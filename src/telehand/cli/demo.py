"""`telehand demo`"""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from telehand.cli import options
from telehand.cli.banner import show_banner
from telehand.cli.launcher import Launcher
from telehand.config.schema import Config


def demo(
    config: options.ConfigOption = "dual_franka",
    dataset: options.DatasetOption = None,
    dataset_format: options.FormatOption = None,
    task: options.TaskOption = "pick up the cube",
    autopilot: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Let a scripted operator record N takes, then exit."),
    ] = None,
    port: options.PortOption = options.PAGE_PORT,
    token: options.TokenOption = "",
) -> None:
    """Run everything on this machine, with a simulated robot."""
    loaded = _on_loopback(options.read_config(config, dataset_format, open_channel=True))
    # Never the preset's own folder, where simulated takes would mix with real ones.
    dataset = dataset or Path("work_dirs/demo", f"{loaded.robot.type}_{loaded.collection.storage.format}")
    with Launcher(options.make_job(loaded, task, dataset, port, token)) as launcher:
        # Control starts only once the simulator holds the robot's ports, so it cannot meet a real robot.
        page_url = launcher.start("sim", "node", "recorder")["node"]
        launcher.start("control")
        if autopilot:
            launcher.job = replace(launcher.job, page_url=page_url, takes=autopilot)
            launcher.start("autopilot")
        else:
            show_banner(launcher.job, page_url)
        finished = launcher.wait()
    if finished:
        print(f"Recorded {autopilot} take{'' if autopilot == 1 else 's'}.")
    if Path(launcher.job.dataset).exists():
        print(f"Dataset: {launcher.job.dataset}")


def _on_loopback(config: Config) -> Config:
    """A config written for a real station may name other hosts. The demo keeps only their ports."""

    def local(endpoint: str) -> str:
        return f"tcp://127.0.0.1:{endpoint.rpartition(':')[2]}"

    transport, teleop = config.transport, config.collection.teleop
    client = replace(
        teleop.client, endpoint=local(teleop.client.endpoint), ack_endpoint=local(teleop.client.ack_endpoint)
    )
    return replace(
        config,
        transport=replace(
            transport, sub_endpoint=local(transport.sub_endpoint), pub_endpoint=local(transport.pub_endpoint)
        ),
        collection=replace(config.collection, teleop=replace(teleop, client=client)),
        control_channel=replace(config.control_channel, host="127.0.0.1"),
    )


def register(app: typer.Typer) -> None:
    app.command()(demo)
