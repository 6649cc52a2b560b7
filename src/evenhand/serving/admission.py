"""What every request passes: the key, the limits, the log, and the watch for a hang-up."""

import asyncio
import hmac
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenhand.core.progress import notice
from evenhand.core.types import JsonObject
from evenhand.serving.errors import ApiError
from evenhand.serving.metrics import Metrics
from evenhand.serving.settings import ServerSettings

PUBLIC_PATHS = ("/", "/page.js", "/page.css", "/health")
_UPLOAD_SECONDS = 30
# As nginx logs a client that left before its answer.
_HUNG_UP = 499


@dataclass(eq=False)
class _Outcome:
    """A `send` that notes how far the response got."""

    send: Send
    status: int = 0
    complete: bool = False
    is_stream: bool = False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self.is_stream = any(b"event-stream" in value for _, value in message["headers"])
        elif not message.get("more_body"):
            self.complete = True
        await self.send(message)

    async def fail(self, error: ApiError, scope: Scope) -> None:
        if not self.status:
            await error.response()(scope, _silence, self)
        elif self.is_stream and not self.complete:
            await self({"type": "http.response.body", "body": error.event.encode()})
            self.status = error.status


class Admission:
    """A route finds the parsed `body`, and a `cleanup` stack, in its request's state."""

    def __init__(
        self, app: ASGIApp, settings: ServerSettings, api_key: str | None, metrics: Metrics
    ) -> None:
        self._app, self._settings, self._api_key, self._metrics = app, settings, api_key, metrics
        self._running: set[_Outcome] = set()
        self._deadlines: set[asyncio.Timeout] = set()
        metrics.open_requests.set_function(self._open_requests)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, outcome, request = time.monotonic(), _Outcome(send), Request(scope, receive)
        try:
            await self._admit(request, outcome)
        except ClientDisconnect:
            pass
        except Exception as error:
            await outcome.fail(ApiError.of(error), scope)
        status = outcome.status if outcome.complete else _HUNG_UP
        self._record(scope, status, time.monotonic() - started)

    def give_up(self) -> None:
        """Ends each request under way with an error."""
        for deadline in self._deadlines:
            deadline.reschedule(0)

    async def _admit(self, request: Request, outcome: _Outcome) -> None:
        self._check_caller(request)
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                if request.method == "POST":
                    request.state.body = await self._read_body(request)
                    await self._run_while_wanted(request, outcome)
                else:
                    await self._app(request.scope, request.receive, outcome)
        except TimeoutError:
            if not deadline.expired():
                raise
            message = "The server stopped before it had answered. Send the request again."
            raise ApiError(503, message, "server_shutting_down") from None
        finally:
            self._deadlines.discard(deadline)

    def _check_caller(self, request: Request) -> None:
        if request.method == "POST" and request.headers.get("sec-fetch-site") == "cross-site":
            raise ApiError(403, "Pages of other sites may not use this server.")
        if not self._api_key or request.scope["path"] in PUBLIC_PATHS:
            return
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        right = hmac.compare_digest(key.strip().encode("latin-1"), self._api_key.encode())
        if scheme.lower() != "bearer" or not right:
            message = "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY'."
            raise ApiError(401, message, "invalid_api_key")

    async def _read_body(self, request: Request) -> JsonObject:
        limit = self._settings.max_body_bytes
        too_long = ApiError(413, f"The body is over {limit:,} bytes. Shorten it.", "body_too_large")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_long
        raw = bytearray()
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for part in request.stream():
                    raw += part
                    if len(raw) > limit:
                        raise too_long
            body = from_json(raw.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
        except TimeoutError:
            raise ApiError(408, f"The body did not arrive in {_UPLOAD_SECONDS} seconds.") from None
        except ValueError as error:
            raise ApiError(400, f"The body is not JSON in UTF-8: {error}.") from None
        if not isinstance(body, dict):
            raise ApiError(400, "The body must be a JSON object.")
        if self._settings.log_prompts:
            notice(f"body: {body!r}")
        return body

    def _open_requests(self) -> int:
        """A client that has its answer may ask again before the last request is tidied away."""
        return sum(not outcome.complete for outcome in self._running)

    async def _run_while_wanted(self, request: Request, send: _Outcome) -> None:
        if self._open_requests() >= self._settings.max_requests:
            raise ApiError(429, "The server's queue is full. Try again shortly.", "queue_full")
        self._running.add(send)
        try:
            async with AsyncExitStack() as request.state.cleanup:
                work = asyncio.ensure_future(self._app(request.scope, _silence, send))
                # With the body read, the only message left is that the connection has ended.
                watch = asyncio.ensure_future(request.receive())
                try:
                    await asyncio.wait([work, watch], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    watch.cancel()
                    work.cancel()
                    await asyncio.wait([work])
                if not work.cancelled():
                    work.result()
        finally:
            self._running.remove(send)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, since the path itself is the client's to choose.
        path = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(path, status).inc()
        self._metrics.seconds.labels(path).observe(seconds)
        if scope["method"] == "POST" or status >= 400:
            notice(f"{scope['method']} {scope['path'][:80]!r} {status} {seconds:.2f}s")


async def _silence() -> Message:
    never: asyncio.Future[Message] = asyncio.Future()
    return await never
