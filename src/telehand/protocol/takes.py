"""Messages between control and its recorder. Private: both ends always come from one installation."""

import msgspec

from telehand.protocol.hand_models import Side
from telehand.protocol.robot import Qpos


class _Message(msgspec.Struct, frozen=True, tag=True):
    pass


class Start(_Message, frozen=True):
    take_id: int
    task: str


class Stop(_Message, frozen=True):
    take_id: int


class Cancel(_Message, frozen=True):
    take_id: int


class Observed(_Message, frozen=True):
    """A ZMQ robot's own message travels untouched as a second part, for its pictures."""

    robot_time_s: float
    qpos: Qpos
    clock_offset_s: float = 0.0  # this machine's monotonic clock minus the robot's


class Touched(_Message, frozen=True):
    robot_time_s: float
    side: Side
    pads: bytes  # 6 pads of 96 cells


class Flag(_Message, frozen=True):
    """Something that control saw, and that makes the running take red."""

    code: str
    detail: str


class Sent(_Message, frozen=True):
    robot_time_s: float
    qpos: Qpos


class Progress(_Message, frozen=True):
    dataset_dir: str = ""
    completed_episodes: int = 0
    take_id: int | None = None
    take_frames: int = 0
    warning: str = ""


class Finished(_Message, frozen=True):
    """A take has ended. With an `episode_index` it is on disk; without, `message` says why not."""

    take_id: int
    message: str
    episode_index: int | None = None
    length: int = 0
    quality: str = ""


Command = Start | Stop | Cancel | Flag
Sample = Observed | Sent | Touched
ToRecorder = Command | Sample
FromRecorder = Progress | Finished

encode = msgspec.msgpack.Encoder().encode
decode_from_control = msgspec.msgpack.Decoder(ToRecorder).decode
decode_from_recorder = msgspec.msgpack.Decoder(FromRecorder).decode
