"""The connection to an engine, with its faults turned into OpenAI's errors."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

import httpx2

from evenhand.core.errors import EvenhandError
from evenhand.core.types import JsonObject
from evenhand.serving.errors import ApiError
from evenhand.serving.settings import GatewaySettings

KEY_VARIABLE = "EVENHAND_UPSTREAM_KEY"
_PROMPT_SECONDS = 10


class Upstream:
    def __init__(self, settings: GatewaySettings, key: str | None) -> None:
        root = settings.upstream.rstrip("/").removesuffix("/v1")
        if not _is_http(root):
            raise EvenhandError(
                "--upstream is not an HTTP address.", "Write it like http://127.0.0.1:8080."
            )
        self._client = httpx2.AsyncClient(
            base_url=root,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(settings.upstream_seconds, connect=_PROMPT_SECONDS),
            # Engines drop idle connections after a few seconds; ours go first.
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
            trust_env=False,
        )

    async def get(self, path: str, seconds: float | None = None) -> Any:
        with _explained():
            timeout = seconds or self._client.timeout
            response = await self._client.get(path, timeout=timeout)
            if not response.is_success:
                raise ApiError(502, str(_refusal(response)), "upstream_error")
            return response.json()

    async def models(self) -> list[JsonObject]:
        match await self.get("/v1/models", _PROMPT_SECONDS):
            case {"data": [{"id": str()}, *_] as cards}:
                return list(cards)
        raise ApiError(502, "The engine lists no models.", "upstream_error")

    async def post(
        self, path: str, body: JsonObject, cleanup: AsyncExitStack
    ) -> JsonObject | AsyncIterator[JsonObject]:
        """Closing `cleanup` hangs up on the engine, which then stops generating."""
        with _explained():
            sending = self._client.stream("POST", path, json=body)
            response = await cleanup.enter_async_context(sending)
            if response.is_success and "event-stream" in response.headers.get("content-type", ""):
                return _chunks(response)
            await response.aread()
            if not response.is_success:
                raise _refusal(response)
            return dict(response.json())

    async def close(self) -> None:
        await self._client.aclose()


def _is_http(address: str) -> bool:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(address)
        return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) < 2**16
    return False


async def _lines(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Split as bytes: text would also break at U+2028, which may stand inside a reply."""
    rest = b""
    async for part in response.aiter_bytes():
        *lines, rest = (rest + part).split(b"\n")
        for line in lines:
            yield line
    yield rest


async def _chunks(response: httpx2.Response) -> AsyncIterator[JsonObject]:
    with _explained():
        async for line in _lines(response):
            field, _, data = line.partition(b":")
            if field == b"data" and data.strip() == b"[DONE]":
                return
            if field in (b"data", b"error"):
                chunk = dict(json.loads(data))
                if field == b"error" or chunk.get("error"):
                    raise ApiError(502, _message(chunk), "upstream_error")
                yield chunk
    raise ApiError(502, "The engine's stream broke off.", "upstream_error")


def _refusal(response: httpx2.Response) -> ApiError:
    status = response.status_code
    if status in (401, 403):
        message = f"The engine refused the gateway's key. Set {KEY_VARIABLE}."
        return ApiError(502, message, "upstream_error")
    try:
        message = _message(response.json())
    except ValueError:
        message = f"The engine answered with status {status}."
    # A fault in the client's request keeps its status, and so does a call to come back later.
    return ApiError(
        status if status in (400, 413, 422, 429, 503) else 502, message, "upstream_error"
    )


def _message(document: Any) -> str:
    match document:
        case {"error": {"message": text}} | {"error": text} | {"message": text}:
            return f"The engine says: {str(text)[:1000]}"
    return "The engine gave an error with no message."


@contextmanager
def _explained() -> Iterator[None]:
    """The engine's address stays out of the messages, which clients read."""
    try:
        yield
    except httpx2.ReadTimeout:
        raise ApiError(504, "The engine did not answer in time.", "upstream_error") from None
    except httpx2.HTTPError as error:
        message = f"The connection to the engine failed ({type(error).__name__})."
        raise ApiError(502, message, "upstream_error") from None
    except (ValueError, TypeError):
        raise ApiError(502, "The engine's answer is not OpenAI's JSON.", "upstream_error") from None
