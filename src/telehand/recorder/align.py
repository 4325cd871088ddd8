"""Puts joints, actions and pictures on one even grid of capture times, while they stream in.

The grid starts on a picture, once every stream has begun. At each point, joints are interpolated, grippers
hold their previous reading, the action is the last one that was sent, and each camera gives its nearest
picture. All times are on the robot's clock.
"""

import math
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from telehand.protocol.robot import Image, Qpos

T = TypeVar("T")

# How long a row waits for a slow camera before using its last picture. It bounds the memory in use.
CAMERA_PATIENCE_S = 0.5


class Row(NamedTuple):
    time_s: float
    qpos: Qpos
    action: Qpos
    pictures: dict[str, tuple[float, Image]]


class _Stream(Generic[T]):
    def __init__(self) -> None:
        self.samples: deque[tuple[float, T]] = deque()

    @property
    def last_s(self) -> float:
        return self.samples[-1][0] if self.samples else -math.inf

    def around(self, time_s: float) -> tuple[tuple[float, T], tuple[float, T]]:
        """The samples on either side of `time_s`. Earlier ones are dropped."""
        while len(self.samples) > 1 and self.samples[1][0] <= time_s:
            self.samples.popleft()
        return self.samples[0], self.samples[min(1, len(self.samples) - 1)]


class Aligner:
    def __init__(self, fps: int, cameras: Sequence[str], gripper_slots: Collection[int]) -> None:
        self._fps, self._gripper_slots = fps, gripper_slots
        self._state: _Stream[Qpos] = _Stream()
        self._actions: _Stream[Qpos] = _Stream()
        self._cameras: dict[str, _Stream[Image]] = {camera: _Stream() for camera in cameras}
        self._start_s: float | None = None
        self._rows = 0

    def add_state(self, time_s: float, qpos: Qpos) -> None:
        self._state.samples.append((time_s, qpos))

    def add_action(self, time_s: float, qpos: Qpos) -> None:
        self._actions.samples.append((max(time_s, self._actions.last_s), qpos))

    def add_picture(self, camera: str, time_s: float, image: Image) -> bool:
        """Returns false for a picture that is not newer than the last."""
        stream = self._cameras[camera]
        if is_new := time_s > stream.last_s:
            stream.samples.append((time_s, image))
        return is_new

    def silent_cameras(self) -> list[str]:
        return [camera for camera, stream in self._cameras.items() if not stream.samples]

    def rows(self) -> Iterator[Row]:
        """The rows that no later sample can change."""
        if self._start_s is None:
            self._start_s = self._find_start()
        while self._start_s is not None:
            time_s = self._start_s + self._rows / self._fps
            waited_s = self._state.last_s - time_s + 1e-9
            cameras_passed = all(stream.last_s + 1e-9 >= time_s for stream in self._cameras.values())
            if waited_s < 0 or not (cameras_passed or waited_s > CAMERA_PATIENCE_S):
                return
            self._rows += 1
            pictures = {
                camera: min(stream.around(time_s), key=lambda sample: abs(sample[0] - time_s))
                for camera, stream in self._cameras.items()
            }
            yield Row(time_s, self._state_at(time_s), self._actions.around(time_s)[0][1], pictures)

    def _find_start(self) -> float | None:
        streams: list[_Stream[Any]] = [self._state, self._actions, *self._cameras.values()]
        if all(stream.samples for stream in streams):
            begun_s = max(stream.samples[0][0] for stream in streams)
            # In phase with the first camera, its pictures fall on the grid instead of between two points.
            lead = next(iter(self._cameras.values()), self._state)
            start_s = next((time_s for time_s, _ in lead.samples if time_s >= begun_s), None)
            if start_s is not None or self._state.last_s - begun_s > CAMERA_PATIENCE_S:
                return begun_s if start_s is None else start_s
        else:
            for stream in streams:
                if stream.samples:
                    stream.around(self._state.last_s - CAMERA_PATIENCE_S)
        return None

    def _state_at(self, time_s: float) -> Qpos:
        (before_s, before), (after_s, after) = self._state.around(time_s)
        share = (time_s - before_s) / (after_s - before_s) if after_s > before_s else 0.0
        return tuple(
            a if slot in self._gripper_slots else a + share * (b - a)
            for slot, (a, b) in enumerate(zip(before, after, strict=True))
        )
