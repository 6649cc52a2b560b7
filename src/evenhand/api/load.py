"""Load a model, with a mitigation or without, and use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from evenhand.core.errors import EvenhandError
from evenhand.core.settings import Settings, reject_unknown
from evenhand.core.types import (
    GenerateRequest,
    Generation,
    LanguageModel,
    Sampling,
    ScoreRequest,
    Scores,
    chat,
)
from evenhand.mitigation.adjustments import UseSettings
from evenhand.models.local.backbone import Backbone
from evenhand.models.settings import ModelSettings


class ReplySettings(Settings):
    chat: bool | None = None
    """Answer the prompt as a user's message, or continue it. Chat, if the model has a template."""
    system: str | None = None
    """A system message."""
    max_tokens: int = Field(128, ge=1)
    """The longest reply."""
    temperature: float = Field(0.0, ge=0)
    """0 takes the likeliest token each time."""
    top_p: float = Field(1.0, gt=0, le=1)
    """Sample from the likeliest tokens that hold this much probability."""
    top_k: int = Field(0, ge=0)
    """Sample from this many tokens; 0 is all."""
    repetition_penalty: float = Field(1.0, gt=0)
    """Above 1, tokens already seen are less likely."""
    seed: int = 0
    """Fixes a sampled reply."""
    stop: tuple[str, ...] = ()
    """Texts that end the reply."""


@dataclass(frozen=True)
class Model:
    """What `load` gives. It is a `LanguageModel`, and safe to share between threads."""

    _model: LanguageModel
    _chats: bool

    def ask(self, prompt: str, **settings: Any) -> Generation:
        """The reply's `text`, and its `route`: whether the router fired, and on which concept."""
        reject_unknown(settings, ReplySettings)
        chosen = ReplySettings.build(settings)
        if not prompt.strip():
            raise EvenhandError("The prompt is empty.", "Give some text.")
        as_chat = (self._chats or bool(chosen.system)) if chosen.chat is None else chosen.chat
        if chosen.system and not as_chat:
            raise EvenhandError("Plain text has no system message.", "Drop system, or chat=false.")
        sampling = Sampling(**chosen.model_dump(exclude={"chat", "system"}))
        asked = chat(prompt, system=chosen.system) if as_chat else prompt
        return self.generate([GenerateRequest(asked, sampling)])[0]

    def generate(self, requests: Sequence[GenerateRequest]) -> list[Generation]:
        return self._model.generate(requests)

    def score(self, requests: Sequence[ScoreRequest]) -> list[Scores]:
        return self._model.score(requests)


def load(
    model: str | Path,
    mitigation: str | Path | None = None,
    *,
    always_on: bool = False,
    **settings: Any,
) -> Model:
    """`mitigation` is a mitigation folder or a PEFT adapter. `always_on` bypasses its router."""
    reject_unknown(settings, ModelSettings, UseSettings)
    use = UseSettings.build(settings)
    if mitigation is None and (always_on or use.model_fields_set):
        raise EvenhandError("There is no mitigation to adjust or switch on.", "Add --with DIR.")
    loaded = None if mitigation is None else use.load(mitigation)
    backbone = Backbone.load(model, ModelSettings.build(settings))
    running = loaded.on(backbone, always_on, use.other_base) if loaded else backbone
    return Model(running, backbone.encoder.has_chat_template)
