"""A local model as a `LanguageModel`: what methods train on, and mitigations apply to."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import torch

from evenhand.core.errors import EvenhandError
from evenhand.core.files import digest
from evenhand.core.types import GenerateRequest, Generation, ScoreRequest, Scores
from evenhand.models.local import decoding, scoring
from evenhand.models.local.checkpoint import stored_types
from evenhand.models.local.loading import load_model, stored_fingerprint, weights_fingerprint
from evenhand.models.local.network import Network
from evenhand.models.settings import ModelSettings


class Backbone(Network):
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
        is_rounded = self.dtype == torch.float16 or self.settings.quantised
        if is_offloaded or (is_rounded and not self.is_borrowed):
            # These have rounded the weights in another way, and offloaded ones are not here.
            return stored_fingerprint(self.name, self.settings)
        return weights_fingerprint(model)

    @property
    def quantised(self) -> str | None:
        kinds = (f"{n}bit" for n in (4, 8) if getattr(self.base_model, f"is_loaded_in_{n}bit", 0))
        return next(kinds, None)

    def refuse_quantised(self, what: str) -> None:
        if self.quantised:
            raise EvenhandError(
                f"{what} needs whole weights, and '{self.name}' is in {self.quantised}.",
                "Use the unquantised model.",
            )

    @cached_property
    def layer_names(self) -> tuple[str, str]:
        """What the names in the decoder's layers begin with: here, and in the model's files.

        They differ where only the text part of a model with a vision tower is loaded.
        """
        with self.using(self.base_model):
            layers = self.layers
        own = next(f"{name}." for name, each in self.base_model.named_modules() if each is layers)
        if self.is_borrowed or "language_model" in own:
            return own, own
        keys = sorted(stored_types(self.name, self.revision))
        stored = (re.match(r"[\w.]*language_model\.(model\.)?layers\.", key) for key in keys)
        return own, next((match[0] for match in stored if match), own)

    @cached_property
    def identity(self) -> str:
        """Equal in two reports that are of the same model, in the same precision."""
        tokenizer = self.encoder.tokenizer
        config = {k: v for k, v in self.config.to_dict().items() if not k.startswith("_")}
        text = [tokenizer.get_vocab(), tokenizer.chat_template, self.encoder.start_token]
        arithmetic = [str(self.dtype), self.device.type, sorted(self.end_tokens)]
        arithmetic += [self.quantised] if self.quantised else []
        return digest([self.fingerprint, self.revision, repr(config), text, arithmetic])
