"""What differs between LeRobot's formats: where files go, and how episodes and tasks are listed."""

import json
from pathlib import Path
from typing import NamedTuple, Protocol

from telehand.dataset.layout import Json
from telehand.dataset.statistics import Stats


class Entry(NamedTuple):
    row: Json  # `episode_index`, `tasks`, `length`, and the recorder's notes
    stats: dict[str, Stats]  # by feature
    tasks: list[str]  # all of the dataset's, in order, with this episode's among them


class Catalog(Protocol):
    """A dataset's metadata as it is on disk."""

    tasks: list[str]
    stats: list[dict[str, Stats]]  # by episode

    def __init__(self, root: Path, info: Json) -> None: ...

    def data_path(self) -> str:
        """Of the next episode, relative to the root."""

    def video_path(self, key: str) -> str: ...

    def stage(self, entry: Entry, folder: Path) -> Json:
        """Writes the lists, with `entry` added, into `folder`. Returns this format's totals."""


def write_json(path: Path, value: Json) -> None:
    path.write_text(json.dumps(value, indent=4, allow_nan=False) + "\n")
