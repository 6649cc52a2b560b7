"""What uvicorn lacks: a time limit on headers, and a proper end for requests past a drain."""

import asyncio
import socket
import time
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 20.0
_LAST_WORDS_SECONDS = 5


class _Connection(H11Protocol):
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def _watch(self) -> None:
        """The time runs from the first byte of the headers, however they trickle in."""
        if self.cycle is None or self.cycle.response_complete:
            self._deadline = self._deadline or self.loop.call_later(
                HEADER_SECONDS, self.transport.close
            )
        elif self._deadline:
            self._deadline.cancel()
            self._deadline = None


class HttpServer(uvicorn.Server):
    """`give_up` is to end the requests that outlast the drain, each with an error."""

    def __init__(self, app: ASGIApp, drain_seconds: int, give_up: Callable[[], None]) -> None:
        config = uvicorn.Config(
            app,
            http=_Connection,
            lifespan="off",
            log_level="warning",
            # Longer than clients keep a connection, so that none is closed as they reuse it.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=drain_seconds + _LAST_WORDS_SECONDS,
        )
        super().__init__(config)
        self._drain_seconds, self._give_up = drain_seconds, give_up

    def stop(self) -> None:
        """Takes no more requests. A second call also gives up on those under way."""
        if self.should_exit:
            self._drain_seconds = 0
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        began, closing = time.monotonic(), asyncio.ensure_future(super().shutdown(sockets))
        while not closing.done() and time.monotonic() - began < self._drain_seconds:
            await asyncio.wait([closing], timeout=0.1)
        self._give_up()
        await closing
