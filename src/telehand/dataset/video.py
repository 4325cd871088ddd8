"""Encodes one camera's pictures as they come, into a file that a kill leaves usable."""

import contextlib
import os
import struct
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from telehand.protocol.robot import Image

# A fragment on disk every two frames survives a kill. `zerolatency` also rules out B-frames, with which
# LeRobot reads the wrong pictures from a fragmented file.
_CONTAINER = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
_ENCODER = {"preset": "veryfast", "tune": "zerolatency", "g": "2", "crf": "23", "threads": "1"}
_ENCODER |= {"sc_threshold": "0"}  # no keyframe out of turn, so all cameras' fragments end on the same frames
_SAMPLE_EVERY_FRAMES, _SAMPLE_EVERY_PIXELS = 5, 4


class VideoWriter:
    def __init__(self, path: Path, fps: int, size: tuple[int, int], is_bgr: bool) -> None:
        self._is_bgr = is_bgr
        self._container = av.open(str(path.absolute()), "w", format="mp4", options=_CONTAINER)
        self._stream = self._container.add_stream("libx264", rate=fps, options=_ENCODER)
        codec = self._stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *size, "yuv420p"
        self._time_base = Fraction(1, fps)
        self._frames = 0
        self.histogram = np.zeros((3, 256), np.int64)  # of a sample of its pixels, by RGB channel

    def write(self, image: Image) -> None:
        frame = av.VideoFrame.from_ndarray(image, format="bgr24" if self._is_bgr else "rgb24")
        frame.pts, frame.time_base = self._frames, self._time_base
        self._container.mux(self._stream.encode(frame))
        if self._frames % _SAMPLE_EVERY_FRAMES == 0:
            pixels = image[::_SAMPLE_EVERY_PIXELS, ::_SAMPLE_EVERY_PIXELS].reshape(-1, 3)
            for channel, source in enumerate((2, 1, 0) if self._is_bgr else (0, 1, 2)):
                self.histogram[channel] += np.bincount(pixels[:, source], minlength=256)
        self._frames += 1

    def finish(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))

    def abandon(self) -> None:
        with contextlib.suppress(OSError, av.FFmpegError):
            self._container.close()


def cut_to_common_length(paths: Sequence[Path], most_frames: int) -> int:
    """Shortens files that may be torn to the most frames that all hold whole, and returns that number."""
    ends = [_fragment_ends(path) for path in paths]
    frames = next(n for n in range(most_frames, -1, -1) if all(n in each for each in ends))
    for path, each in zip(paths, ends, strict=True):
        if frames:
            os.truncate(path, each[frames])
    return frames


def _fragment_ends(path: Path) -> dict[int, int]:
    """The offset at which each whole fragment ends, by the number of frames up to there."""
    ends, frames = {0: 0}, 0
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for kind, start, end in _boxes(file, 0, path.stat().st_size):
            if kind == b"trun":
                file.seek(start + 4)
                frames += int.from_bytes(file.read(4))
            elif kind == b"mdat":
                ends[frames] = end
    return ends


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The kind and extent of each MP4 box's content, also in fragment headers, up to the first torn box."""
    while start + 8 <= end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if not 8 <= size <= end - start:
            return
        if kind in (b"moof", b"traf"):
            yield from _boxes(file, start + 8, start + size)
        yield kind, start + 8, start + size
        start += size
