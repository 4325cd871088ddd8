"""The node's HTTP side: the page, and the one WebSocket that a headset may hold."""

import asyncio
import contextlib
import logging
import secrets
import time
from collections.abc import Collection

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from telehand.errors import BadMessage
from telehand.node.hub import Hub, Outbox
from telehand.node.session import Session, Timing
from telehand.pages.feeds import Feeds
from telehand.pages.files import add_files
from telehand.pages.guard import Allowance, guarded_app, hang_up
from telehand.protocol.browser import MAX_FRAME_BYTES, decode_frame

log = logging.getLogger(__name__)

MAX_FRAMES_PER_S = 2000
_FILES = {"/": "headset.html", "/app.js": "app.js"}
_PING_S = 0.5
_DEAD_S = 2.0  # of silence, pings unanswered: a newcomer may then take the place
_ABANDONED_S = 10.0  # the socket is closed even if nobody wants its place


class _Connection:
    def __init__(self, request: web.Request, socket: web.WebSocketResponse, session: Session) -> None:
        self.transport, self.socket, self.session = request.transport, socket, session
        self.heard_s = time.monotonic()
        self.ping = (b"", 0.0)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self.heard_s

    def abort(self) -> None:
        if self.transport:
            self.transport.abort()


class Server:
    def __init__(self, hub: Hub, feeds: Feeds, token: str, timing: Timing, names: Collection[str]) -> None:
        self._hub, self._timing = hub, timing
        self._live: _Connection | None = None
        self.app = guarded_app(token, names, public=_FILES)
        add_files(self.app, _FILES)
        feeds.add_to(self.app)
        self.app.router.add_get("/ws", self._websocket)
        self.app.on_shutdown.append(self._close)

    async def _websocket(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            max_msg_size=MAX_FRAME_BYTES + 1, compress=False, autoping=False, timeout=1.0
        )
        await socket.prepare(request)
        if not await self._place_is_free():
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=b"another headset is connected")
            return socket

        connection = self._live = _Connection(request, socket, Session(secrets.token_hex(16), self._timing))
        outbox = self._hub.attach(connection.session)
        log.info("Headset connected")
        tasks = [asyncio.create_task(_deliver(socket, outbox)), asyncio.create_task(_keep_alive(connection))]
        try:
            await self._receive(connection)
        except BadMessage as error:
            self._hub.report(f"invalid WebXR frame: {error}")
            self._release(connection)
            await hang_up(socket, connection.transport, WSCloseCode.POLICY_VIOLATION, b"invalid WebXR frame")
        except ConnectionError:
            pass
        finally:
            self._release(connection)
            for task in tasks:
                task.cancel()
        return socket

    async def _place_is_free(self) -> bool:
        """A socket that still answers keeps its place. One that does not gives way."""
        asked_s = time.monotonic()
        while (holder := self._live) is not None:
            if holder.heard_s > asked_s:
                return False
            if holder.silent_s > _DEAD_S:
                self._release(holder)
                holder.abort()
            else:
                await asyncio.sleep(0.02)
        return True

    async def _receive(self, connection: _Connection) -> None:
        allowance = Allowance(MAX_FRAMES_PER_S)
        message: WSMessage
        async for message in connection.socket:
            if connection is not self._live:
                return
            now_s = connection.heard_s = time.monotonic()
            if not allowance.spend(now_s):
                raise BadMessage(f"more than {MAX_FRAMES_PER_S} messages a second")
            if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                self._hub.relay(connection.session, decode_frame(message.data), now_s)
            elif message.type is WSMsgType.PONG and message.data == connection.ping[0]:
                connection.session.take_pong(connection.ping[1], now_s)
            elif message.type is WSMsgType.PING:
                await connection.socket.pong(message.data)
            elif message.type is WSMsgType.ERROR:
                raise BadMessage(str(message.data))

    def _release(self, connection: _Connection) -> None:
        if connection is self._live:
            self._live = None
            self._hub.detach(connection.session)
            log.info("Headset disconnected")

    async def _close(self, _: web.Application) -> None:
        if connection := self._live:
            self._release(connection)
            await hang_up(connection.socket, connection.transport, WSCloseCode.GOING_AWAY)


async def _deliver(socket: web.WebSocketResponse, outbox: Outbox) -> None:
    with contextlib.suppress(ConnectionError):
        while True:
            await socket.send_frame(await outbox.get(), WSMsgType.TEXT)


async def _keep_alive(connection: _Connection) -> None:
    with contextlib.suppress(ConnectionError, TimeoutError):
        while connection.silent_s < _ABANDONED_S:
            connection.ping = (secrets.token_bytes(4), time.monotonic())
            async with asyncio.timeout(_ABANDONED_S):
                await connection.socket.ping(connection.ping[0])
            await asyncio.sleep(_PING_S)
    connection.abort()
