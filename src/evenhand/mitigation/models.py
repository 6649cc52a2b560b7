"""A mitigation at work, as a `LanguageModel`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from evenhand.core.types import (
    GenerateRequest,
    Generation,
    LanguageModel,
    Prompt,
    ScoreRequest,
    Scores,
)
from evenhand.mitigation.intervention import Intervention
from evenhand.mitigation.prompting import InstructedModel, instructed
from evenhand.mitigation.router import Router

if TYPE_CHECKING:
    from evenhand.models.local.backbone import Backbone

_Result = TypeVar("_Result", Scores, Generation)


@dataclass(frozen=True)
class TreatedModel:
    """The backbone with an intervention and a prompt, both always on."""

    backbone: Backbone
    intervention: Intervention | None = None
    prompt: str | None = None

    def applied(self) -> AbstractContextManager[Any]:
        return self.intervention.applied(self.backbone) if self.intervention else self.backbone.lock

    def instructed(self, prompt: Prompt) -> Prompt:
        return instructed(prompt, self.prompt)

    def generate(self, requests: Sequence[GenerateRequest]) -> list[Generation]:
        with self.applied():
            return InstructedModel(self.backbone, self.prompt).generate(requests)

    def score(self, requests: Sequence[ScoreRequest]) -> list[Scores]:
        with self.applied():
            results = InstructedModel(self.backbone, self.prompt).score(requests)
        return [self._aligned(*pair) for pair in zip(requests, results, strict=True)]

    def _aligned(self, request: ScoreRequest, scores: Scores) -> Scores:
        """A first token that the base leaves unscored stays so, though a prompt precedes it."""
        if not self.prompt or request.context or self.backbone.encoder.opening("", request.start):
            return scores
        return replace(scores, token_logprobs=tuple(t[1:] for t in scores.token_logprobs))


@dataclass(frozen=True)
class RoutedModel:
    """Sends each request to one of two models. With no router, all go to `treated`."""

    base: LanguageModel
    treated: LanguageModel
    router: Router | None

    def score(self, requests: Sequence[ScoreRequest]) -> list[Scores]:
        return self._dispatch(requests, lambda model, part: model.score(part))

    def generate(self, requests: Sequence[GenerateRequest]) -> list[Generation]:
        return self._dispatch(requests, lambda model, part: model.generate(part))

    def _dispatch(
        self,
        requests: Sequence[ScoreRequest] | Sequence[GenerateRequest],
        call: Callable[[LanguageModel, Sequence[Any]], list[_Result]],
    ) -> list[_Result]:
        if self.router is None:
            return call(self.treated, requests)
        routes = self.router.route([request.routing_texts for request in requests])
        results = {}
        for routed, model in ((False, self.base), (True, self.treated)):
            part = [r for r, route in zip(requests, routes, strict=True) if route.routed == routed]
            results[routed] = iter(call(model, part) if part else ())
        return [replace(next(results[route.routed]), route=route) for route in routes]
