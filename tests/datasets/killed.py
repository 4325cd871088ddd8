"""Runs a dataset command again and again, with a SIGKILL before its first write or rename, its second, ...

Arguments: a folder, then the command, in which `{}` stands for the result. Attempt N writes `FOLDER/N/out`.
"""

import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from itertools import count

from telehand.cli import main

_MOST_STEPS = 500


def attempt(step, arguments):
    changes = count()

    def count_down(event, details):
        is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_write or event in ("os.rename", "os.rmdir")) and next(changes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_down)
    with suppress(SystemExit):
        main(["dataset", *arguments])
    os._exit(0)


for module in ("telehand.cli.dataset", "telehand.dataset.tools.rewrite", "pyarrow.compute", "rich.progress"):
    import_module(module)  # once, before the forks
for step in range(_MOST_STEPS):
    if not (child := os.fork()):
        attempt(step, [word.replace("{}", f"{sys.argv[1]}/{step}/out") for word in sys.argv[2:]])
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
        break
