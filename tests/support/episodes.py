"""Reads a dataset's files directly, with none of the writer's code."""

import hashlib
import json

import av
import numpy as np
import pyarrow.parquet as pq


def info_of(root):
    return json.loads((root / "meta/info.json").read_text())


def columns_of(root, episode):
    table = pq.read_table(sorted(root.glob("data/*/*.parquet"))[episode])
    return {name: np.array(values) for name, values in table.to_pydict().items()}


def episode_rows(root):
    """With v3.0's JSON text decoded."""
    if (root / "meta/episodes.jsonl").exists():
        return [json.loads(line) for line in (root / "meta/episodes.jsonl").read_text().splitlines()]
    rows = [row for path in sorted(root.glob("meta/episodes/*/*")) for row in pq.read_table(path).to_pylist()]
    nested = ("quality_issues", "quality_spans")
    return [row | {name: json.loads(row[name] or "[]") for name in nested} for row in rows]


def pictures_of(root, key, episode):
    with av.open(
        sorted(path for path in root.glob("videos/**/*.mp4") if key in path.parts)[episode]
    ) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])


def snapshot(root):
    return {
        path.relative_to(root).as_posix(): path.is_file() and hashlib.sha1(path.read_bytes()).hexdigest()
        for path in root.rglob("*")
    }
