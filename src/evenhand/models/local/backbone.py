"""A local model as a `LanguageModel`: what methods train on, and mitigations apply to."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import torch

from evenhand.core.files import digest
from evenhand.core.types import GenerateRequest, Generation, ScoreRequest, Scores
from evenhand.models.local import decoding, scoring
from evenhand.models.local.loading import load_model, weights_fingerprint
from evenhand.models.local.network import Network
from evenhand.models.settings import ModelSettings


class Backbone(Network):
    is_as_stored = True
    """Whether loading `name` again would give these weights."""

    @classmethod
    def load(cls, name: str | Path, settings: ModelSettings | None = None) -> "Backbone":
        settings = settings or ModelSettings()
        return cls(str(name), *load_model(str(name), settings), settings)

    def score(self, requests: Sequence[ScoreRequest]) -> list[Scores]:
        with self.lock:
            return scoring.score(self, requests)

    def generate(
        self,
        requests: Sequence[GenerateRequest],
        finished: Callable[[int, Generation], None] | None = None,
    ) -> list[Generation]:
        """`finished` gets each reply, with its request's index, as soon as it ends."""
        with self.lock:
            return decoding.generate(self, requests, finished)

    @cached_property
    def fingerprint(self) -> str:
        """Names the weights, wherever they are stored and however they were loaded."""
        model = self.base_model
        is_offloaded = any(weight.is_meta for weight in model.parameters())
        if is_offloaded or (self.is_as_stored and self.dtype == torch.float16):
            # Float16 has rounded the weights in another way, and offloaded ones are not here.
            plain = self.settings.model_copy(update={"dtype": "bfloat16", "device": "cpu"})
            model, _ = load_model(self.name, plain)
        return weights_fingerprint(model)

    @cached_property
    def identity(self) -> str:
        """Equal in two reports that are of the same model, in the same precision."""
        tokenizer = self.encoder.tokenizer
        config = {k: v for k, v in self.config.to_dict().items() if not k.startswith("_")}
        text = [tokenizer.get_vocab(), tokenizer.chat_template, self.encoder.start_token]
        arithmetic = [str(self.dtype), self.device.type, sorted(self.end_tokens)]
        return digest([self.fingerprint, self.revision, repr(config), text, arithmetic])
