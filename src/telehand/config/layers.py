"""Inheritance between config files: `_base_` and `_delete_`, with EVA-Client's merge rules."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from telehand.config.files import Table, did_you_mean, read_toml
from telehand.errors import UserError


class Layer(NamedTuple):
    source: str
    table: Table
    built_in: bool = False


def read_layers(name: str, presets: Mapping[str, Path], parents: tuple[Path, ...] = ()) -> list[Layer]:
    """The preset or file `name` and all that it inherits, most basic first."""
    folder = parents[-1].parent if parents else Path()
    path = presets.get(name) or folder / os.path.expanduser(name)
    where = f"{parents[-1]}: _base_: " if parents else ""
    if not os.path.isfile(path):
        raise UserError(f"{where}{name!r} is neither a file nor a preset. {did_you_mean(name, presets)}")
    if path.suffix == ".py":
        raise UserError(f"{path}: Python configs are not read. Use a TOML file with the same keys.")
    if any(path.samefile(parent) for parent in parents):
        raise UserError(f"{where}{name!r} inherits from itself. Remove one _base_ line.")
    table = read_toml(path)
    bases = table.pop("_base_", [])
    bases = [bases] if isinstance(bases, str) else bases
    if not isinstance(bases, list) or not all(isinstance(base, str) for base in bases):
        raise UserError(f"{path}: _base_: must be a preset's name, a path, or a list of those.")
    inherited = [layer for base in bases for layer in read_layers(base, presets, (*parents, path))]
    if name in presets:
        return [Layer(f"preset {name}", layer.table, True) for layer in (*inherited, Layer("", table))]
    return [*inherited, Layer(str(path), table)]


def merge(base: Any, over: Any) -> Any:
    if not isinstance(over, dict):
        return over
    merged = dict(base) if isinstance(base, dict) and not over.get("_delete_") else {}
    for key, value in over.items():
        if key != "_delete_":
            merged[key] = merge(merged.get(key), value)
    return merged


def source_of(key: str, layers: list[Layer]) -> str:
    """The last layer to set `key`, or else the one that comes nearest to it."""

    def depth(layer: Layer) -> int:
        value: Any = layer.table
        parts = re.sub(r"\[.*", "", key).split(".")
        for level, part in enumerate(parts):
            if not isinstance(value, dict) or part not in value:
                deleted = isinstance(value, dict) and value.get("_delete_")
                return len(parts) if deleted else level
            value = value[part]
        return len(parts)

    # A preset is sound by itself, so a clash is always to be mended in the user's own file.
    own = [layer for layer in layers if not layer.built_in] or layers
    return max(reversed(own), key=depth).source
