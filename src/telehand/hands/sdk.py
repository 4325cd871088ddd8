"""The driver for real hands, on Fourier's `dexhandpy`."""

import time
from importlib import import_module
from types import ModuleType

import numpy as np

from telehand.errors import UserError
from telehand.hands.driver import HandSilent, Reading
from telehand.hands.sdk_network import ReplyQueues, has_hand_interface, why_silent
from telehand.protocol.hand_errors import NO_REPLY, NOT_FOUND
from telehand.protocol.hand_models import PADS_SHAPE, Floats, HandIdentity, HandModel, Pads

# The SDK writes a line to its log for each read that finds an error, and prints one for each failed
# tactile read. So either is repeated at this interval instead of on every cycle.
_NOISY_READ_S = 0.05
_BACKLOG_S = 0.005


def load_sdk() -> ModuleType:
    try:
        return import_module("dexhandpy.fdexhand")
    except ImportError as error:
        raise UserError(
            f"real hands need Fourier's SDK, which did not load ({error}). Install it with: ./run setup sdk\n"
            "Without a clone: pip install pybind11 setuptools wheel && "
            "pip install --no-build-isolation dexhandpy==0.2.4\n"
            "It exists for Linux on x86-64 only. `telehand hands --sim` needs no SDK."
        ) from None


class SdkHand:
    """Each hand has its own long-lived SDK object: discovery on a shared one would fail the other hand's
    calls, and a discarded one leaks its sockets."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._sdk = load_sdk().DexHand()
        self._queues = ReplyQueues(address)
        self._model: HandModel | None = None
        self._missed = False
        self._codes: tuple[int, ...] = ()
        self._codes_due_s = self._pads_due_s = 0.0

    def connect(self) -> HandIdentity:
        sdk, address = self._sdk, self._address
        if not has_hand_interface():  # the broadcast would leave by the default route
            raise HandSilent(why_silent(address))
        with self._queues.discovering():
            sdk.init()
        if address not in (found := sdk.get_ip_list()):
            raise HandSilent(why_silent(address, found))
        getters = (sdk.get_name, sdk.get_type, sdk.get_driver_ver, sdk.get_hardware_ver)
        identity = HandIdentity(*(get(address) for get in getters))
        self._model, self._missed, self._codes_due_s = identity.model, False, 0.0
        return identity

    def read(self) -> Reading:
        if self._missed:
            # The first answer after a gap may be a late one, with more on their way behind it.
            self._ask()
            time.sleep(_BACKLOG_S)
        reading = self._ask()
        self._missed = False
        return reading

    def write(self, pvc: Floats) -> None:
        self._sdk.set_pvc(self._address, pvc.tolist())

    def close(self) -> None:
        self._queues.release()

    def _ask(self) -> Reading:
        assert self._model is not None
        self._queues.discard()
        pvc = np.array(self._sdk.get_pvc(self._address), np.float64)
        if pvc.shape != (3, self._model.joints) or not np.isfinite(pvc).all():
            raise self._silence()
        pads = self._read_pads() if self._model.has_touch else None
        if time.monotonic() >= self._codes_due_s:
            codes = tuple(self._sdk.get_errorcode(self._address))
            if codes in ((NO_REPLY,), (NOT_FOUND,)):
                raise self._silence()
            self._codes = codes
            self._codes_due_s = time.monotonic() + _NOISY_READ_S if codes else 0.0
        return Reading(pvc, pads, self._codes)

    def _read_pads(self) -> Pads | None:
        """None is a missed sample and not a lost hand: the SDK also drops replies that are too long."""
        if time.monotonic() < self._pads_due_s:
            return None
        self._queues.discard()
        pads = np.array(self._sdk.get_ts_matrix(self._address), np.uint8)
        if pads.shape == PADS_SHAPE:
            return pads
        self._pads_due_s = time.monotonic() + _NOISY_READ_S
        return None

    def _silence(self) -> HandSilent:
        self._missed = True
        return HandSilent(why_silent(self._address))
