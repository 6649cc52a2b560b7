"""The requests that the built-in server can honour. Any other parameter is refused."""

import secrets
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from evenhand.core.types import GenerateRequest, Message, Sampling

# Clients send these with the value that asks for nothing.
_IDLE: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "echo": (False,),
    "store": (False,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "frequency_penalty": (0, 0.0),
    "presence_penalty": (0, 0.0),
    "logit_bias": ({},),
    "suffix": ("",),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "tools": ([],),
    "tool_calls": ([],),
    "annotations": ([],),
    "tool_choice": ("none", "auto"),
    "parallel_tool_calls": (False, True),
    "include_obfuscation": (False,),
}


def _asks_nothing(key: str, value: Any) -> bool:
    # By type too, since `logprobs: 0` asks for something and `logprobs: false` does not.
    return value is None or any(type(value) is type(x) and value == x for x in _IDLE.get(key, ()))


def _joined_parts(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    texts = [part.get("text") if isinstance(part, dict) else None for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("only text parts are supported")
    return "\n".join(map(str, texts))


def _one_text(prompt: Any) -> Any:
    if isinstance(prompt, list) and not (len(prompt) == 1 and isinstance(prompt[0], str)):
        raise ValueError("send one prompt a request, as text")
    return prompt[0] if isinstance(prompt, list) else prompt


OneText = Annotated[str, BeforeValidator(_one_text)]
_Stops = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=256)]],
    Field(max_length=16),
    BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop),
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _without_idle_keys(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        return {key: value for key, value in body.items() if not _asks_nothing(key, value)}


class _StreamOptions(Strict):
    include_usage: bool = False


class _Turn(Strict):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[str, BeforeValidator(_joined_parts)]


class _Generating(Strict):
    model: str
    max_tokens: int | None = Field(None, ge=1)
    temperature: float = Field(1.0, ge=0, le=2)
    top_p: float = Field(1.0, ge=0, le=1)
    top_k: int = Field(0, ge=-1)
    repetition_penalty: float = Field(1.0, ge=0.1, le=10)
    seed: int = Field(default_factory=lambda: secrets.randbits(63))
    stop: _Stops = []
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    user: str = ""

    def _sampling(self, max_tokens: int) -> Sampling:
        return Sampling(
            max_tokens=max_tokens,
            temperature=self.temperature,
            top_p=self.top_p,
            top_k=max(self.top_k, 0),
            repetition_penalty=self.repetition_penalty,
            seed=self.seed,
            stop=tuple(self.stop),
        )


class ChatBody(_Generating):
    messages: list[_Turn] = Field(min_length=1)
    max_completion_tokens: int | None = Field(None, ge=1)

    @property
    def limit(self) -> int | None:
        return min(filter(None, (self.max_tokens, self.max_completion_tokens)), default=None)

    def request(self, usual_limit: int) -> GenerateRequest:
        turns = tuple(
            Message("system" if turn.role == "developer" else turn.role, turn.content)
            for turn in self.messages
        )
        return GenerateRequest(turns, self._sampling(self.limit or usual_limit))


class CompletionBody(_Generating):
    prompt: OneText

    @property
    def limit(self) -> int | None:
        return self.max_tokens

    def request(self, usual_limit: int) -> GenerateRequest:
        """OpenAI's default length, and a start token only where other servers would add one."""
        sampling = self._sampling(self.limit or min(16, usual_limit))
        return GenerateRequest(self.prompt, sampling, start="tokenizer")
