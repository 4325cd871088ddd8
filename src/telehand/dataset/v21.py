"""LeRobot v2.1's metadata: three JSON Lines files, which only grow."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from telehand.dataset.catalog import Entry, OnStats
from telehand.dataset.layout import Json
from telehand.dataset.staging import place

_EPISODES, _STATS, _TASKS = "meta/episodes.jsonl", "meta/episodes_stats.jsonl", "meta/tasks.jsonl"


class CatalogV21:
    appended: tuple[str, ...] = (_EPISODES, _STATS, _TASKS)

    def __init__(self, root: Path, info: Json, on_stats: OnStats) -> None:
        self._root, self._info, self.episodes = root, info, 0
        for row in self._rows(_STATS):
            on_stats(row["stats"])
            self.episodes += 1
        if (listed := sum(1 for _ in self._rows(_EPISODES))) != self.episodes:
            raise ValueError(f"{_EPISODES} lists {listed} episodes, and {_STATS} {self.episodes}")
        tasks = {row["task_index"]: row["task"] for row in self._rows(_TASKS)}
        self.tasks: list[str] = [tasks[index] for index in range(len(tasks))]

    def watched(self) -> list[str]:
        return list(self.appended)

    def data_path(self) -> str:
        return self._path("data_path")

    def video_path(self, key: str) -> str:
        return self._path("video_path", video_key=key)

    def stage(self, entry: Entry, folder: Path) -> Json:
        self._stage_line(folder, _EPISODES, entry.row)
        self._stage_line(folder, _STATS, {"episode_index": self.episodes, "stats": entry.stats})
        if (task := entry.row["tasks"][0]) not in self.tasks:
            self._stage_line(folder, _TASKS, {"task_index": len(self.tasks), "task": task})
            self.tasks.append(task)
        cameras = sum(feature["dtype"] == "video" for feature in self._info["features"].values())
        chunks = self.episodes // self._info["chunks_size"] + 1
        self.episodes += 1
        return {"total_videos": self.episodes * cameras, "total_chunks": chunks}

    def _stage_line(self, folder: Path, name: str, row: Json) -> None:
        line = json.dumps(row, allow_nan=False).encode() + b"\n"
        if (path := self._root / name).exists() and (size := path.stat().st_size):
            with path.open("rb") as file:
                if os.pread(file.fileno(), 1, size - 1) != b"\n":  # as some editors leave it
                    line = b"\n" + line
        place(folder, name).write_bytes(line)

    def _rows(self, name: str) -> Iterator[Any]:
        if self._info["total_episodes"] or (self._root / name).exists():
            # With touch, a line of statistics holds ten thousand numbers. The other lists may hold a NaN.
            decode = msgspec.json.decode if name == _STATS else json.loads
            with (self._root / name).open("rb") as file:
                yield from (decode(line) for line in file if line.strip())

    def _path(self, template: str, **fields: str) -> str:
        chunk = self.episodes // self._info["chunks_size"]
        return str(self._info[template].format(episode_chunk=chunk, episode_index=self.episodes, **fields))
