"""LeRobot v3.0's metadata: Parquet tables of episodes and tasks. Each episode gets its own files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from telehand.dataset.catalog import Entry
from telehand.dataset.layout import Json
from telehand.dataset.staging import place
from telehand.dataset.statistics import Stats

_TASKS = "meta/tasks.parquet"
_EPISODES = "meta/episodes/chunk-{:03d}/file-{:03d}.parquet"
# Unless pandas is told that `task` is the index, LeRobot hands out task numbers in place of instructions.
_TASKS_FOR_PANDAS = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy, "metadata": None}
        for name, pandas, numpy in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


class CatalogV30:
    def __init__(self, root: Path, info: Json) -> None:
        self._info = info
        self._video_keys = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
        self._tables = [_read(path) for path in sorted(root.glob("meta/episodes/*/*.parquet"))]
        self._rows = [row for table in self._tables for row in _file_numbers_of(table)]
        self.stats = [stats for table in self._tables for stats in _stats_of(table)]
        self.tasks: list[str] = []
        if self._rows:
            tasks = _read(root / _TASKS).sort_by("task_index")
            self.tasks = tasks.drop_columns("task_index").column(0).to_pylist()

    def data_path(self) -> str:
        chunk, file = self._next_file("data")
        return str(self._info["data_path"].format(chunk_index=chunk, file_index=file))

    def video_path(self, key: str) -> str:
        chunk, file = self._next_file(f"videos/{key}")
        return str(self._info["video_path"].format(video_key=key, chunk_index=chunk, file_index=file))

    def stage(self, entry: Entry, folder: Path) -> Json:
        length, start = entry.row["length"], self._info["total_frames"]
        # As JSON text, nested notes have one column type whether they are empty or not.
        row = {
            name: json.dumps(value) if isinstance(value, list | dict) and name != "tasks" else value
            for name, value in entry.row.items()
        }
        row |= {"dataset_from_index": start, "dataset_to_index": start + length}
        last = self._last_file("meta/episodes") or (0, 0)
        files = {
            prefix: self._next_file(prefix) for prefix in ("data", *(f"videos/{k}" for k in self._video_keys))
        }
        for prefix, (chunk, file) in (files | {"meta/episodes": last}).items():
            row |= {f"{prefix}/chunk_index": chunk, f"{prefix}/file_index": file}
        for key in self._video_keys:
            row |= {
                f"videos/{key}/from_timestamp": 0.0,
                f"videos/{key}/to_timestamp": length / self._info["fps"],
            }
        for feature, stats in entry.stats.items():
            row |= {f"stats/{feature}/{name}": value for name, value in stats.items()}

        table = pa.Table.from_pylist([row])
        if len(self._tables) > 1:  # LeRobot needs the same columns in all of them
            table = table.select(
                [name for name in table.column_names if name in self._tables[-1].column_names]
            )
        table = pa.concat_tables([*self._tables[-1:], table], promote_options="permissive")
        pq.write_table(table.replace_schema_metadata(None), place(folder, _EPISODES.format(*last)))
        tasks = pa.table({"task_index": list(range(len(entry.tasks))), "task": entry.tasks})
        pq.write_table(
            tasks.replace_schema_metadata({"pandas": json.dumps(_TASKS_FOR_PANDAS)}), place(folder, _TASKS)
        )
        return {}

    def _last_file(self, prefix: str) -> tuple[int, int] | None:
        return max(
            ((row[f"{prefix}/chunk_index"], row[f"{prefix}/file_index"]) for row in self._rows), default=None
        )

    def _next_file(self, prefix: str) -> tuple[int, int]:
        chunk, file = self._last_file(prefix) or (0, -1)
        return (chunk, file + 1) if file + 1 < self._info["chunks_size"] else (chunk + 1, 0)


def _read(path: Path) -> Any:
    # Not `read_table`, which would make a column of any `a=b` among the folders above.
    with pq.ParquetFile(path) as file:
        return file.read()


def _file_numbers_of(table: Any) -> list[Json]:
    names = [name for name in table.column_names if name.endswith(("/chunk_index", "/file_index"))]
    return list(table.select(names).to_pylist())


def _stats_of(table: Any) -> list[dict[str, Stats]]:
    episodes: list[dict[str, Stats]] = [{} for _ in range(len(table))]
    for column in table.column_names:
        if column.startswith("stats/"):
            feature, _, name = column.removeprefix("stats/").rpartition("/")
            for stats, value in zip(episodes, _values_of(table[column]), strict=True):
                stats.setdefault(feature, {})[name] = value
    return episodes


def _values_of(column: Any) -> Any:
    """As arrays where they are flat: with touch, Python's lists would take seconds for a large dataset."""
    is_flat = pa.types.is_list(column.type) and pa.types.is_floating(column.type.value_type)
    if not is_flat or column.null_count or not len(column):
        return column.to_pylist()
    return np.asarray(column.combine_chunks().flatten()).reshape(len(column), -1)
