"""Watches a take's cameras: EVA-Client's alignment figures, and whether a picture has frozen."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from telehand.config.schema import Storage
from telehand.dataset.layout import Json
from telehand.protocol.robot import Image, Qpos
from telehand.recorder.align import Row
from telehand.recorder.journal import Mark
from telehand.robots.description import Robot

FROZEN_S = 1.0
_MOVED_RAD = 0.2  # of one joint: no camera that watches the arm can miss it
_LIVE_SHARE = 0.5  # of its values, which a sensor's noise changes from one picture to the next
_SAMPLE_EVERY_PIXELS = 8


class Quality:
    def __init__(self, storage: Storage, robot: Robot, cameras: Sequence[str]) -> None:
        self._fps = storage.fps
        self._tolerance_s = storage.image_skew_tolerance_sec or 1 / (2 * (self._fps - 1))
        self._streams = {camera: _Stream(self._tolerance_s) for camera in cameras}
        self._watches = {camera: _Watch(_joints_in_view(robot, camera)) for camera in cameras}
        self._skews_s = dict.fromkeys(cameras, 0.0)
        self.frozen: dict[str, str] = {}  # by camera, what is wrong with it now

    def saw_picture(self, camera: str, time_s: float) -> None:
        self._streams[camera].add(time_s)

    def marks(self, row: Row) -> Iterator[Mark]:
        for camera, (taken_s, image) in row.pictures.items():
            skew_s, watch = abs(taken_s - row.time_s), self._watches[camera]
            self._skews_s[camera] = max(self._skews_s[camera], skew_s)
            if skew_s > self._tolerance_s:
                yield Mark(
                    "image_skew_exceeded", f"a picture of {camera} missed its row", row.time_s, row.time_s
                )
            is_stuck, is_silent = (
                watch.is_stuck(row.time_s, image, row.qpos),
                row.time_s - taken_s >= FROZEN_S,
            )
            if is_silent or (is_stuck and skew_s < FROZEN_S / 4):
                from_s = row.time_s if camera in self.frozen else watch.same_since_s if is_stuck else taken_s
                self.frozen[camera] = f"camera {camera} {'gives no picture' if is_silent else 'is frozen'}"
                yield Mark("frozen_camera", self.frozen[camera], from_s, row.time_s)
            else:
                self.frozen.pop(camera, None)

    def notes(self) -> Json:
        return {
            "collection_fps": float(self._fps),
            "alignment_fps": float(self._fps),
            "alignment_image_skew_tolerance_sec": self._tolerance_s,
            "alignment_image_max_skew_sec": self._skews_s,
            "alignment_image_stream_stats": {name: stream.notes() for name, stream in self._streams.items()},
        }


class _Watch:
    """Identical pictures alone prove nothing: a noiseless camera gives them of any still scene.

    They count once a noisy picture has stopped dead, or an arm that the camera should see has moved.
    """

    def __init__(self, joint_slots: list[int]) -> None:
        self._slots = joint_slots
        self._image: Image = np.zeros((0, 0, 3), np.uint8)
        self._joints_then = np.zeros(len(joint_slots))
        self.same_since_s = -math.inf
        self._live_changes = 0  # in a row, up to the last one
        self._should_differ = False

    def is_stuck(self, time_s: float, image: Image, qpos: Qpos) -> bool:
        joints, last, self._image = np.take(qpos, self._slots), self._image, image
        if image is not last and (share := _changed_share(image, last)):
            self._live_changes = self._live_changes + 1 if share > _LIVE_SHARE else 0
            self.same_since_s, self._joints_then, self._should_differ = time_s, joints, self._live_changes > 5
        self._should_differ |= bool((np.abs(joints - self._joints_then) > _MOVED_RAD).any())
        return self._should_differ and time_s - self.same_since_s >= FROZEN_S


def _changed_share(image: Image, last: Image) -> float:
    if image.shape != last.shape:
        return 1.0
    sample = np.s_[::_SAMPLE_EVERY_PIXELS, ::_SAMPLE_EVERY_PIXELS]
    return float((image[sample] != last[sample]).mean()) or (not np.array_equal(image, last)) / image.size


def _joints_in_view(robot: Robot, camera: str) -> list[int]:
    """A camera that is named after one side need not see the other arm."""
    sides = [side for side in ("left", "right") if side in camera.lower()]
    arms = [arm for arm in robot.arms if any(side in arm.name.lower() for side in sides)] or robot.arms
    slots = range(len(robot.initial_qpos))
    return [slot for arm in arms for slot in slots[robot.joint_slots[arm.name]]]


class _Stream:
    def __init__(self, tolerance_s: float) -> None:
        self._tolerance_s = tolerance_s
        self._count = self._long_gaps = 0
        self._first_s = self._last_s = self._worst_s = self._worst_from_s = 0.0
        self._gaps: Counter[float] = Counter()  # rounded, so that they take no more room as the take goes on

    def add(self, time_s: float) -> None:
        if self._count:
            gap_s = time_s - self._last_s
            self._gaps[float(f"{gap_s:.3g}")] += 1
            # A grid point in the middle of a gap is half of it away from the nearest picture.
            self._long_gaps += gap_s > 2 * self._tolerance_s
            if gap_s > self._worst_s:
                self._worst_s, self._worst_from_s = gap_s, self._last_s
        else:
            self._first_s = self._worst_from_s = time_s
        self._count, self._last_s = self._count + 1, time_s

    def notes(self) -> Json:
        span_s, gaps_s = self._last_s - self._first_s, sorted(self._gaps)
        rank = np.searchsorted(np.cumsum([self._gaps[gap] for gap in gaps_s]), 0.99 * (self._count - 1))
        return {
            "sample_count": self._count,
            "start_time": self._first_s,
            "end_time": self._last_s,
            "estimated_hz": (self._count - 1) / span_s if span_s else 0.0,
            "max_gap_sec": self._worst_s,
            "p99_gap_sec": min(gaps_s[rank], self._worst_s) if gaps_s else 0.0,
            "gaps_over_tolerance": self._long_gaps,
            "max_gap_start_time": self._worst_from_s,
            "max_gap_end_time": self._worst_from_s + self._worst_s,
        }
