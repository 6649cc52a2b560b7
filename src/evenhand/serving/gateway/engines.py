"""How vLLM, SGLang and llama.cpp's server are each told which adapter to use."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Protocol

from evenhand.core.files import read_json
from evenhand.core.types import JsonObject

Get = Callable[[str], Awaitable[Any]]
# The values that --max-lora-rank takes. vLLM refuses an adapter past it, and its default is 16.
_VLLM_RANKS = (16, 32, 64, 128, 256, 320, 512)


def _peft_folder(folder: Path) -> Path:
    return folder if (folder / "adapter_config.json").exists() else folder / "adapter"


class Engine(Protocol):
    @property
    def reserved(self) -> tuple[str, ...]:
        """Request fields with which a client could undo the gateway's choice."""

    def how_to_load(self, name: str, folder: Path) -> str: ...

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

    def how_to_load(self, name: str, folder: Path) -> str:
        config = read_json(_peft_folder(folder) / "adapter_config.json")
        rank = max([config.get("r", 1), *(config.get("rank_pattern") or {}).values()])
        allowed = next((each for each in _VLLM_RANKS if each >= rank), rank)
        return (
            f"Start vLLM with --enable-lora --max-lora-rank {allowed} "
            f"--lora-modules {name}={_peft_folder(folder)}."
        )

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        return {"model": adapter or base}


@dataclass(frozen=True)
class _Sglang(_ListsAdaptersAsModels):
    reserved: tuple[str, ...] = ("lora_path", "input_ids")

    def how_to_load(self, name: str, folder: Path) -> str:
        return f"Start SGLang with --enable-lora --lora-paths {name}={_peft_folder(folder)}."

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        # The second is the older way. A release that knows only that one ignores `model`.
        return {"model": f"{base}:{adapter}", "lora_path": adapter} if adapter else {"model": base}


@dataclass(frozen=True)
class _LlamaCpp:
    reserved: tuple[str, ...] = ("lora", "n_cache_reuse")

    def how_to_load(self, name: str, folder: Path) -> str:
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


@dataclass(frozen=True)
class Hosted:
    """Any other OpenAI-compatible service. It has no adapters, and may refuse unknown fields."""

    reserved: tuple[str, ...] = ()

    def how_to_load(self, name: str, folder: Path) -> str:
        return f"If it is one of {', '.join(ENGINES)}, pass --set engine=NAME."

    async def adapters(self, get: Get) -> list[str]:
        return []

    async def choose(self, get: Get, base: str, adapter: str | None) -> JsonObject:
        return {"model": base}


ENGINES: Mapping[str, Engine] = {"vllm": _Vllm(), "sglang": _Sglang(), "llamacpp": _LlamaCpp()}
"""By the `owned_by` that each gives its models."""
