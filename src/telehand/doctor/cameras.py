"""The cameras that the recorder opens itself. One that a running station may hold is left to it."""

import os
import re
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

from telehand.config.schema import Camera, Config
from telehand.doctor.control import Station
from telehand.doctor.verdict import Verdict, polling, skipped
from telehand.links.camera import START_S, CameraLink
from telehand.recorder.columns import recorded_cameras

_TCP_PORTS = {"tcp": 0, "http": 80, "https": 443, "rtsp": 554, "rtsps": 322, "rtmp": 1935}
_ESTABLISHED = "01"


def check_own_cameras(config: Config, station: Station | None, timeout_s: float) -> dict[str, Verdict]:
    cameras = {name: config.cameras[name] for name in recorded_cameras(config) if name in config.cameras}
    verdicts = {
        name: _as_the_station_sees(name, station)
        for name, camera in cameras.items()
        if station and (not station.is_here or _may_be_held(camera))
    }
    with ExitStack() as stack:
        waiting = {
            name: stack.enter_context(closing(CameraLink(name, camera)))
            for name, camera in cameras.items()
            if name not in verdicts
        }
        for now_s in polling(max(timeout_s, START_S)):  # noqa: B007
            for name, link in list(waiting.items()):
                if pictures := link.pictures():
                    height, width, _ = pictures[-1].rgb.shape
                    verdicts[name] = Verdict(True, f"{name} {width}x{height}")
                    waiting.pop(name).close()
            if not waiting:
                break
        for name, link in waiting.items():
            problem = link.problem(now_s) or f"camera {name} gives no picture in time"
            verdicts[name] = Verdict(False, f"The {problem}.", _fix(name))
    return verdicts


def combine(config: Config, verdicts: dict[str, Verdict]) -> Verdict:
    if broken := [verdict for verdict in verdicts.values() if not verdict.ok]:
        fixes = dict.fromkeys(verdict.fix for verdict in broken)
        return Verdict(False, " ".join(verdict.detail for verdict in broken), " ".join(fixes))
    if unseen := [name for name in recorded_cameras(config) if name not in verdicts]:
        return skipped(f"the robot's observations would bring {', '.join(unseen)}, and none come")
    if not verdicts:
        return skipped("the config records no camera")
    return Verdict(True, f"Pictures from {', '.join(verdict.detail for verdict in verdicts.values())}.")


def _as_the_station_sees(name: str, station: Station) -> Verdict:
    for warning in station.warnings:
        if found := re.search(rf"camera {re.escape(name)} .*?(?=\. Check|$)", warning):
            return Verdict(False, f"The running station says: {found[0]}.", _fix(name))
    return Verdict(True, f"{name} (left to the running station, which reports no fault)")


def _fix(name: str) -> str:
    return f"Check its cable and power, that no other program holds it, and cameras.{name}.source."


def _may_be_held(camera: Camera) -> bool:
    """Devices and many streams serve one reader only."""
    if camera.format == "lavfi" or os.path.isfile(camera.source):
        return False
    if camera.source.startswith("/"):
        return os.path.exists(camera.source)
    try:
        address = urlsplit(camera.source)
        if address.scheme not in _TCP_PORTS or "listen" in f"{address.query} {' '.join(camera.options)}":
            return True
        return (address.port or _TCP_PORTS[address.scheme]) in _connected_ports()
    except (OSError, ValueError):
        return True


def _connected_ports() -> set[int]:
    """The far ports of this machine's TCP connections. Raises `OSError` where Linux does not list them."""
    tables = [Path("/proc/net/tcp"), *Path("/proc/net").glob("tcp6")]
    rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
    return {int(row[2].rpartition(":")[2], 16) for row in rows if row[3] == _ESTABLISHED}
