"""A network namespace with nothing but a loopback, from which no broadcast can reach a real hand."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable

from telehand.errors import UserError


def _tool(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")


def unshare_command() -> list[str]:
    """What to put before a command to run it in a new namespace."""
    if sys.platform != "linux" or not (unshare := _tool("unshare")) or not _tool("ip"):
        raise UserError("a private network needs Linux with `unshare` and `ip` (util-linux and iproute2).")
    command = [unshare, "--net"] if os.geteuid() == 0 else [unshare, "--map-root-user", "--net"]
    trial = subprocess.run([*command, "true"], capture_output=True, text=True, check=False)
    if trial.returncode:
        raise UserError(
            f"cannot make a private network ({trial.stderr.strip()}). "
            "Run this with sudo, or allow unprivileged user namespaces."
        )
    return command


def is_private() -> bool:
    """Whether only the loopback can carry a packet. Some kernels put idle tunnels in every namespace."""
    names = {name for _, name in socket.if_nameindex()}
    return names == {"lo"} or all(
        line.split()[1] == "lo:" for line in ip("-o", "link", "show", "up").splitlines()
    )


def ip(*arguments: str) -> str:
    return subprocess.run(
        [_tool("ip") or "ip", *arguments], capture_output=True, text=True, check=True
    ).stdout


def add_hand_addresses(addresses: Iterable[str]) -> None:
    if not is_private():
        raise UserError("this is not a private network, so no hand is emulated here.")
    ip("link", "set", "lo", "up")
    for address in addresses:
        ip("addr", "replace", f"{address}/24", "brd", "+", "dev", "lo")
