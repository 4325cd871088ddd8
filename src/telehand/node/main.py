"""Starts the node's two sides, and says how to reach it."""

import asyncio
import ipaddress
import logging
import secrets
import ssl
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from urllib.parse import urlencode

import msgspec
import zmq
from aiohttp import web

from telehand.errors import UserError
from telehand.links.local_nodes import LocalNode, recorded
from telehand.links.sockets import Context, address_problem
from telehand.node import stats
from telehand.node.hub import Hub
from telehand.node.server import Server
from telehand.node.session import Timing
from telehand.pages.feeds import Feeds

log = logging.getLogger(__name__)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    endpoint: str
    ack_endpoint: str
    host: str = "127.0.0.1"
    port: int = 43876
    view_port: int = 0
    wifi: bool = False
    public_host: str = ""
    token: str = ""
    tls_cert: str = ""
    tls_key: str = ""
    timing: Timing = msgspec.field(default_factory=Timing)
    stats_interval_s: float = 0.25


def run(settings: Settings, stop: Event, keys: SimpleQueue[str], on_ready: Callable[[str], None]) -> None:
    """`on_ready` gets the page's address."""
    context = zmq.Context()
    try:
        asyncio.run(_serve(settings, context, stop, keys, on_ready))
    finally:
        context.destroy()


async def _serve(
    settings: Settings,
    context: Context,
    stop: Event,
    keys: SimpleQueue[str],
    on_ready: Callable[[str], None],
) -> None:
    token, tls = settings.token or secrets.token_urlsafe(24), _tls(settings)
    hub = Hub(context, settings.endpoint, settings.ack_endpoint)
    # Beside the frames' socket, so that whoever reaches that one reaches this. The heartbeat names its port.
    host = settings.endpoint.rpartition(":")[0] if settings.endpoint.startswith("tcp:") else "tcp://127.0.0.1"
    feeds = Feeds(context, f"{host}:{settings.view_port or '*'}")
    hub.view_port = int(feeds.endpoint.rpartition(":")[2])
    server = Server(hub, feeds, token, settings.timing, [settings.public_host])
    # No access log: every address holds the token.
    runner = web.AppRunner(server.app, access_log=None, shutdown_timeout=1.0)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port, ssl_context=tls).start()
        except OSError as error:
            address = f"{settings.host}:{settings.port}"
            raise UserError(address_problem(address, error.errno, error.strerror)) from None
        port = runner.addresses[0][1]
        url = _announce(settings, port, token)
        node = LocalNode(
            port=port,
            token=token,
            url=url,
            local_url=f"{'https' if tls else 'http'}://127.0.0.1:{port}",
            endpoint=settings.endpoint,
            ack_endpoint=settings.ack_endpoint,
            certificate=Path(settings.tls_cert).read_text() if tls else "",
        )
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as group:
            stack.enter_context(recorded(node))
            on_ready(url)
            tasks = [group.create_task(hub.run())]
            if settings.stats_interval_s:
                tasks.append(group.create_task(stats.show(hub, settings.stats_interval_s)))
            while not stop.is_set():
                await asyncio.sleep(0.05)
                while not keys.empty():
                    hub.take_key(keys.get())
            for task in tasks:
                task.cancel()
    finally:
        await runner.cleanup()


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if bool(settings.tls_cert) != bool(settings.tls_key):
        raise UserError("--tls-cert and --tls-key go together. Give both, or neither.")
    if not settings.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError as error:
        raise UserError(
            f"Cannot load {settings.tls_cert} and {settings.tls_key}: {error.strerror}. "
            "Give a PEM certificate and its key."
        ) from None
    return context


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _announce(settings: Settings, port: int, token: str) -> str:
    scheme = "https" if settings.tls_cert else "http"
    query = urlencode({"token": token, "mode": "ar"}, errors="replace")
    host = settings.public_host or ("127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host)
    if not settings.tls_cert and not (_is_loopback(host) and _is_loopback(settings.host)):
        log.warning(
            "Off the loopback, plain HTTP exposes the token and has no WebXR. Use --tls-cert and --tls-key."
        )
    url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/?{query}"
    view = f"am start -S -a android.intent.action.VIEW -d '{scheme}://127.0.0.1:{port}/?{query}'"
    log.info("WebXR node ready: %s", url)
    log.info("PICO command: adb reverse tcp:%d tcp:%d", port, port)
    log.info('PICO command: adb shell "%s"', view)
    return url
