"""LeRobot's own loaders, each in the environment that `scripts/lerobot-peers` made for it."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

from tests.support.episodes import columns_of, info_of, pictures_of
from tests.support.waiting import require

RELEASES = {"v2.1": "0.3.3", "v3.0": "0.6.1"}


def load_with_lerobot(root, policy=False):
    """Each picture comes back as the mean colours of its quarters, shaped [3, 2, 2].

    With `policy`, for v3.0, the result also tells what an ACT policy makes of the columns.
    """
    release = RELEASES[info_of(root)["codebase_version"]]
    python = Path(__file__).parents[2] / f".peers/lerobot-{release}/bin/python"
    require(python.exists(), f"LeRobot {release}; run ./run test --peers")
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(root.parent / "hub")}
    command = [python, "-P", Path(__file__).with_name("lerobot_dump.py"), root, *["policy"] * policy]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-3000:]
    loaded = json.loads(result.stdout.splitlines()[-1])
    assert loaded["version"] == release
    return loaded


def assert_lerobot_reads_what_is_stored(root):
    info, frames = info_of(root), load_with_lerobot(root)["frames"]
    assert len(frames) == info["total_frames"] > 0
    for episode in range(info["total_episodes"]):
        own, columns = (
            [frame for frame in frames if frame["episode_index"] == episode],
            columns_of(root, episode),
        )
        for key, feature in info["features"].items():
            loaded = np.array([frame[key] for frame in own])
            if feature["dtype"] == "video":
                height, width, _ = feature["shape"]
                quarters = (
                    pictures_of(root, key, episode).reshape(-1, 2, height // 2, 2, width // 2, 3).mean((2, 4))
                )
                np.testing.assert_allclose(loaded, quarters.transpose(0, 3, 1, 2), atol=0.05)
            else:
                np.testing.assert_allclose(loaded, columns[key], rtol=1e-6)
    return frames
