"""The flags that the hand commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from telehand.config.hands import HandsConfig
    from telehand.hands.simulated import SimulatedHand
    from telehand.protocol.hand_models import Side


def _option(panel: str, metavar: str | None, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False, **more)


Config = Annotated[Path | None, _option("Options", "FILE", "The bridge's TOML file. Flags go over it.")]
Domain = Annotated[int | None, _option("DDS", "N", "DDS domain; 123 unless given.")]
Interface = Annotated[
    str | None,
    _option("DDS", "NAME", "Network interface, else TELEHAND_DDS_INTERFACE. lo stays on this machine."),
]
Peers = Annotated[
    list[str] | None, _option("DDS", "HOST", "A host to ask where multicast fails. Repeatable.", "--peer")
]
Ros = Annotated[bool | None, _option("DDS", None, "ROS 2 names for topics and types.", "--ros/--no-ros")]
Namespace = Annotated[str | None, _option("DDS", "NAME", "A prefix for every topic.")]

Model = Annotated[str | None, _option("Hands", "MODEL", "auto, fdh6, fdh12 or none.")]
LeftAddress = Annotated[str | None, _option("Hands", "IP", "192.168.137.19 unless given.")]
RightAddress = Annotated[str | None, _option("Hands", "IP", "192.168.137.39 unless given.")]

Faults = Annotated[
    list[str] | None,
    _option("Simulation", "FAULT", "Such as left:silent@5-8 or right:0x0201. Repeatable.", "--fault"),
]
ObjectAt = Annotated[
    float | None, _option("Simulation", "CLOSURE", "The fingers meet an object here: 0 is open, 1 closed.")
]


def load_config(context: typer.Context) -> "HandsConfig":
    """From the shared flags, whether they stand before or after the subcommand."""
    from telehand.config.dds import ROS_VARIABLE, DdsConfig
    from telehand.config.hands import load_hands_config

    environment = DdsConfig().resolved()  # it goes over the file, and flags go over it
    flags: dict[str, Any] = {"interface": environment.interface}
    if os.environ.get(ROS_VARIABLE):
        flags["ros"] = environment.ros
    for level in (context.parent, context):
        flags |= {
            name: value for name, value in (level.params if level else {}).items() if value not in (None, ())
        }
    tables = {
        "dds": {name: flags.get(name) for name in ("domain", "interface", "peers", "ros", "namespace")},
        "left": {"model": flags.get("left"), "address": flags.get("left_address")},
        "right": {"model": flags.get("right"), "address": flags.get("right_address")},
    }
    return load_hands_config(Path(flags["config"]) if "config" in flags else None, tables)


def simulated_hands(
    config: "HandsConfig", faults: list[str] | None, object_at: float | None
) -> "dict[Side, SimulatedHand]":
    from telehand.errors import UserError
    from telehand.hands.simulated import Fault, SimulatedHand
    from telehand.protocol.hand_models import FDH12, MODELS, SIDES

    if object_at is not None and not 0 <= object_at <= 1:
        raise UserError(f"--object-at is {object_at:g}, but must be from 0 (open) to 1 (closed).")
    parsed = [Fault.parse(text) for text in faults or ()]
    return {
        side: SimulatedHand(side, MODELS.get(model, FDH12), object_at=object_at, faults=parsed)
        for side in SIDES
        if (model := config.hand(side).model) != "none"
    }
