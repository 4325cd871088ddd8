"""A running take. Each row goes to the videos and the journal as it completes, and none stays in memory."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from telehand.config.schema import Config
from telehand.dataset.layout import new_info
from telehand.dataset.video import VideoWriter
from telehand.dataset.writer import DatasetWriter
from telehand.errors import BadMessage, UserError
from telehand.kinematics.model import Kinematics
from telehand.links.camera import Picture
from telehand.protocol import takes
from telehand.protocol.parsing import Buffer
from telehand.protocol.robot import Image, decode_pictures
from telehand.recorder import journal
from telehand.recorder.align import Aligner, Row
from telehand.recorder.columns import Values, recorded_cameras, touch_sides
from telehand.recorder.quality import Quality

_CAMERA_START_S = 3.0
_LOST_GAP_S = 0.25  # in the robot's feedback; beyond it, the rows in between are marked
_LONGEST_GAP_S = 5.0  # beyond it, filling in rows would be making data up


class Interrupted(Exception):
    """The take cannot go on, but what it has is worth saving. It holds a quality code and a detail."""


class Take:
    def __init__(self, folder: Path, config: Config, kinematics: Kinematics, writer: DatasetWriter) -> None:
        self._folder, self._writer, robot = folder, writer, kinematics.robot
        self._video_keys = recorded_cameras(config)
        cameras = list(self._video_keys)
        self._robot_cameras = [camera for camera in cameras if camera not in config.cameras]
        self._bgr_cameras = self._robot_cameras if config.transport.convert_bgr_to_rgb else []
        self._aligner = Aligner(
            writer.layout.fps, cameras, set(robot.gripper_slots.values()), touch_sides(robot)
        )
        self._quality = Quality(config.collection.storage, robot, cameras)
        self._values = Values(writer.layout, kinematics)
        self._videos: dict[str, VideoWriter] = {}
        self._row: Any = None  # of the journal's row type
        self._observed_s: tuple[float, float] | None = None  # the first and the last
        self._garbled = ""
        self.frames = 0
        self.journal = journal.Writer(folder)

    @property
    def warnings(self) -> dict[str, str]:
        """By camera, where they are about one."""
        frozen = {camera: f"The {text}. Check it." for camera, text in self._quality.frozen.items()}
        return frozen | ({"": self._garbled} if self._garbled else {})

    def add_action(self, sent: takes.Sent) -> None:
        self._aligner.add_action(sent.robot_time_s, sent.qpos)

    def add_touch(self, touched: takes.Touched) -> None:
        self._aligner.add_touch(touched.side, touched.robot_time_s, touched.pads)

    def mark(self, code: str, detail: str, from_s: float = math.inf, to_s: float = math.inf) -> None:
        """Without times, the last row."""
        self.journal.write(journal.Mark(code, detail, from_s, to_s))

    def add_observation(
        self,
        observed: takes.Observed,
        raw: Buffer,
        local: Mapping[str, Sequence[Picture]],
        problems: Mapping[str, str],
    ) -> None:
        """`raw` holds the robot's own pictures. `local` and `problems` are of the cameras that we read."""
        time_s = observed.robot_time_s
        first_s, last_s = self._observed_s or (time_s, time_s)
        if not 0 <= time_s - last_s <= _LONGEST_GAP_S:
            code = "non_monotonic_timestamp" if time_s < last_s else "interrupted"
            raise Interrupted(code, f"the robot's feedback jumped by {time_s - last_s:+.1f} s")
        if time_s - last_s > _LOST_GAP_S:
            self.mark("samples_lost", "the robot's feedback did not reach the recorder", last_s, time_s)
        for problem in problems.values():
            self.mark("camera_lost", problem, last_s, time_s)
        self._observed_s = (first_s, time_s)
        self._aligner.add_state(time_s, observed.qpos)
        if raw and self._robot_cameras:
            self._add_robot_pictures(raw, time_s)
        for camera, pictures in local.items():
            for local_s, rgb in pictures:
                if (taken_s := local_s - observed.clock_offset_s) >= first_s:
                    self._add_picture(camera, taken_s, rgb)
        if time_s - first_s > _CAMERA_START_S and self._aligner.silent_cameras():
            raise UserError(self.why_empty())
        for row in self._aligner.rows():
            self._write(row)

    def finish(self) -> None:
        for row in self._aligner.rows(at_end=True):
            self._write(row)
        for video in self._videos.values():
            video.finish()
        self._write_figures()
        self.journal.write(journal.Ended())

    def close(self) -> None:
        for video in self._videos.values():
            video.abandon()
        self.journal.close()

    def why_empty(self) -> str:
        if self._observed_s and (silent := self._aligner.silent_cameras()):
            fix = self._garbled or "Check the cameras, or list them in transport.disabled_cameras"
            return f"No picture came from {', '.join(silent)}. {fix}."
        return "It has no frames: no action was sent while it ran."

    def _add_robot_pictures(self, raw: Buffer, time_s: float) -> None:
        try:
            for camera, (taken_s, image) in decode_pictures(raw, self._robot_cameras).items():
                self._add_picture(camera, taken_s, image)
        except BadMessage as error:
            self._garbled = f"invalid robot observation: {error}"
            self.mark("invalid_image_shape", str(error), time_s, time_s)

    def _add_picture(self, camera: str, taken_s: float, image: Image) -> None:
        if self._aligner.add_picture(camera, taken_s, image):
            self._quality.saw_picture(camera, taken_s)

    def _write(self, row: Row) -> None:
        if not self.frames:
            self._open_videos(row)
        for camera, (_, image) in row.pictures.items():
            self._videos[camera].write(image)
        for mark in self._quality.marks(row):
            self.journal.write(mark)
        if self.frames % self._writer.layout.fps == 0:
            self._write_figures()
        for name, value in self._values.of_row(row).items():
            with np.errstate(over="ignore"):
                self._row[name] = value
            if not np.isfinite(self._row[name]).all():  # one such value would spoil all statistics
                self._row[name] = 0
                self.mark("non_finite_value", f"{name} was not finite", row.time_s, row.time_s)
        self.journal.write(journal.Frame(self._row.tobytes()))
        self.frames += 1

    def _write_figures(self) -> None:
        colours = {
            self._video_keys[camera]: video.histogram.tolist() for camera, video in self._videos.items()
        }
        self.journal.write(journal.Figures(self._quality.notes(), colours))

    def _open_videos(self, row: Row) -> None:
        layout = self._writer.layout
        sizes = {
            # yuv420p needs even sides.
            self._video_keys[camera]: layout.image_size or (image.shape[0] // 2 * 2, image.shape[1] // 2 * 2)
            for camera, (_, image) in row.pictures.items()
        }
        self._writer.check_take(schema := new_info(layout, sizes))
        self.journal.write(journal.Shaped(schema))
        self._row, names = np.zeros((), journal.row_type(schema)), journal.video_files(schema)
        for camera, key in self._video_keys.items():
            path, is_bgr = self._folder / names[key], camera in self._bgr_cameras
            self._videos[camera] = VideoWriter(path, layout.fps, sizes[key], is_bgr)
