"""Helpers that keep tests free of fixed sleeps and silent skips."""

import os
import time

import pytest


def wait_for(condition, what="", timeout_s=60):
    """Polls until `condition()` is truthy and returns its value. `what` may be a callable."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"timed out waiting for {what() if callable(what) else what or condition}")
        time.sleep(0.01)
    return value


def require(present, what):
    """A missing peer skips the test on a laptop and fails it in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
    return present
