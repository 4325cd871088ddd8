"""Prints the operator's presses, beside a collection that goes on as before.

./run collect --config dual_franka --with-node     in one terminal
.venv/bin/python examples/listen.py [ENDPOINT]     in another
"""

import contextlib
import sys

from telehand.api import Listener

with contextlib.suppress(KeyboardInterrupt), Listener(*sys.argv[1:]) as listener:
    while not listener.connected:
        listener.presses(wait_s=0.1)
    print("listening", flush=True)
    while True:
        for press in listener.presses(wait_s=1):
            print("pressed", press, flush=True)
