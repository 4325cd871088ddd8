import pytest

from tests.headset.cockpit import Cockpit, StandInStation
from tests.support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def seated(lab, browser):
    """In passthrough, with a stand-in behind a real node."""
    node = lab.node()
    station = lab.keep(StandInStation(lab))
    cockpit = lab.keep(Cockpit(browser, node.page_url))
    cockpit.enter()
    cockpit.shows("ARM OFF")
    yield cockpit, station
    assert cockpit.errors == []
    assert cockpit.page.evaluate("() => spied.overflows") == []
