"""LeRobot v2.1's metadata: three JSON Lines files."""

import json
from pathlib import Path

import msgspec
import numpy as np

from telehand.dataset.catalog import Entry
from telehand.dataset.layout import Json
from telehand.dataset.staging import place
from telehand.dataset.statistics import Stats

_EPISODES, _STATS, _TASKS = "meta/episodes.jsonl", "meta/episodes_stats.jsonl", "meta/tasks.jsonl"


class CatalogV21:
    def __init__(self, root: Path, info: Json) -> None:
        self._info, self._index = info, info["total_episodes"]
        # Kept as bytes, so that earlier rows are written back exactly as they were.
        self._lines = {
            name: [line for line in (root / name).read_bytes().splitlines() if line.strip()]
            if self._index
            else []
            for name in (_EPISODES, _STATS, _TASKS)
        }
        if len(self._lines[_EPISODES]) != self._index:
            raise ValueError(f"{_EPISODES} lists {len(self._lines[_EPISODES])} episodes, not {self._index}")
        tasks = {row["task_index"]: row["task"] for row in map(json.loads, self._lines[_TASKS])}
        self.tasks: list[str] = [tasks[index] for index in range(len(tasks))]
        self.stats = [_stats_of(line) for line in self._lines[_STATS]]

    def data_path(self) -> str:
        return self._path("data_path")

    def video_path(self, key: str) -> str:
        return self._path("video_path", video_key=key)

    def stage(self, entry: Entry, folder: Path) -> Json:
        new_tasks = enumerate(entry.tasks[len(self.tasks) :], len(self.tasks))
        added = {
            _EPISODES: [entry.row],
            _STATS: [{"episode_index": self._index, "stats": entry.stats}],
            _TASKS: [{"task_index": index, "task": task} for index, task in new_tasks],
        }
        for name, rows in added.items():
            lines = self._lines[name] + [json.dumps(row, allow_nan=False).encode() for row in rows]
            place(folder, name).write_bytes(b"\n".join(lines) + b"\n")
        cameras = sum(feature["dtype"] == "video" for feature in self._info["features"].values())
        chunks = self._index // self._info["chunks_size"] + 1
        return {"total_videos": (self._index + 1) * cameras, "total_chunks": chunks}

    def _path(self, template: str, **fields: str) -> str:
        chunk = self._index // self._info["chunks_size"]
        return str(self._info[template].format(episode_chunk=chunk, episode_index=self._index, **fields))


def _stats_of(line: bytes) -> dict[str, Stats]:
    try:
        stats = msgspec.json.decode(line)["stats"]  # with touch, a line holds ten thousand numbers
    except msgspec.DecodeError as error:
        raise ValueError(f"{_STATS}: {error}") from None
    return {
        feature: {name: np.array(value, np.float64) for name, value in each.items() if value is not None}
        for feature, each in stats.items()
    }
