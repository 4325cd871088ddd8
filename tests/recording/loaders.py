"""Holds datasets against the made-up takes that went into them, directly and through LeRobot's loaders."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from telehand.dataset.tools.check import check
from tests.support import lerobot_peers
from tests.support.episodes import columns_of, info_of, pictures_of
from tests.support.takes import ROBOT, qpos_of, rgb_of
from tests.support.waiting import require

# One process for all, since a loader takes long to import.
_DUMP_EACH = """
import runpy, sys
script, *roots = sys.argv[1:]
for root in roots:
    sys.argv[1:] = [root]
    runpy.run_path(script)
"""


def _names(root):
    features = list(info_of(root)["features"])
    keys = {index: f"observation.images.{camera}" for index, camera in enumerate(ROBOT.cameras)}
    return features[0], {index: key for index, key in keys.items() if key in features}


def assert_holds(root, episodes):
    """`episodes` lists each one's take and length."""
    assert check(root) == []
    assert info_of(root)["total_episodes"] == len(episodes)
    state, keys = _names(root)
    for index, (take, length) in enumerate(episodes):
        states = [qpos_of(take, frame) for frame in range(length)]
        np.testing.assert_allclose(columns_of(root, index)[state], states, atol=1e-6)
        for camera, key in keys.items():
            colours = [rgb_of(take, frame, camera) for frame in range(length)]
            np.testing.assert_allclose(pictures_of(root, key, index).mean((1, 2)), colours, atol=8)


def assert_lerobot_reads(datasets):
    """`datasets` gives the episodes of each root, as for `assert_holds`. They are of one format."""
    first = next(iter(datasets))
    release = lerobot_peers.RELEASES[info_of(first)["codebase_version"]]
    python = Path(__file__).parents[2] / f".peers/lerobot-{release}/bin/python"
    require(python.exists(), f"LeRobot {release}; run ./run test --peers")
    script = Path(lerobot_peers.__file__).with_name("lerobot_dump.py")
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(first.parent / "hub")}
    command = [python, "-P", "-c", _DUMP_EACH, script, *datasets]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-3000:]
    dumps = [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]
    for (root, episodes), dump in zip(datasets.items(), dumps, strict=True):
        state, keys = _names(root)
        wanted = [(index, take, frame) for index, (take, n) in enumerate(episodes) for frame in range(n)]
        for got, (index, take, frame) in zip(dump["frames"], wanted, strict=True):
            assert (got["episode_index"], got["frame_index"]) == (index, frame)
            np.testing.assert_allclose(got[state], qpos_of(take, frame), atol=1e-6)
            for camera, key in keys.items():
                np.testing.assert_allclose(np.mean(got[key], (1, 2)), rgb_of(take, frame, camera), atol=8)
