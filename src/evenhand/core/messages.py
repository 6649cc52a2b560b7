"""Reads a message written in OpenAI's form."""

from collections.abc import Mapping
from typing import Literal

from evenhand.core.errors import EvenhandError
from evenhand.core.types import Message

FORM = 'Write them as [{"role": "user", "content": "..."}].'
_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}


class NotReplayable(Exception):
    """A sound conversation, with a part that cannot be sent as text."""


def read_message(turn: Mapping[str, object], subject: str) -> Message:
    """`subject` begins a refusal, as in "The prompt"."""
    role, content = str(turn.get("role", "")).lower(), turn.get("content")
    if role in ("tool", "function") or turn.get("tool_calls"):
        raise NotReplayable("it calls a tool")
    if role not in _ROLES:
        raise EvenhandError(
            f"{subject} has a message with the role {role[:40]!r}.", f"Use {', '.join(_ROLES)}."
        )
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, dict) else part for part in content]
        if not all(isinstance(part, str) for part in parts):
            raise NotReplayable("it holds more than text")
        content = "\n".join(map(str, parts))
    if not isinstance(content, str):
        raise EvenhandError(f"{subject} has a message without text.", FORM)
    # JSON can spell half a surrogate pair, which no tokenizer or file accepts.
    return Message(_ROLES[role], content.encode(errors="replace").decode())
