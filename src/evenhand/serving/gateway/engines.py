"""How vLLM, SGLang and llama.cpp's server are each told which adapter to use."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, Protocol

from evenhand.core.types import JsonObject

Get = Callable[[str], Awaitable[Any]]


class Engine(Protocol):
    @property
    def reserved(self) -> tuple[str, ...]:
        """Request fields with which a client could undo the gateway's choice."""

    def how_to_load(self, name: str, folder: str) -> str: ...

    async def adapters(self, get: Get) -> list[str]: ...

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        """The request fields that select `adapter`, or none. LookupError if it is not loaded."""


class _ListsAdaptersAsModels:
    """Both of these engines key their prefix cache by adapter, and refuse an unknown one."""

    async def adapters(self, get: Get) -> list[str]:
        return [card["id"] for card in (await get("/v1/models"))["data"] if card.get("parent")]


@dataclass(frozen=True)
class _Vllm(_ListsAdaptersAsModels):
    reserved: tuple[str, ...] = ("prompt_embeds",)

    def how_to_load(self, name: str, folder: str) -> str:
        return f"Start vLLM with --enable-lora --lora-modules {name}={folder}/adapter."

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        return {"model": adapter or base}


@dataclass(frozen=True)
class _Sglang(_ListsAdaptersAsModels):
    reserved: tuple[str, ...] = ("lora_path", "input_ids")

    def how_to_load(self, name: str, folder: str) -> str:
        return f"Start SGLang with --enable-lora --lora-paths {name}={folder}/adapter."

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        # The second is the older way. A release that knows only that one ignores `model`.
        return {"model": f"{base}:{adapter}", "lora_path": adapter} if adapter else {"model": base}


@dataclass(frozen=True)
class _LlamaCpp:
    reserved: tuple[str, ...] = ("lora", "cache_prompt", "n_cache_reuse")

    def how_to_load(self, name: str, folder: str) -> str:
        return (
            f"Run `evenhand export {folder} --format gguf --out {name}.gguf`, "
            f"and start llama-server with --lora {name}.gguf."
        )

    async def adapters(self, get: Get) -> list[str]:
        return list((await self._loaded(get)).values())

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        # Asked each time: a restart may renumber the adapters, and an unknown number is ignored.
        loaded = await self._loaded(get)
        if adapter and list(loaded.values()).count(adapter) != 1:
            raise LookupError(adapter)
        # An empty list would mean the server's default, which has every adapter on.
        scales = [{"id": n, "scale": float(name == adapter)} for n, name in loaded.items()]
        # Its cache of earlier prompts does not record which adapter read them.
        return {"model": base, "lora": scales, "cache_prompt": not loaded}

    async def _loaded(self, get: Get) -> dict[int, str]:
        # Windows paths may use either slash, so this reads both kinds.
        listed = await get("/lora-adapters")
        return {each["id"]: PureWindowsPath(each["path"]).stem for each in listed}


ENGINES: Mapping[str, Engine] = {"vllm": _Vllm(), "sglang": _Sglang(), "llamacpp": _LlamaCpp()}
"""By the `owned_by` that each gives its models."""
