"""The rewrite and counter endpoints. A client sends text; only the server names files or models."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from pydantic import Field

from evenhand.api.counter import counter
from evenhand.api.rewrite import rewrite
from evenhand.core.settings import reject_unknown
from evenhand.core.types import GenerateRequest, Generation
from evenhand.countering.settings import MAX_STATEMENT_CHARACTERS, CounterSettings
from evenhand.documents.formats import Format
from evenhand.english.neutral import Pronouns
from evenhand.rewriting.settings import RewriteSettings, check_keys
from evenhand.serving.backend import BASE, Backend, Document
from evenhand.serving.bodies import Strict

PREFIXES = ("rewrite.", "counter.")
_Result = TypeVar("_Result")
_THREADS = 8


class RewriteBody(Strict):
    text: str = Field(max_length=100_000)
    pronouns: Pronouns | None = None
    format: Format | None = None


class CounterBody(Strict):
    text: str = Field(max_length=MAX_STATEMENT_CHARACTERS)
    model: str = BASE


class Writing:
    def __init__(self, values: Mapping[str, Any]) -> None:
        """Takes the settings that begin with one of `PREFIXES`."""
        self._rewrite, self._counter = (
            {key.removeprefix(prefix): values[key] for key in values if key.startswith(prefix)}
            for prefix in PREFIXES
        )
        check_keys(self._rewrite)
        RewriteSettings.from_values(self._rewrite)
        reject_unknown(self._counter, set(CounterSettings.model_fields) - {"steering"})
        CounterSettings.build(self._counter)
        # Not asyncio's own threads: these wait for replies that need one of those to begin.
        self._threads = ThreadPoolExecutor(_THREADS)

    async def rewrite(self, body: RewriteBody) -> Document:
        settings = self._rewrite | body.model_dump(exclude_none=True)
        result = asdict(await self._in_thread(partial(rewrite, **settings)))
        return {key: result[key] for key in ("text", "edits", "flags", "warnings")}

    async def counter(
        self, body: CounterBody, backend: Backend, cleanup: AsyncExitStack
    ) -> Document:
        model = _ServedModel(backend, body.model, cleanup)
        (result,) = await self._in_thread(partial(counter, body.text, model, **self._counter))
        return asdict(result)

    async def _in_thread(self, work: Callable[[], _Result]) -> _Result:
        return await asyncio.wrap_future(self._threads.submit(work))


class _ServedModel:
    """A served model as a `TextGenerator` for another thread, while its request lasts."""

    def __init__(self, backend: Backend, name: str, cleanup: AsyncExitStack) -> None:
        self._backend, self._name = backend, name
        self._loop = asyncio.get_running_loop()
        self._tasks: list[asyncio.Task[Generation]] = []
        self._wanted = True
        cleanup.callback(self._cancel)

    def generate(self, requests: Sequence[GenerateRequest]) -> list[Generation]:
        return asyncio.run_coroutine_threadsafe(self._generate(requests), self._loop).result()

    async def _generate(self, requests: Sequence[GenerateRequest]) -> list[Generation]:
        if not self._wanted:
            raise asyncio.CancelledError
        self._tasks = [asyncio.create_task(self._backend.generate(self._name, r)) for r in requests]
        return await asyncio.gather(*self._tasks)

    def _cancel(self) -> None:
        self._wanted = False
        for task in self._tasks:
            task.cancel()
