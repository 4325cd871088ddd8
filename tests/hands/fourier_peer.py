"""A client made of Fourier's own DDS stack and serialisers, with no Telehand code in it.

Prints what it receives as JSON lines. Each line on its input, {group: positions}, becomes a command.
"""

import ctypes
import json
import sys
from pathlib import Path

import fastdds
from fourier_aurora_client import DDSInterface, PublisherQosProfile, SubscriberQosProfile
from fourier_msgs.msg import ErrorCodes, MatrixBase, MotionControlState, TactileSensor

LIBRARIES = Path(fastdds.__file__).parents[1] / "fourier_dds_msgs_lib"


class Header(ctypes.Structure):
    _fields_ = (("sec", ctypes.c_int32), ("nanosec", ctypes.c_uint32), ("frame_id", ctypes.c_char * 64))


class StateFields(ctypes.Structure):
    _fields_ = (("header", Header), ("pve", ctypes.c_double * 64 * 3), ("state_size", ctypes.c_uint8))


class CommandFields(ctypes.Structure):
    _fields_ = (("header", Header), ("names", ctypes.c_char * 64 * 2), ("pvae", ctypes.c_double * 32 * 4 * 2))


class Pod:
    """The wheel has the C++ library of the two fixed-size messages, but no Python class for them.
    They are plain memory, so a buffer that the binding can point to will do."""

    def __init__(self):
        self._memory = MatrixBase.uint8_t_vector(ctypes.sizeof(self.layout))
        self.this = self._memory.get_buffer()
        self.fields = self.layout.from_address(int(self.this))


class PodPubSubType(ErrorCodes.ErrorCodesPubSubType):
    """Every generated type support has the same size, so the wanted one is constructed over another."""

    def __init__(self):
        super().__init__()
        name = type(self).__name__
        library = ctypes.CDLL(str(LIBRARIES / self.library))
        getattr(library, f"_ZN16fourier_msgs_pod3msg{len(name)}{name}C1Ev")(ctypes.c_void_p(int(self.this)))


class EndEffectorState(Pod):
    layout = StateFields


class EndEffectorStatePubSubType(PodPubSubType):
    library = "libRobotJointState.so"


class EndEffectorGroupCmd(Pod):
    layout = CommandFields


class EndEffectorGroupCmdPubSubType(PodPubSubType):
    library = "libRobotJointCmd.so"


def profiles():
    """The defaults, less the shared-memory files that a killed process would leave behind."""
    writing, reading = PublisherQosProfile.default(), SubscriberQosProfile.default()
    writing.writer_qos.data_sharing().off()
    reading.reader_qos.data_sharing().off()
    return writing, reading


def state(message):
    size = message.fields.state_size
    return [row[:size] for row in message.fields.pve]


def tactile(message):
    sensors = message.tactile_sensors()
    surfaces = []
    for index in range(message.sensor_count()):
        surface = sensors[index]
        matrix = surface.uint8_data()
        cells = (
            ctypes.string_at(int(matrix.data().get_buffer()), len(matrix.data())) if matrix.rows() else b""
        )
        surfaces.append(
            [surface.sensor_id(), surface.sensor_name(), matrix.rows(), matrix.cols(), cells.hex()]
        )
    return surfaces


def metainfo(message):
    strings = message.arg_string()
    return [strings[index] for index in range(len(strings))]


def errors(message):
    items = message.error_codes()
    return [message.source(), [[items[index].high32(), items[index].low32()] for index in range(len(items))]]


def main():
    dds = DDSInterface(domain_id=123)
    writing, reading = profiles()
    if "--best-effort" in sys.argv:
        writing.writer_qos.reliability().kind = fastdds.BEST_EFFORT_RELIABILITY_QOS
    latest, keep = {}, []

    def subscribe(kind, topic, read):
        def on_message(message):
            if latest.get(topic) != (value := read(message)):
                latest[topic] = value
                sys.stdout.write(json.dumps({read.__name__: value}) + "\n")

        keep.append(dds.create_subscription(kind, topic, on_message, reading))

    publisher = dds.create_publisher(EndEffectorGroupCmdPubSubType, "end_effector_cmd", writing)
    subscribe(EndEffectorStatePubSubType, "end_effector_state", state)
    subscribe(TactileSensor.GripperSensorDataPubSubType, "end_effector_tactile", tactile)
    subscribe(MotionControlState.BaseDataTypePubSubType, "end_effector_metainfo", metainfo)
    subscribe(ErrorCodes.ErrorCodesPubSubType, "hal_endeffector_error_code", errors)
    for line in sys.stdin:
        command = EndEffectorGroupCmd()
        for entry, (group, positions) in enumerate(json.loads(line).items()):
            command.fields.names[entry].value = group.encode()
            command.fields.pvae[entry][0][: len(positions)] = positions
        publisher.publish(command)
        sys.stdout.write("published\n")


if __name__ == "__main__":
    main()
