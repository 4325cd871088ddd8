"""One take, from its first sample to an episode on disk. Video is encoded as the rows complete."""

from collections.abc import Mapping, Sequence

import numpy as np

from telehand.config.schema import Config
from telehand.dataset import staging
from telehand.dataset.layout import Episode
from telehand.dataset.video import VideoWriter
from telehand.dataset.writer import DatasetWriter
from telehand.errors import BadMessage, UserError
from telehand.kinematics.model import Kinematics
from telehand.links.camera import Picture
from telehand.protocol import takes
from telehand.protocol.hand_models import Side
from telehand.protocol.parsing import Buffer
from telehand.protocol.robot import Image, Qpos, decode_pictures
from telehand.recorder.align import Aligner, Row
from telehand.recorder.columns import recorded_cameras, touch_columns, touch_sides, vectors_of
from telehand.recorder.quality import Quality
from telehand.robots.description import Robot

_CAMERA_START_S = 3.0
_LONGEST_GAP_S = 5.0  # in the robot's feedback; beyond it, filling in rows would be making data up


class Interrupted(Exception):
    """The take cannot go on, but what it has is worth saving."""


class Take:
    def __init__(self, start: takes.Start, config: Config, robot: Robot, writer: DatasetWriter) -> None:
        self.id, self.task, self.writer = start.take_id, start.task, writer
        self._video_keys = recorded_cameras(config)
        cameras, sides = list(self._video_keys), touch_sides(robot)
        self._robot_cameras = [camera for camera in cameras if camera not in config.cameras]
        self._bgr_cameras = self._robot_cameras if config.transport.convert_bgr_to_rgb else []
        self._aligner = Aligner(writer.layout.fps, cameras, set(robot.gripper_slots.values()), sides)
        self._quality = Quality(config.collection, cameras)
        self._videos: dict[str, VideoWriter] = {}
        self._grid_s: list[float] = []
        self._states: list[Qpos] = []
        self._actions: list[Qpos] = []
        self._touch: dict[Side, list[bytes | None]] = {side: [] for side in sides}
        self._observed_s: tuple[float, float] | None = None  # the first and the last
        self.warning = ""
        self._folder = staging.begin(writer.root)

    @property
    def frames(self) -> int:
        return len(self._grid_s)

    def add_action(self, sent: takes.Sent) -> None:
        self._aligner.add_action(sent.robot_time_s, sent.qpos)

    def add_touch(self, touched: takes.Touched) -> None:
        self._aligner.add_touch(touched.side, touched.robot_time_s, touched.pads)

    def flag(self, code: str, detail: str) -> None:
        self._quality.flag(code, detail)

    def add_observation(
        self, observed: takes.Observed, raw: Buffer, local: Mapping[str, Sequence[Picture]]
    ) -> None:
        """`raw` holds the robot's own pictures, and `local` those of the cameras that this machine reads."""
        time_s = observed.robot_time_s
        first_s, last_s = self._observed_s or (time_s, time_s)
        if not 0 <= time_s - last_s <= _LONGEST_GAP_S:
            detail = f"the robot's feedback jumped by {time_s - last_s:+.1f} s"
            self._quality.flag("non_monotonic_timestamp" if time_s < last_s else "interrupted", detail)
            raise Interrupted(detail)
        self._observed_s = (first_s, time_s)
        self._aligner.add_state(time_s, observed.qpos)
        if raw and self._robot_cameras:
            self._add_robot_pictures(raw)
        for camera, pictures in local.items():
            for local_s, rgb in pictures:
                if (taken_s := local_s - observed.clock_offset_s) >= first_s:
                    self._add_picture(camera, taken_s, rgb)
        if time_s - first_s > _CAMERA_START_S and self._aligner.silent_cameras():
            raise UserError(self._why_empty())
        for row in self._aligner.rows():
            self._write(row)

    def save(self, kinematics: Kinematics) -> takes.Finished:
        for row in self._aligner.rows(at_end=True):
            self._write(row)
        if not self.frames:
            raise UserError(self._why_empty())
        videos = {self._video_keys[camera]: video.finish() for camera, video in self._videos.items()}
        columns = vectors_of(self.writer.layout, kinematics, self._states, self._actions)
        columns |= touch_columns(self._touch)
        notes = self._quality.notes(self._grid_s)
        index = self.writer.append(
            Episode(self.task, columns, np.array(self._grid_s), videos, notes), self._folder
        )
        message = f"Saved episode {index} ({self.frames / self.writer.layout.fps:.1f} s)."
        try:
            self.writer.publish()
        except OSError as error:
            message += f" It is on disk but not listed yet ({error.strerror}); the next start lists it."
        if issues := notes["quality_issues"]:
            message += f" Marked red: {'; '.join(issue['detail'] for issue in issues)}."
        return takes.Finished(self.id, message, index, self.frames, notes["quality"], str(self.writer.root))

    def discard(self) -> None:
        for video in self._videos.values():
            video.abandon()
        staging.discard(self._folder)

    def _add_robot_pictures(self, raw: Buffer) -> None:
        try:
            for camera, (taken_s, image) in decode_pictures(raw, self._robot_cameras).items():
                self._add_picture(camera, taken_s, image)
        except BadMessage as error:
            self.warning = f"invalid robot observation: {error}"
            self._quality.flag("invalid_image_shape", str(error))

    def _add_picture(self, camera: str, taken_s: float, image: Image) -> None:
        if self._aligner.add_picture(camera, taken_s, image):
            self._quality.saw_picture(camera, taken_s)

    def _write(self, row: Row) -> None:
        if not self.frames:
            self._open_videos(row)
        for camera, (taken_s, image) in row.pictures.items():
            self._videos[camera].write(image)
            self._quality.used_picture(camera, taken_s - row.time_s)
        self._grid_s.append(row.time_s)
        self._states.append(row.qpos)
        self._actions.append(row.action)
        for side, pads in row.touch.items():
            self._touch[side].append(pads)

    def _open_videos(self, row: Row) -> None:
        layout = self.writer.layout
        sizes = {
            # yuv420p needs even sides.
            camera: layout.image_size or (image.shape[0] // 2 * 2, image.shape[1] // 2 * 2)
            for camera, (_, image) in row.pictures.items()
        }
        self.writer.check_sizes({self._video_keys[camera]: size for camera, size in sizes.items()})
        for camera, size in sizes.items():
            path = self._folder / f"{self._video_keys[camera]}.mp4"
            self._videos[camera] = VideoWriter(path, layout.fps, size, camera in self._bgr_cameras)

    def _why_empty(self) -> str:
        if self._observed_s and (silent := self._aligner.silent_cameras()):
            fix = self.warning or "Check the cameras, or list them in transport.disabled_cameras"
            return f"No picture came from {', '.join(silent)}. {fix}."
        return "It has no frames: no action was sent while it ran."
