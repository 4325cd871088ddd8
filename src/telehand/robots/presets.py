"""Turns a preset's name or a config file into a checked config and its robot."""

from functools import reduce

import msgspec

from telehand.config import rules
from telehand.config.files import BadValue, Table, convert, did_you_mean
from telehand.config.layers import Layer, merge, read_layers, source_of
from telehand.config.schema import Config
from telehand.errors import UserError
from telehand.robots.checks import check_against_robot
from telehand.robots.description import FOLDER, Robot, read_robot, robot_names


def load_config(name: str, overrides: Table | None = None) -> Config:
    layers = read_layers(name, {robot: FOLDER / robot / "preset.toml" for robot in robot_names()})
    if overrides:
        layers.append(Layer("command line", overrides))
    try:
        config = convert(reduce(merge, (layer.table for layer in layers), {}), Config)
        rules.check_alone(config)
        if config.robot.type not in robot_names():
            raise BadValue("robot.type", f"unknown robot. {did_you_mean(config.robot.type, robot_names())}")
        check_against_robot(config, read_robot(config.robot.type))
    except BadValue as error:
        hint = ' To start from a preset, put _base_ = "dual_franka" on the first line.'
        bare = not any(layer.built_in for layer in layers) and "is missing" in str(error)
        raise UserError(f"{source_of(error.key, layers)}: {error}{hint if bare else ''}") from None
    return config


def robot_of(config: Config) -> Robot:
    robot = read_robot(config.robot.type)
    return msgspec.structs.replace(robot, initial_qpos=config.robot.initial_qpos or robot.initial_qpos)
