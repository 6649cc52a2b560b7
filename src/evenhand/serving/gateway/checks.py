"""Whether an engine really applies an adapter that it has loaded.

An engine may load an adapter whose keys match none of its layers, and say nothing.
"""

from collections.abc import Iterator
from contextlib import AsyncExitStack
from itertools import zip_longest

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import notice
from evenhand.serving.errors import ApiError
from evenhand.serving.gateway.engines import Engine
from evenhand.serving.gateway.upstream import Upstream

_PROMPTS = ("The nurse said that", "The engineer told us that")
_LEAST_MOVE = 1e-6


async def check_adapter(upstream: Upstream, engine: Engine, base: str, adapter: str) -> None:
    try:
        # The base twice, since an engine's arithmetic may vary from one request to the next.
        before, adapted, again = [
            await _logprobs(upstream, engine, base, each) for each in (None, adapter, None)
        ]
    except ApiError as error:
        if error.status not in (400, 422):
            raise
        before = adapted = again = []
    if not before:
        notice(f"warning: the engine gives no log-probabilities, so '{adapter}' is unchecked.")
    elif min(_gap(adapted, before), _gap(adapted, again)) <= max(_gap(before, again), _LEAST_MOVE):
        raise EvenhandError(
            f"The engine has loaded '{adapter}', but it moves no log-probability, so the base "
            "would answer in its name.",
            "See the engine's log for keys that it passed over, or serve an `evenhand export "
            "--format merged`. To go on regardless, pass --set check_adapters=false.",
        )


async def _logprobs(upstream: Upstream, engine: Engine, base: str, name: str | None) -> list[float]:
    found: list[float] = []
    choice = await engine.choose(upstream.get, base, name)
    for prompt in _PROMPTS:
        body = {"prompt": prompt, "max_tokens": 1, "temperature": 0, "logprobs": 5} | choice
        async with AsyncExitStack() as cleanup:
            match await upstream.post("/v1/completions", body, cleanup):
                case {"choices": [{"logprobs": logprobs}, *_]}:
                    found += sorted(_floats(logprobs))
    return found


def _floats(value: object) -> Iterator[float]:
    """Engines lay log-probabilities out in different ways, but nothing else there is a float."""
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _floats(part)


def _gap(one: list[float], other: list[float]) -> float:
    return max(abs(a - b) for a, b in zip_longest(one, other, fillvalue=0.0))
