from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.browser import chromium  # noqa: E402
from tests.support.processes import Lab  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--peers", action="store_true", help="also run the tests that need heavy peers")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--peers"):
        for item in items:
            if item.get_closest_marker("peers"):
                item.add_marker(pytest.mark.skip(reason="run `./run test --peers`"))


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    """Whatever a test forgets to configure still stays on this machine."""
    monkeypatch.setenv("TELEHAND_DDS_INTERFACE", "lo")
    monkeypatch.delenv("FOURIERDDS_ROS_COMPATIBLE", raising=False)
    monkeypatch.delenv("CYCLONEDDS_URI", raising=False)


@pytest.fixture(autouse=True)
def _own_state(monkeypatch, tmp_path):
    """Tests see neither each other's nodes nor the developer's, and leave nothing in the home folder."""
    monkeypatch.setenv("TELEHAND_STATE_DIR", str(tmp_path / ".state"))
    for name in ("VR_TOKEN", "VR_PORT", "VR_SCHEME", "PICO_SERIAL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield Lab(tmp_path, stack)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
