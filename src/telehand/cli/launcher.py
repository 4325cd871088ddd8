"""Starts programs as child processes and ends them together. If one fails, all stop."""

import os
import select
import subprocess
import sys
import tempfile
from contextlib import nullcontext, suppress
from typing import NoReturn, Self

import msgspec

from telehand.cli.keyboard import keys_to
from telehand.cli.programs import Job, stop_on_signals
from telehand.links.endpoints import endpoints_in

# Control goes before the recorder, so that the take it stops is saved, and before the robot that it tells.
_STOP_ORDER = ("autopilot", "control", "console", "recorder", "node", "sim")
_STOP_TIMEOUT_S = 10.0
# The matrices are tiny, and only the simulator draws, with a GL backend that it picks itself.
_CHILD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MUJOCO_GL": "disable"}


class Launcher:
    def __init__(self, job: Job) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="telehand-")  # only this user can enter it
        self.job = msgspec.structs.replace(job, endpoints=endpoints_in(self._folder.name))
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._stop = stop_on_signals()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in _STOP_ORDER:
            if child := self._children.get(name):
                child.terminate()
                try:
                    # The recorder gets all the time that its disk needs.
                    child.communicate(timeout=None if name == "recorder" else _STOP_TIMEOUT_S)
                except subprocess.TimeoutExpired:
                    child.kill()
                    child.wait()
        self._folder.cleanup()

    def start(self, *names: str) -> dict[str, str]:
        """Starts these side by side, and returns what each said on becoming ready."""
        pipes = {name: self._spawn(name) for name in names}
        said = {}
        for name, descriptor in pipes.items():
            with open(descriptor) as pipe:
                while not select.select([pipe], [], [], 0.1)[0]:
                    if self._stop.is_set():
                        sys.exit(130)
                if not (line := pipe.readline()):
                    self._fail(name)
                said[name] = line.strip()
        return said

    def wait(self, keyboard: bool = False) -> bool:
        """Returns true when the autopilot has finished, and false when asked to stop."""
        with keys_to(self._type_into_node) if keyboard else nullcontext():
            return self._watch()

    def _type_into_node(self, key: str) -> None:
        if pipe := self._children["node"].stdin:
            with suppress(OSError, ValueError):  # it has ended, and `_watch` will say so
                pipe.write(key.encode("latin-1"))

    def _watch(self) -> bool:
        while not self._stop.wait(0.1):
            for name, child in self._children.items():
                if child.poll() == 0 and name == "autopilot":
                    return True
                if child.returncode is not None:
                    self._fail(name)
        return False

    def _spawn(self, name: str) -> int:
        ours, theirs = os.pipe()
        child = self._children[name] = subprocess.Popen(
            [sys.executable, "-P", "-m", "telehand.cli.programs", name, str(theirs)],
            stdin=subprocess.PIPE,
            pass_fds=[theirs],
            env=os.environ | _CHILD_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches the launcher alone, which stops them in order
            bufsize=0,
        )
        os.close(theirs)
        assert child.stdin
        child.stdin.write(msgspec.json.encode(self.job) + b"\n")
        return ours

    def _fail(self, name: str) -> NoReturn:
        code = self._children[name].wait()
        if code != 2:  # with that code it has given its own reason
            how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
            print(f"error: {name} {how}, so everything else is stopping too.", file=sys.stderr)
        sys.exit(2 if code == 2 else 1)
