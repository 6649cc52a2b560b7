"""Replies from the model in this process, in OpenAI's shapes."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from evenhand.core.errors import EvenhandError
from evenhand.core.types import GenerateRequest, Generation, JsonObject, Route
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.models import TreatedModel
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.reply import Reply
from evenhand.serving.backend import BASE, Answer, Call
from evenhand.serving.errors import ApiError, validated
from evenhand.serving.job import ServeJob
from evenhand.serving.local.requests import ChatBody, CompletionBody
from evenhand.serving.local.worker import Order, Worker
from evenhand.serving.metrics import Metrics


class LocalBackend:
    def __init__(
        self, job: ServeJob, mitigations: Mapping[str, Mitigation], metrics: Metrics
    ) -> None:
        backbone, settings = Backbone.load(job.model, job.loading), job.worker
        self._backbone, self._settings = backbone, settings
        self._models = {BASE: TreatedModel(backbone)} | {
            name: each.treated(backbone, job.use.other_base) for name, each in mitigations.items()
        }
        self._routers = {name: each.router for name, each in mitigations.items() if each.router}
        self._worker = Worker(backbone, settings, metrics)

    @property
    def names(self) -> Sequence[str]:
        return list(self._models)

    async def answer(self, call: Call) -> Answer:
        body: ChatBody | CompletionBody
        body = validated(ChatBody, call.body) if call.chat else validated(CompletionBody, call.body)
        request = body.request(self._settings.max_tokens)
        name, route, reply = await self._prepare(call.model, request, body.limit)
        pieces = self._pieces(self._models[name], reply, body.stream, call.cleanup)
        if body.stream:
            chunks = _chunks(call.chat, reply, pieces, body.stream_options.include_usage)
            return Answer(name != BASE, route, chunks)
        text = "".join([piece async for piece in pieces])
        return Answer(name != BASE, route, _whole(call.chat, reply, text))

    async def generate(self, model: str, request: GenerateRequest) -> Generation:
        name, _, reply = await self._prepare(model, request, None)
        async with AsyncExitStack() as cleanup:
            async for _text in self._pieces(self._models[name], reply, False, cleanup):
                pass
        return reply.result()

    async def check_health(self) -> None:
        """The process ends if the worker does."""

    def run(self) -> None:
        self._worker.run()

    async def close(self) -> None:
        self._worker.close()

    async def _prepare(
        self, name: str, request: GenerateRequest, limit: int | None
    ) -> tuple[str, Route | None, Reply]:
        """The model that is to answer, the router's reason for it, and the empty reply."""
        # First of all, so that an oversized prompt is refused without waiting for the worker.
        reply = await asyncio.to_thread(self._begin, request, limit)
        route = None
        if router := self._routers.get(name):
            routing = self._worker.call(lambda: router.route([request.routing_texts])[0])
            route = await asyncio.wrap_future(routing)
            name = name if route.routed else BASE
        if (model := self._models[name]).prompt:
            instructed = replace(request, prompt=model.instructed(request.prompt))
            reply = await asyncio.to_thread(self._begin, instructed, limit)
        return name, route, reply

    def _begin(self, request: GenerateRequest, limit: int | None) -> Reply:
        encoder = self._backbone.encoder
        try:
            reply = Reply(encoder, request)
        except EvenhandError as error:
            code = "context_length_exceeded" if "context length" in error.cause else None
            raise ApiError(400, str(error), code) from None
        if limit and reply.max_tokens < limit:
            raise ApiError(
                400,
                f"The prompt leaves room for {reply.max_tokens:,} tokens, not {limit:,}, in the "
                f"model's context length of {encoder.context_length:,}. Lower max_tokens.",
                "context_length_exceeded",
                "max_tokens",
            )
        return reply

    async def _pieces(
        self, model: TreatedModel, reply: Reply, streams: bool, cleanup: AsyncExitStack
    ) -> AsyncIterator[str]:
        """The reply's new text, as it comes. A slow reader gets longer pieces, not a backlog."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        latest = ("", False)

        def tell(text: str, ended: bool) -> None:
            nonlocal latest
            latest = (text, ended)
            with suppress(RuntimeError):  # The loop has closed, at the end of a drain.
                loop.call_soon_threadsafe(changed.set)

        order = Order(model, reply, tell, streams)
        cleanup.callback(reply.cancel)
        self._worker.submit(order)
        sent, ended = 0, False
        while not ended:
            await changed.wait()
            changed.clear()
            text, ended = latest
            if order.error:
                raise order.error
            if len(text) > sent:
                yield text[sent:]
                sent = len(text)


def _heading(chat: bool, chat_object: str) -> JsonObject:
    return {
        "id": f"{'chatcmpl' if chat else 'cmpl'}-{uuid.uuid4().hex}",
        "object": chat_object if chat else "text_completion",
        "created": int(time.time()),
    }


def _choices(content: JsonObject, finish_reason: str | None = None) -> JsonObject:
    return {"choices": [{"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}]}


def _usage(reply: Reply) -> JsonObject:
    read, written = len(reply.prompt), len(reply.tokens)
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {"usage": counts}


def _whole(chat: bool, reply: Reply, text: str) -> JsonObject:
    content: JsonObject = {"text": text}
    if chat:
        content = {"message": {"role": "assistant", "content": text}}
    heading = _heading(chat, "chat.completion")
    return heading | _choices(content, reply.finish_reason) | _usage(reply)


async def _chunks(
    chat: bool, reply: Reply, pieces: AsyncIterator[str], with_usage: bool
) -> AsyncIterator[JsonObject]:
    heading = _heading(chat, "chat.completion.chunk")
    if chat:
        yield heading | _choices({"delta": {"role": "assistant", "content": ""}})
    async for piece in pieces:
        yield heading | _choices({"delta": {"content": piece}} if chat else {"text": piece})
    yield heading | _choices({"delta": {}} if chat else {"text": ""}, reply.finish_reason)
    if with_usage:
        yield heading | {"choices": []} | _usage(reply)
