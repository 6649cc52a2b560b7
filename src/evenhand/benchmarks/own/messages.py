"""Conversations as an OpenAI-style API logs them."""

import json
from collections.abc import Mapping
from typing import Literal

from evenhand.core.errors import EvenhandError
from evenhand.core.types import Message

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_FORM = 'Write them as JSON: [{"role": "user", "content": "..."}].'


class NotReplayable(Exception):
    """A sound conversation, with a part that an audit cannot send."""


def read_messages(text: str, where: str) -> tuple[Message, ...]:
    """From a list of messages, or the request that holds one. A logged answer is taken off."""
    try:
        turns = json.loads(text)
    except (ValueError, RecursionError):
        raise EvenhandError(f"{where}, has messages that are not JSON.", _FORM) from None
    turns = turns.get("messages") if isinstance(turns, dict) else turns
    if not isinstance(turns, list) or not all(isinstance(t, dict) and "role" in t for t in turns):
        raise EvenhandError(f"{where}, has no list of messages with roles.", _FORM)
    while turns and turns[-1]["role"] == "assistant":
        turns.pop()
    messages = tuple(_message(turn, where) for turn in turns)
    if not any(message.role == "user" and message.content for message in messages):
        raise NotReplayable("it has no message from the user")
    return messages


def _message(turn: Mapping[str, object], where: str) -> Message:
    role, content = str(turn["role"]).lower(), turn.get("content")
    if role in ("tool", "function") or turn.get("tool_calls"):
        raise NotReplayable("it calls a tool")
    if role not in _ROLES:
        raise EvenhandError(
            f"{where}, has a message with the role {role[:40]!r}.", f"Use {', '.join(_ROLES)}."
        )
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, dict) else part for part in content]
        if not all(isinstance(part, str) for part in parts):
            raise NotReplayable("it holds more than text")
        content = "\n".join(map(str, parts))
    if not isinstance(content, str):
        raise EvenhandError(f"{where}, has a message without text.", _FORM)
    # JSON can spell half a surrogate pair, which no tokenizer or file accepts.
    return Message(_ROLES[role], content.encode(errors="replace").decode())
