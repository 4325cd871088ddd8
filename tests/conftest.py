import pytest


def pytest_addoption(parser):
    parser.addoption("--peers", action="store_true", help="also run the tests that need heavy peers")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--peers"):
        for item in items:
            if item.get_closest_marker("peers"):
                item.add_marker(pytest.mark.skip(reason="run `./run test --peers`"))
