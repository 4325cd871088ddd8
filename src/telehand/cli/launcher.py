"""Starts programs as child processes, restarts any that dies, and ends them together.

A restart moves nothing: control comes back with ARM off, and a new node needs a fresh grip.
"""

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from typing import NoReturn, Self
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from telehand.cli.keyboard import keys_to
from telehand.cli.programs import Job, stop_on_signals
from telehand.links.endpoints import endpoints_in

# Control goes before the recorder, so that the take it stops is saved, and before the robot that it tells.
_STOP_ORDER = ("autopilot", "replay", "control", "console", "recorder", "node", "sim")
_ERRANDS = ("autopilot", "replay")  # the launch ends with them
_PORT_FIELDS = {"node": "port", "console": "web_port"}
_STOP_TIMEOUT_S = 10.0
_LONGEST_PAUSE_S = 30.0  # between restarts of a program that keeps failing
# The matrices are tiny, and only the simulator draws, with a GL backend that it picks itself.
_CHILD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MUJOCO_GL": "disable"}


class _Child:
    def __init__(self, name: str) -> None:
        self.name = name
        self._pause_s = 0.0
        self._restart_s: float | None = None

    def spawn(self, job: Job) -> int:
        """Returns a pipe, on which the program says that it is ready."""
        ours, theirs = os.pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "telehand.cli.programs", self.name, str(theirs)],
            stdin=subprocess.PIPE,
            pass_fds=[theirs],
            env=os.environ | _CHILD_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches the launcher alone, which stops them in order
            bufsize=0,
        )
        self._started_s = time.monotonic()
        os.close(theirs)
        self.tell(msgspec.json.encode(job) + b"\n")
        return ours

    def tell(self, data: bytes) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # it has ended, which the launcher will see
            self.process.stdin.write(data)

    def revive(self, job: Job, now_s: float) -> None:
        if self._restart_s is None:
            self._pause_s = self._pause_s if now_s - self._started_s < _LONGEST_PAUSE_S else 0.0
            when = f" in {self._pause_s:.0f} s" if self._pause_s else ""
            print(f"warning: {self.ending}. Restarting it{when}.", file=sys.stderr, flush=True)
            self._restart_s = now_s + self._pause_s
            self._pause_s = min(2 * self._pause_s or 1.0, _LONGEST_PAUSE_S)
        if now_s >= self._restart_s:
            self._restart_s = None
            self.stop()
            os.close(self.spawn(job))

    def stop(self) -> None:
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)  # a frozen process would never see the first
        try:
            # The recorder gets all the time that its disk needs.
            self.process.wait(None if self.name == "recorder" else _STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        assert self.process.stdin
        self.process.stdin.close()

    @property
    def ending(self) -> str:
        code = self.process.wait()
        return f"{self.name} {f'was killed by signal {-code}' if code < 0 else f'ended with code {code}'}"


class Launcher:
    def __init__(self, job: Job) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="telehand-")  # only this user can enter it
        self.job = replace(job, folder=self._folder.name, endpoints=endpoints_in(self._folder.name))
        self._children: dict[str, _Child] = {}
        self.stopping = stop_on_signals()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in _STOP_ORDER:
            if child := self._children.get(name):
                child.stop()
        self._folder.cleanup()

    def start(self, *names: str) -> dict[str, str]:
        """Starts these side by side, and returns what each said on becoming ready."""
        pipes = {name: self._children.setdefault(name, _Child(name)).spawn(self.job) for name in names}
        said = {}
        for name, descriptor in pipes.items():
            with open(descriptor) as pipe:
                while not select.select([pipe], [], [], 0.1)[0]:
                    if self.stopping.is_set():
                        sys.exit(130)
                if not (line := pipe.readline()):
                    self._fail(name)
                said[name] = line.strip()
            if name in _PORT_FIELDS:  # a free port stays the same one after a restart
                self.job = replace(self.job, **{_PORT_FIELDS[name]: urlsplit(said[name]).port})
        return said

    def wait(self, keyboard: bool = False) -> bool:
        """Returns true when an errand is done, and false when asked to stop."""
        with keys_to(self._type_into_node) if keyboard else nullcontext():
            while not self.stopping.wait(0.1):
                for name, child in self._children.items():
                    if child.process.poll() is None:
                        continue
                    if name not in _ERRANDS:
                        child.revive(self.job, time.monotonic())
                    elif child.process.returncode == 0:
                        return True
                    else:
                        self._fail(name)
        return False

    def _type_into_node(self, key: str) -> None:
        self._children["node"].tell(key.encode("latin-1"))

    def _fail(self, name: str) -> NoReturn:
        child = self._children[name]
        if child.process.wait() == 2:  # with that code it has given its own reason
            sys.exit(2)
        print(f"error: {child.ending}, so everything else is stopping too.", file=sys.stderr)
        sys.exit(1)
