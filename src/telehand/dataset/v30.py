"""LeRobot v3.0's metadata: Parquet tables of episodes and tasks. Each episode gets its own files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from telehand.dataset.catalog import Entry, OnStats
from telehand.dataset.layout import Json
from telehand.dataset.staging import place
from telehand.dataset.statistics import Stats

_TASKS = "meta/tasks.parquet"
_LISTS = "meta/episodes"
_EPISODES = "meta/episodes/chunk-{:03d}/file-{:03d}.parquet"
_ROWS_PER_FILE = 20  # Parquet cannot be appended to, so each save rewrites the last file of episodes
# Unless pandas is told that `task` is the index, LeRobot hands out task numbers in place of instructions.
TASKS_FOR_PANDAS = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy, "metadata": None}
        for name, pandas, numpy in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


class CatalogV30:
    appended: tuple[str, ...] = ()

    def __init__(self, root: Path, info: Json, on_stats: OnStats) -> None:
        self._root, self._info = root, info
        self._video_keys = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
        self._prefixes = ["data", *(f"videos/{key}" for key in self._video_keys)]
        self._last_files: dict[str, tuple[int, int]] = {}
        self._last_list: Any = None
        self.episodes = 0
        for path in self._lists():
            self._last_list = table = _read(path)
            self.episodes += len(table)
            self._note_files(table)
            for stats in _stats_of(table):
                on_stats(stats)
        self.tasks: list[str] = []
        if self.episodes:
            tasks = _read(root / _TASKS).sort_by("task_index")
            self.tasks = tasks.drop_columns("task_index").column(0).to_pylist()

    def watched(self) -> list[str]:
        return [_TASKS, _EPISODES.format(*self._last_files.get(_LISTS, (0, 0)))]

    def data_path(self) -> str:
        chunk, file = self._next_file("data")
        return str(self._info["data_path"].format(chunk_index=chunk, file_index=file))

    def video_path(self, key: str) -> str:
        chunk, file = self._next_file(f"videos/{key}")
        return str(self._info["video_path"].format(video_key=key, chunk_index=chunk, file_index=file))

    def stage(self, entry: Entry, folder: Path) -> Json:
        is_full = not self.episodes or len(self._last_list) >= _ROWS_PER_FILE
        listed_in = self._next_file(_LISTS) if is_full else self._last_files[_LISTS]
        row = self._row(entry, listed_in)
        table = pa.table({name: pa.array([value], _type_of(value)) for name, value in row.items()})
        self._note_files(table)
        if self.episodes:
            both = _joined(self._last_list.slice(0, 0) if is_full else self._last_list, table)
            if both.schema != self._last_list.schema:  # LeRobot needs the same columns in all of the files
                for path in self._lists():
                    widened = _joined(both.slice(0, 0), _read(path))
                    _write(widened, place(folder, path.relative_to(self._root).as_posix()))
            table = both
        _write(table, place(folder, _EPISODES.format(*listed_in)))
        self._last_list, self.episodes = table, self.episodes + 1
        if new_tasks := [task for task in entry.row["tasks"] if task not in self.tasks]:
            self.tasks += new_tasks
            tasks = pa.table({"task_index": list(range(len(self.tasks))), "task": self.tasks})
            pq.write_table(
                tasks.replace_schema_metadata({"pandas": json.dumps(TASKS_FOR_PANDAS)}),
                place(folder, _TASKS),
            )
        return {}

    def _row(self, entry: Entry, listed_in: tuple[int, int]) -> Json:
        length, start = entry.row["length"], entry.first_row
        # As JSON text, nested notes have one column type whether they are empty or not.
        row = {
            name: json.dumps(value) if isinstance(value, list | dict) and name != "tasks" else value
            for name, value in entry.row.items()
        }
        row |= {"dataset_from_index": start, "dataset_to_index": start + length}
        files = {prefix: self._next_file(prefix) for prefix in self._prefixes}
        for prefix, (chunk, file) in (files | {_LISTS: listed_in}).items():
            row |= {f"{prefix}/chunk_index": chunk, f"{prefix}/file_index": file}
        for key in self._video_keys:
            row |= {
                f"videos/{key}/from_timestamp": 0.0,
                f"videos/{key}/to_timestamp": length / self._info["fps"],
            }
        for feature, stats in entry.stats.items():
            row |= {f"stats/{feature}/{name}": value for name, value in stats.items()}
        return row

    def _lists(self) -> list[Path]:
        return sorted(self._root.glob(f"{_LISTS}/*/*.parquet"))

    def _note_files(self, table: Any) -> None:
        for prefix in (*self._prefixes, _LISTS) if len(table) else ():
            numbers = (table[f"{prefix}/{name}"].to_pylist() for name in ("chunk_index", "file_index"))
            self._last_files[prefix] = max(self._last_files.get(prefix, (0, 0)), *zip(*numbers, strict=True))

    def _next_file(self, prefix: str) -> tuple[int, int]:
        chunk, file = self._last_files.get(prefix, (0, -1))
        return (chunk, file + 1) if file + 1 < self._info["chunks_size"] else (chunk + 1, 0)


def _type_of(value: Any) -> Any:
    """Arrow's own guessing tries two imports for each column, which would take half of a save's time."""
    if isinstance(value, list) and value:
        return pa.list_(_type_of(value[0]))
    return {int: pa.int64(), float: pa.float64(), str: pa.string()}.get(type(value))


def _joined(first: Any, second: Any) -> Any:
    return pa.concat_tables([first, second], promote_options="permissive").combine_chunks()


def _write(table: Any, path: Path) -> None:
    pq.write_table(table.replace_schema_metadata(None), path, use_dictionary=False, write_statistics=False)


def _read(path: Path) -> Any:
    # Not `read_table`, which would make a column of any `a=b` among the folders above.
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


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
