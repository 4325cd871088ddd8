import pytest

from telehand.cli import main
from tests.connecting.stand_in_adb import StandInAdb


@pytest.fixture
def adb(tmp_path, monkeypatch):
    return StandInAdb(tmp_path, monkeypatch)


@pytest.fixture
def telehand(capsys):
    """Runs a command in this process, and gives its exit code and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, "".join(capsys.readouterr())

    return run
