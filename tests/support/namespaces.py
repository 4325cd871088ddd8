"""Private network namespaces, for everything that broadcasts or multicasts."""

import functools
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from telehand.errors import UserError
from telehand.hands.private_network import ip, is_private, unshare_command
from tests.support.waiting import require, wait_for

ROOT = Path(__file__).parents[2]
_OUTER = "TELEHAND_TEST_OUTER_NAMESPACE"


def _namespace(pid="self"):
    return os.readlink(f"/proc/{pid}/ns/net")


def assert_private():
    """Call this before starting anything that must not reach a real network."""
    assert _OUTER in os.environ, "this test needs @in_namespace"
    assert os.environ[_OUTER] != _namespace()


def unshare():
    try:
        return unshare_command()
    except UserError as error:
        require(False, f"a network namespace: {error}")


def in_namespace(test=None, *, when=lambda **arguments: True):
    """Runs the test's body in a second pytest, in a namespace with nothing but a loopback.

    Fixtures are set up on both sides, so they must not touch the network themselves.
    """
    if test is None:
        return functools.partial(in_namespace, when=when)

    @functools.wraps(test)
    def wrapper(**arguments):
        if _OUTER in os.environ:
            assert_private()
            assert is_private()
            ip("link", "set", "lo", "up")
        elif when(**arguments):
            return _run_again(os.environ["PYTEST_CURRENT_TEST"].removesuffix(" (call)"))
        return test(**arguments)

    return wrapper


def _run_again(test_id):
    with tempfile.TemporaryDirectory() as home:  # Fourier's SDK keeps a log there
        command = [*unshare(), sys.executable, "-m", "pytest", "-q", "--peers", "--timeout=200", test_id]
        command += ["-p", "no:cacheprovider", "-p", "pytest_timeout", f"--basetemp={home}/tmp"]
        path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
        environment = os.environ | {
            _OUTER: _namespace(),
            "HOME": home,
            "PATH": path,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if result.returncode:
        pytest.fail(result.stdout + result.stderr, pytrace=False)
    if "1 passed" not in result.stdout:
        pytest.skip(next(line for line in result.stdout.splitlines() if line.startswith("SKIPPED")))


@contextmanager
def second_host():
    """Another namespace, joined to this one by a veth pair: `near` here and `far` there.

    Yields what to put before a command to run it there.
    """
    assert_private()
    with subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) as holder:
        wait_for(lambda: _namespace(holder.pid) != _namespace(), "the second namespace")
        there = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        ip("link", "add", "near", "type", "veth", "peer", "name", "far", "netns", str(holder.pid))
        ip("addr", "add", "10.77.0.1/24", "dev", "near")
        ip("link", "set", "near", "up")
        setup = "ip link set lo up; ip addr add 10.77.0.2/24 dev far; ip link set far up"
        subprocess.run([*there, "sh", "-ec", setup], check=True)
        # Each end comes up in its own time, and DDS passes over an interface that has not yet.
        for command in (["ip", "link", "show", "near"], [*there, "ip", "link", "show", "far"]):
            wait_for(lambda command=command: b"state UP" in subprocess.check_output(command), "the link")
        yield there
