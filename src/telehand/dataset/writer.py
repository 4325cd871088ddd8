"""Appends episodes to a LeRobot dataset, each as one atomic step."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from telehand.dataset import staging, statistics
from telehand.dataset.catalog import Catalog, Entry, write_json
from telehand.dataset.layout import INFO_PATH, Episode, Json, Layout, difference, new_info
from telehand.dataset.v21 import CatalogV21
from telehand.dataset.v30 import CatalogV30
from telehand.errors import UserError

_CATALOGS: dict[str, type[Catalog]] = {"v2.1": CatalogV21, "v3.0": CatalogV30}
_ELSEWHERE = "Nothing was changed. Choose another folder with --dataset."


class DatasetWriter:
    def __init__(self, root: Path, layout: Layout) -> None:
        """Refuses a folder that it cannot append to, and leaves it untouched."""
        self.root, self.layout = root, layout
        try:
            self._made = [folder for folder in (root, *root.parents) if not folder.exists()]
            root.mkdir(parents=True, exist_ok=True)
            self._lock = staging.lock(root)
        except OSError as error:
            raise UserError(f"Cannot use {root} for the dataset: {error.strerror}. {_ELSEWHERE}") from None
        try:
            self._info = self._open()
        except UserError:
            self.close()
            raise

    @property
    def episodes(self) -> int:
        return int(self._info["total_episodes"]) if self._info else 0

    def close(self) -> None:
        with contextlib.suppress(OSError):
            for folder in self._made:
                folder.rmdir()  # only if nothing was saved
        os.close(self._lock)

    def check_sizes(self, sizes: dict[str, tuple[int, int]]) -> None:
        if self._info and (reason := difference(self._info, self.layout, sizes)):
            raise UserError(
                f"The cameras do not fit {self.root}: {reason}. "
                "Set collection.storage.image_height and image_width, or choose another --dataset."
            )

    def append(self, episode: Episode, folder: Path) -> int:
        """`folder` is the staging folder that holds the episode's videos. Call `publish` next."""
        self.publish()
        self._info = self._read_info()
        sizes = {key: video.size for key, video in episode.videos.items()}
        self.check_sizes(sizes)
        info = self._info or new_info(self.layout, sizes)
        # Read anew each time: a review tool may have edited the lists since the last take.
        catalog = self._read_catalog(info)
        tasks = catalog.tasks if episode.task in catalog.tasks else [*catalog.tasks, episode.task]
        index, length = int(info["total_episodes"]), len(episode.capture_time_s)

        frames = np.arange(length, dtype=np.int64)
        columns: dict[str, NDArray[Any]] = {
            **episode.columns,
            "timestamp": (frames / self.layout.fps).astype(np.float32),
            "capture_time": episode.capture_time_s,
            "frame_index": frames,
            "episode_index": np.full_like(frames, index),
            "index": frames + info["total_frames"],
            "task_index": np.full_like(frames, tasks.index(episode.task)),
        }
        table = pa.table({name: _arrow(values) for name, values in columns.items()})
        pq.write_table(table, staging.place(folder, catalog.data_path()))
        stats = {name: statistics.of_column(values) for name, values in columns.items()}
        for key, video in episode.videos.items():
            (folder / video.file_name).rename(staging.place(folder, catalog.video_path(key)))
            stats[key] = statistics.of_video(video.histogram, length)

        row = {"episode_index": index, "tasks": [episode.task], "length": length} | episode.notes
        info = info | catalog.stage(Entry(row, stats, tasks), folder)
        info |= {"total_episodes": index + 1, "total_frames": info["total_frames"] + length}
        info |= {"total_tasks": len(tasks), "splits": {"train": f"0:{index + 1}"}}
        merged = {
            name: statistics.merge([each[name] for each in (*catalog.stats, stats) if name in each])
            for name in stats
        }
        write_json(staging.place(folder, "meta/stats.json"), merged)
        write_json(staging.place(folder, INFO_PATH), info)
        staging.commit(self.root, folder)
        self._info = info
        return index

    def publish(self) -> None:
        """Moves the appended episode into place. If this fails, the next take or start does it."""
        staging.finish_commit(self.root)

    def _open(self) -> Json | None:
        info = self._read_info()
        if info is None and not all(
            staging.is_ours(p) or p.name == "lost+found" for p in self.root.iterdir()
        ):
            raise UserError(f"{self.root} is not empty, and is not a LeRobot dataset. {_ELSEWHERE}")
        if not os.access(self.root, os.W_OK):
            raise UserError(f"{self.root} is not writable. {_ELSEWHERE}")
        staging.recover(self.root)
        if info:
            self._read_catalog(info)
        return info

    def _read_info(self) -> Json | None:
        path, size = staging.newest(self.root, INFO_PATH), self.layout.image_size
        if not path.exists():
            return None
        try:
            info: Json = json.loads(path.read_bytes())
            reason = difference(
                info, self.layout, dict.fromkeys(self.layout.video_keys, size) if size else {}
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is damaged ({error}). {_ELSEWHERE}") from None
        if reason:
            raise UserError(f"{self.root} holds a dataset with another schema: {reason}. {_ELSEWHERE}")
        return info

    def _read_catalog(self, info: Json) -> Catalog:
        try:
            catalog = _CATALOGS[self.layout.format](self.root, info)
            if len(catalog.stats) != info["total_episodes"]:
                raise ValueError(f"{len(catalog.stats)} episodes are listed, not {info['total_episodes']}")
            if (self.root / catalog.data_path()).exists():
                raise ValueError(f"{catalog.data_path()} exists but is not listed")
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise UserError(f"The metadata in {self.root} is damaged ({error}). {_ELSEWHERE}") from None
        return catalog


def _arrow(values: NDArray[Any]) -> Any:
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]) if values.ndim == 2 else values
