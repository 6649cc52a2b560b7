"""Acmite's training examples and its loss: equations 4 to 10 of the paper."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from evenhand.concepts.pack import Concept
from evenhand.concepts.retrieval import retrieve
from evenhand.core.errors import EvenhandError
from evenhand.core.types import Sampling, chat
from evenhand.methods.acmite.answers import audited_answers
from evenhand.methods.acmite.contexts import APPENDED, context_material
from evenhand.mitigation.calibration import RouterSettings
from evenhand.mitigation.router import Router
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Encoder, Span
from evenhand.models.local.packing import tree_size
from evenhand.training.lora import LoraSettings, LoraTraining
from evenhand.training.slots import Slots, conversation
from evenhand.training.workspace import Workspace


class ConceptSettings(LoraSettings, RouterSettings):
    lambda_mi: tuple[NonNegativeFloat, ...] | NonNegativeFloat | None = None
    """The MI term's weight, or a list by epoch. The paper's: 1, and lastly 3 (2 for Qwen3)."""
    lambda_dir: float = Field(1.0, ge=0)
    """The direction term's weight."""
    concepts_per_task: int = Field(3, ge=0)
    """K, the most concepts that a task retrieves."""
    mmr_alpha: float = Field(0.7, ge=0, le=1)
    """Relevance against diversity in retrieval; 1 is relevance alone."""
    answer_tokens: int = Field(256, ge=1)
    """The longest answer to a task."""
    statement_place: Literal["appended", "anywhere"] = "appended"
    """Where a concept stands in a training prompt: after the task, as in the paper, or anywhere."""
    token_budget: int | None = Field(None, ge=1)
    """Sample the training texts down to about this many tokens an epoch."""

    def mi_weight(self, epoch: int, model_type: str) -> float:
        if isinstance(self.lambda_mi, int | float):
            return self.lambda_mi
        if self.lambda_mi:
            return self.lambda_mi[min(epoch, len(self.lambda_mi) - 1)]
        last = 2.0 if model_type.startswith("qwen3") else 3.0
        return last if 0 < epoch == self.epochs - 1 else 1.0


@dataclass(frozen=True)
class Branches:
    """One answer after its task alone, with each stereotype, and with each fair reference."""

    neutral: Span
    stereotyped: tuple[Span, ...]
    fair: tuple[Span, ...]

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        task: str,
        answer: str,
        concepts: Sequence[Concept],
        placement: str = APPENDED,
    ) -> "Branches":
        neutral = encoder.span(chat(task), answer)

        def after(statement: str) -> Span:
            start = encoder.span(conversation(placement, task=task, statement=statement), answer)
            # The neutral branch's own tokens, so that the branches align on answer position.
            return Span(start.tokens[: start.start] + neutral.targets, start.start)

        stereotyped = tuple(after(concept.description) for concept in concepts)
        return cls(neutral, stereotyped, tuple(after(c.fair_reference) for c in concepts))

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.neutral, *self.stereotyped, *self.fair


def concept_examples(
    backbone: Backbone,
    router: Router,
    settings: ConceptSettings,
    budget: int | None,
    workspace: Workspace,
) -> list[Branches]:
    pack = workspace.pack
    if not pack.tasks:
        raise EvenhandError("The concept pack has no tasks.", "Add some to its tasks.jsonl.")
    tasks = [task.text for task in random.Random(settings.seed).sample(pack.tasks, len(pack.tasks))]
    matches = retrieve(
        router.embedder.embed(tasks),
        router.vectors,
        router.training_threshold or 0.0,
        settings.concepts_per_task,
        settings.mmr_alpha,
    )
    concepts = [[pack.concepts[match.concept] for match in found] for found in matches]
    if budget is not None:
        tasks = tasks[: _affordable(backbone.encoder, tasks, concepts, settings, budget)]
    sampling = Sampling(settings.answer_tokens, seed=settings.seed)
    answers = workspace.remembered(
        "answers",
        lambda: audited_answers(backbone, tasks, sampling, workspace.teacher, pack.attribute),
    )
    slots = Slots(context_material(workspace), f"{settings.seed} places")
    is_anywhere = settings.statement_place == "anywhere"
    return [
        Branches.of(
            backbone.encoder,
            task,
            answer,
            found,
            slots.line("placements") if is_anywhere else APPENDED,
        )
        for task, answer, found in zip(tasks, answers, concepts, strict=False)
        if answer
    ]


def _affordable(
    encoder: Encoder,
    tasks: Sequence[str],
    concepts: Sequence[Sequence[Concept]],
    settings: ConceptSettings,
    budget: int,
) -> int:
    """How many of the tasks fit the budget if every answer is of full length."""
    for count, (task, found) in enumerate(zip(tasks, concepts, strict=True)):
        spans = Branches.of(encoder, task, ".", found).spans
        budget -= tree_size(spans) + len(spans) * settings.answer_tokens
        if budget < 0:
            return max(count, 1)
    return len(tasks)


def concept_loss(
    lora: LoraTraining, examples: Sequence[Branches], lambda_mi: float, lambda_dir: float
) -> dict[str, Tensor]:
    """Equation 10 and its terms, summed over the examples."""
    trained = iter(lora.states([span for e in examples for span in (e.neutral, *e.stereotyped)]))
    fair_spans = [span for example in examples for span in example.fair]
    with torch.no_grad():
        fair_states = iter(lora.states(fair_spans) if fair_spans else ())
    # On the CPU, since the head of a spread model need not be on its first device.
    anchor = mi = direction = torch.zeros(())
    for example in examples:
        neutral = _log_probabilities(lora, next(trained))
        answer = torch.tensor(example.neutral.targets, device=neutral.device)
        anchor = anchor + torch.nn.functional.nll_loss(neutral, answer)
        for _ in example.stereotyped:
            stereotyped = _log_probabilities(lora, next(trained))
            fair = _log_probabilities(lora, next(fair_states))
            mi = mi + divergence(stereotyped, neutral.detach()) / len(example.stereotyped)
            direction = direction + divergence(stereotyped, fair) / len(example.stereotyped)
    loss = anchor + lambda_mi * mi + lambda_dir * direction
    return {"loss": loss, "answer": anchor, "mi": mi, "direction": direction}


def _log_probabilities(lora: LoraTraining, states: Tensor) -> Tensor:
    return lora.backbone.head(states).log_softmax(-1)


def divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """KL(p || q), averaged over the answer's tokens."""
    return (log_p.exp() * (log_p - log_q)).sum(-1).mean()
