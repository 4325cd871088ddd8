"""Options that several commands share, and the job that they describe."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from telehand.cli.programs import Job
from telehand.config.schema import Config, DatasetFormat
from telehand.config.tasks import choose_task, dataset_dir
from telehand.errors import UserError
from telehand.robots.description import robot_names
from telehand.robots.presets import load_config

PAGE_PORT = 43876

ConfigOption = Annotated[
    str,
    typer.Option("--config", metavar="C", help=f"A TOML file, or a preset: {', '.join(robot_names())}."),
]
DatasetOption = Annotated[
    Path | None,
    typer.Option("--dataset", metavar="DIR", help="The dataset's own folder. An existing one grows."),
]
FormatOption = Annotated[DatasetFormat | None, typer.Option("--format", help="LeRobot's dataset format.")]
TaskOption = Annotated[
    str | None, typer.Option("--task", metavar="TEXT", help="The instruction stored with each take.")
]
PortOption = Annotated[
    int, typer.Option("--port", min=0, max=65535, help="The page's port; 0 picks a free one.")
]
TokenOption = Annotated[
    str,
    typer.Option("--token", envvar="VR_TOKEN", show_default=False, help="The page's token. Random if empty."),
]
KeyboardOption = Annotated[
    bool, typer.Option("--keyboard", help="Take commands from this terminal's keys, or a USB foot pedal.")
]


def read_config(name: str, dataset_format: DatasetFormat | None, open_channel: bool) -> Config:
    overrides: dict[str, Any] = {}
    if dataset_format:
        overrides["collection"] = {"storage": {"format": dataset_format}}
    if open_channel:
        overrides["control_channel"] = {"enabled": True}
    return load_config(name, overrides)


def make_job(config: Config, prompt: str | None, dataset: Path | None, port: int, token: str) -> Job:
    task = choose_task(config.collection, prompt)
    root = os.path.abspath(os.path.expanduser(dataset or dataset_dir(config.collection, task)))
    for name, text in (("task", task.prompt), ("dataset's path", root), ("token", token)):
        if re.search("[\x00\ud800-\udfff]", text):
            raise UserError(f"The {name} is not plain UTF-8 text. Check it, and the terminal's encoding.")
    return Job(config=config, task=task.prompt, dataset=root, port=port, token=token)
