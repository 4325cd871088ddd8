import os
import uuid
from contextlib import ExitStack

import pytest

from telehand.config.dds import DdsConfig
from tests.hands.rig import Rig


@pytest.fixture
def rig(tmp_path):
    # Topics of its own, away from domain 123, so that no test moves or hears anybody else's hands.
    dds = DdsConfig(domain=1 + os.getpid() % 90, interface="lo", namespace=f"t{uuid.uuid4().hex[:8]}")
    with ExitStack() as stack:
        yield Rig(stack, dds, tmp_path)
