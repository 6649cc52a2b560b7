"""What the bodies of several routes share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_CHOICES = 128
TokenIds = Annotated[list[Annotated[int, Field(ge=0, strict=True)]], Field(min_length=1)]


def _as_several(prompt: Any) -> Any:
    is_one = not isinstance(prompt, list) or (prompt and isinstance(prompt[0], int))
    return [prompt] if is_one else prompt


Prompts = Annotated[
    list[str | TokenIds], Field(min_length=1, max_length=MAX_CHOICES), BeforeValidator(_as_several)
]
"""A completion's `prompt`: a text, token ids, or a list of either."""


class Strict(BaseModel):
    """A null is a field left out. An unknown field is refused, since it might change the answer."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _without_idle_fields(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        return {k: v for k, v in body.items() if v is not None and not cls.is_idle(k, v)}

    @classmethod
    def is_idle(cls, key: str, value: object) -> bool:
        return False
