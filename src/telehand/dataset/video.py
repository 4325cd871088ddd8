"""Encodes one camera's pictures as they come."""

import contextlib
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from telehand.dataset.layout import Video
from telehand.protocol.robot import Image

# A fragment on disk every two frames survives a kill. `zerolatency` also rules out B-frames, with which
# LeRobot reads the wrong pictures from a fragmented file.
_CONTAINER = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
_ENCODER = {"preset": "veryfast", "tune": "zerolatency", "g": "2", "crf": "23", "threads": "1"}
_SAMPLE_EVERY_FRAMES, _SAMPLE_EVERY_PIXELS = 5, 4


class VideoWriter:
    def __init__(self, path: Path, fps: int, size: tuple[int, int], is_bgr: bool) -> None:
        self._path, self._size, self._is_bgr = path, size, is_bgr
        self._container = av.open(str(path.absolute()), "w", format="mp4", options=_CONTAINER)
        self._stream = self._container.add_stream("libx264", rate=fps, options=_ENCODER)
        codec = self._stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *size, "yuv420p"
        self._time_base = Fraction(1, fps)
        self._frames = 0
        self._histogram = np.zeros((3, 256), np.int64)

    def write(self, image: Image) -> None:
        frame = av.VideoFrame.from_ndarray(image, format="bgr24" if self._is_bgr else "rgb24")
        frame.pts, frame.time_base = self._frames, self._time_base
        self._container.mux(self._stream.encode(frame))
        if self._frames % _SAMPLE_EVERY_FRAMES == 0:
            pixels = image[::_SAMPLE_EVERY_PIXELS, ::_SAMPLE_EVERY_PIXELS].reshape(-1, 3)
            for channel, source in enumerate((2, 1, 0) if self._is_bgr else (0, 1, 2)):
                self._histogram[channel] += np.bincount(pixels[:, source], minlength=256)
        self._frames += 1

    def finish(self) -> Video:
        with self._container:
            self._container.mux(self._stream.encode(None))
        return Video(self._path.name, self._size, self._histogram)

    def abandon(self) -> None:
        with contextlib.suppress(OSError, av.FFmpegError):
            self._container.close()
