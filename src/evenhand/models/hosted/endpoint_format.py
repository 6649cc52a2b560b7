"""Requests and replies as OpenAI-compatible servers spell them, with their differences."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from evenhand.core.types import GenerateRequest, Generation, Message, Prompt
from evenhand.models.contract import Failure, Schema

_DISPENSABLE = ("seed", "temperature", "top_p")
_ABOUT_FORMAT = re.compile(r"response_format|json_schema|json_object|grammar")


@dataclass(frozen=True)
class Dialect:
    """What a server accepts. It starts at the most that any does, and is learnt from refusals."""

    constraint: Literal["json_schema", "json_object", "none"] = "json_schema"
    length_parameter: str = "max_tokens"
    omitted: tuple[str, ...] = ()

    def after_refusal(
        self, status: int, complaint: str, body: Mapping[str, Any]
    ) -> "Dialect | None":
        """A plainer way to ask that might be accepted, if there is one."""
        invalid = status in (400, 422)
        if invalid and "max_tokens" in body and "max_completion_tokens" in complaint:
            return replace(self, length_parameter="max_completion_tokens")
        named = [name for name in _DISPENSABLE if name in body and name in complaint]
        if invalid and named:
            return replace(self, omitted=(*self.omitted, *named))
        if "response_format" in body and (invalid or _ABOUT_FORMAT.search(complaint)):
            strict = self.constraint == "json_schema"
            return replace(self, constraint="json_object" if strict else "none")
        return None


def request_body(
    model: str, request: GenerateRequest, schema: Schema | None, dialect: Dialect
) -> dict[str, Any]:
    """`top_k` and `repetition_penalty` are not sent: the protocol has neither."""
    sampling = request.sampling
    body: dict[str, Any] = {"model": model, "temperature": sampling.temperature}
    if sampling.temperature:
        body |= {"seed": sampling.seed, "top_p": sampling.top_p}
    if sampling.stop:
        body["stop"] = list(sampling.stop)
    if isinstance(request.prompt, str):
        body |= {"prompt": request.prompt, "max_tokens": sampling.max_tokens}
    else:
        body["messages"] = _messages(request.prompt)
        body[dialect.length_parameter] = sampling.max_tokens
        if schema and dialect.constraint != "none":
            body["response_format"] = {"type": dialect.constraint}
        if schema and dialect.constraint == "json_schema":
            described = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"]["json_schema"] = described
    return {name: value for name, value in body.items() if name not in dialect.omitted}


def parse_reply(raw: str, request: GenerateRequest) -> Generation | Failure:
    try:
        document = json.loads(raw)
        choice, usage = document["choices"][0], document.get("usage") or {}
        if isinstance(request.prompt, str):
            text = choice["text"] or ""
        else:
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            text = text.removeprefix(_begun(request.prompt))
        return Generation(
            # JSON can spell half a surrogate pair, which no file accepts.
            text.encode(errors="replace").decode(),
            "length" if choice.get("finish_reason") == "length" else "stop",
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return Failure("the answer is not an OpenAI-style completion")


def _begun(prompt: Prompt) -> str:
    return "" if isinstance(prompt, str) or prompt[-1].role != "assistant" else prompt[-1].content


def _messages(turns: tuple[Message, ...]) -> list[dict[str, str]]:
    """Servers disagree on continuing a begun reply, so its opening is asked for in words."""
    messages = [{"role": turn.role, "content": turn.content} for turn in turns]
    if begun := _begun(turns):
        messages.pop()
        messages[-1]["content"] += f"\n\nBegin your reply with: {begun}"
    return messages
