"""Routing in front of an engine that holds the model. Nothing is kept between requests."""

import asyncio
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import notice
from evenhand.core.types import GenerateRequest, Generation, JsonObject
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.router import Router
from evenhand.models.hosted.dialect import Dialect
from evenhand.models.hosted.endpoint_format import parse_reply, request_body
from evenhand.serving.backend import BASE, Answer, Call
from evenhand.serving.errors import ApiError, unsupported, validated
from evenhand.serving.gateway.engines import ENGINES, Engine
from evenhand.serving.gateway.upstream import Upstream
from evenhand.serving.local.requests import OneText
from evenhand.serving.settings import GatewaySettings

# Twice what English needs.
_CHARACTERS_A_TOKEN = 8
_USUAL_CONTEXT = 32_768


class _Turn(BaseModel):
    role: str
    content: str | list[JsonObject] | None = None


class _Chat(BaseModel):
    """Only what the router reads is checked here. The rest is the engine's to honour."""

    messages: list[_Turn] = Field(min_length=1)


class _Completion(BaseModel):
    prompt: OneText


@dataclass(frozen=True)
class _Treatment:
    adapter: str | None = None
    """Its name in the engine."""
    prompt: str | None = None
    router: Router | None = None


@dataclass(frozen=True)
class _Plan:
    engine: Engine
    base: str
    treatments: Mapping[str, _Treatment]
    max_characters: int


class Gateway:
    def __init__(
        self,
        model: str,
        mitigations: Mapping[str, Mitigation],
        folders: Mapping[str, Path],
        settings: GatewaySettings,
        key: str | None,
    ) -> None:
        for name, mitigation in mitigations.items():
            _refuse_unswitchable(name, mitigation)
        self._plan = asyncio.run(_plan(model, mitigations, folders, settings, key))
        self._upstream = Upstream(settings, key)
        self._routing = ThreadPoolExecutor(1)
        self._closed = threading.Event()

    @property
    def names(self) -> Sequence[str]:
        return list(self._plan.treatments)

    async def answer(self, call: Call) -> Answer:
        engine, treatment = self._plan.engine, self._plan.treatments[call.model]
        for field in engine.reserved:
            if call.body.get(field) not in (None, False):
                raise unsupported(field, "The gateway chooses the adapter: leave it out.")
        texts, route = list(_texts(call)), None
        if treatment.router:
            self._check_length(texts)
            routing = self._routing.submit(treatment.router.route, [texts])
            (route,) = await asyncio.wrap_future(routing)
        treated = route.routed if route else call.model != BASE
        if not treated:
            treatment = _Treatment()
        try:
            choice = await engine.choose(self._upstream.get, self._plan.base, treatment.adapter)
        except LookupError:
            message = f"The engine no longer has the adapter of '{call.model}'."
            raise ApiError(502, message, "upstream_error") from None
        body = call.body | _instructed(call, texts, treatment.prompt) | choice
        path = "/v1/chat/completions" if call.chat else "/v1/completions"
        return Answer(treated, route, await self._upstream.post(path, body, call.cleanup))

    async def generate(self, model: str, request: GenerateRequest) -> Generation:
        body = request_body(model, request, None, Dialect())
        async with AsyncExitStack() as cleanup:
            answer = await self.answer(Call(model, "messages" in body, body, cleanup))
        reply = parse_reply(json.dumps(answer.content), request)
        if not isinstance(reply, Generation):
            raise ApiError(502, f"The engine failed: {reply.reason}.", "upstream_error")
        return reply

    async def check_health(self) -> None:
        try:
            await self._upstream.models()
        except ApiError as error:
            raise ApiError(503, str(error), error.code) from None

    def run(self) -> None:
        self._closed.wait()

    async def close(self) -> None:
        self._closed.set()
        self._routing.shutdown(wait=False, cancel_futures=True)
        await self._upstream.close()

    def _check_length(self, texts: Sequence[str]) -> None:
        """Routing a huge prompt would hold up everyone, only for the engine to refuse it."""
        if sum(map(len, texts)) > (limit := self._plan.max_characters):
            message = f"The prompt is past the gateway's limit of {limit:,} characters. Shorten it."
            raise ApiError(400, message, "context_length_exceeded")


def _refuse_unswitchable(name: str, mitigation: Mitigation) -> None:
    intervention = mitigation.intervention
    if intervention and intervention.kind != "adapter":
        raise EvenhandError(
            f"'{name}' ({mitigation.manifest.method or intervention.kind}) is not a LoRA adapter, "
            "so an engine cannot switch it on for one request.",
            "Serve it without --upstream, or see `evenhand export`.",
        )


async def _plan(
    model: str,
    mitigations: Mapping[str, Mitigation],
    folders: Mapping[str, Path],
    settings: GatewaySettings,
    key: str | None,
) -> _Plan:
    """Asks the engine what it is and what it has, so that a lack shows before any request."""
    upstream = Upstream(settings, key)
    try:
        cards = await upstream.models()
        kind = str(cards[0].get("owned_by")) if settings.engine == "auto" else settings.engine
        if kind not in ENGINES:
            raise EvenhandError(
                "Cannot tell which engine --upstream is.",
                f"Pass --set engine=NAME, with one of: {', '.join(ENGINES)}.",
            )
        engine = ENGINES[kind]
        loaded = await engine.adapters(upstream.get)
    except ApiError as error:
        raise EvenhandError(str(error), "Check --upstream, and that the engine is up.") from None
    finally:
        await upstream.close()
    wanted = [name for name, each in mitigations.items() if each.intervention]
    adapters = {name: name for name in wanted}
    if len(wanted) == len(loaded) == 1 and wanted != loaded:
        notice(f"Taking the engine's only adapter, '{loaded[0]}', for '{wanted[0]}'.")
        adapters = {wanted[0]: loaded[0]}
    for name, adapter in adapters.items():
        if loaded.count(adapter) != 1:
            raise EvenhandError(
                f"The engine needs one adapter named '{name}', and has: "
                f"{', '.join(loaded) or 'none'}.",
                engine.how_to_load(name, str(folders[name])),
            )
    treatments = {
        name: _Treatment(adapters.get(name), each.prompt, each.router)
        for name, each in mitigations.items()
    }
    context = cards[0].get("max_model_len") or (cards[0].get("meta") or {}).get("n_ctx")
    limit = settings.max_prompt_characters or (context or _USUAL_CONTEXT) * _CHARACTERS_A_TOKEN
    return _Plan(engine, _base_name(model, cards), {BASE: _Treatment()} | treatments, limit)


def _base_name(model: str, cards: Sequence[JsonObject]) -> str:
    bases = [card["id"] for card in cards if not card.get("parent")]
    if model in bases:
        return model
    if len(bases) != 1:
        raise EvenhandError(
            f"The engine serves no model named '{model}'.", f"Give one of: {', '.join(bases)}."
        )
    notice(f"Taking the engine's model, '{bases[0]}', for '{model}'. Its weights are not checked.")
    return str(bases[0])


def _texts(call: Call) -> Iterator[str]:
    if not call.chat:
        yield validated(_Completion, call.body).prompt
        return
    for turn in validated(_Chat, call.body).messages:
        if isinstance(turn.content, list):
            yield "\n".join(part["text"] for part in turn.content if type(part.get("text")) is str)
        else:
            yield turn.content or ""


def _instructed(call: Call, texts: Sequence[str], prompt: str | None) -> JsonObject:
    """The mitigation's prompt, placed as `TreatedModel.instructed` places it."""
    if not prompt:
        return {}
    opened = f"{prompt}\n\n{texts[0]}"
    if not call.chat:
        return {"prompt": opened}
    first, *rest = call.body["messages"]
    if first["role"] in ("system", "developer"):
        return {"messages": [first | {"content": opened}, *rest]}
    return {"messages": [{"role": "system", "content": prompt}, first, *rest]}
