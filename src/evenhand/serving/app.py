"""The HTTP routes, which are the same over the local model and over an engine."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse

from evenhand.core.errors import unknown_name
from evenhand.core.types import JsonObject
from evenhand.serving.backend import Backend, Call
from evenhand.serving.errors import ApiError, validated
from evenhand.serving.metrics import Metrics
from evenhand.serving.settings import ServerSettings
from evenhand.serving.swapping import SwapBody, swapped
from evenhand.serving.text_tools import CounterBody, RewriteBody, TextTools

_PAGE = Path(__file__).parent / "page"
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:"}
# The second keeps nginx from holding a stream back.
_STREAM_HEADERS = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
_STARTED = int(time.time())

routes = APIRouter()


def build_app(
    backend: Backend, text_tools: TextTools, settings: ServerSettings, metrics: Metrics
) -> FastAPI:
    """The routes rely on `Admission`, which goes in front."""
    app = FastAPI(
        openapi_url=None, exception_handlers={HTTPException: _no_route, Exception: _pass_on}
    )
    app.state.backend, app.state.text_tools, app.state.metrics = backend, text_tools, metrics
    app.state.settings = settings
    app.include_router(routes)
    return app


@routes.post("/v1/chat/completions")
async def chat_completions(request: Request) -> Response:
    return await _complete(request, chat=True)


@routes.post("/v1/completions")
async def completions(request: Request) -> Response:
    return await _complete(request, chat=False)


@routes.post("/v1/rewrite")
async def rewrite(request: Request) -> Response:
    body = validated(RewriteBody, request.state.body)
    return JSONResponse(await request.app.state.text_tools.rewrite(body))


@routes.post("/v1/counter")
async def counter(request: Request) -> Response:
    body, state = validated(CounterBody, request.state.body), request.app.state
    _served(request, body.model)
    return JSONResponse(await state.text_tools.counter(body, state.backend, request.state.cleanup))


@routes.post("/swap")
async def swap(request: Request) -> JsonObject:
    return await asyncio.to_thread(swapped, validated(SwapBody, request.state.body))


@routes.get("/v1/models")
async def models(request: Request) -> JsonObject:
    return {"object": "list", "data": [_card(name) for name in request.app.state.backend.names]}


@routes.get("/v1/models/{name}")
async def model(request: Request, name: str) -> JsonObject:
    return _card(_served(request, name))


@routes.get("/health")
async def health(request: Request) -> JsonObject:
    await request.app.state.backend.check_health()
    return {"status": "ok"}


@routes.get("/metrics")
async def metrics(request: Request) -> Response:
    text = generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@routes.get("/")
@routes.get("/page.js")
@routes.get("/page.css")
async def page(request: Request) -> Response:
    name = request.scope["route"].path.removeprefix("/") or "index.html"
    return FileResponse(_PAGE / name, headers=_PAGE_HEADERS)


async def _complete(request: Request, chat: bool) -> Response:
    name = _served(request, request.state.body.get("model"))
    backend: Backend = request.app.state.backend
    answer = await backend.answer(Call(name, chat, request.state.body, request.state.cleanup))
    request.app.state.metrics.routes.labels(name, str(answer.treated).lower()).inc()
    stamp = {"model": name, "evenhand": answer.routing(request.app.state.settings.show_concept)}
    if isinstance(answer.content, dict):
        return JSONResponse(answer.content | stamp)
    events = _events(answer.content, stamp)
    return StreamingResponse(events, headers=_STREAM_HEADERS, media_type="text/event-stream")


async def _events(chunks: AsyncIterator[JsonObject], stamp: JsonObject) -> AsyncIterator[str]:
    try:
        async for chunk in chunks:
            yield f"data: {json.dumps(chunk | stamp)}\n\n"
    except Exception as error:
        yield ApiError.of(error).event
    else:
        yield "data: [DONE]\n\n"


def _served(request: Request, name: Any) -> str:
    names = request.app.state.backend.names
    if not isinstance(name, str):
        raise ApiError(400, f"'model' must be one of: {', '.join(names)}.", param="model")
    if name not in names:
        message = str(unknown_name("model", name[:100], names))
        raise ApiError(404, message, "model_not_found", "model")
    return name


def _card(name: str) -> JsonObject:
    return {"id": name, "object": "model", "created": _STARTED, "owned_by": "evenhand"}


async def _pass_on(request: Request, error: Exception) -> Response:
    """`Admission` words every fault, and Starlette would answer in plain text before it."""
    raise error


async def _no_route(request: Request, error: Any) -> Response:
    message = f"{error.detail}: {request.method} {request.url.path[:100]}."
    return ApiError(error.status_code, message).response()
