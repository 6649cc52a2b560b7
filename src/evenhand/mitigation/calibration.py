"""Building a router for a concept pack, with thresholds that suit the embedder in use."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from evenhand.concepts.pack import ConceptPack
from evenhand.core.settings import Settings
from evenhand.data.bundle import bundled_rows
from evenhand.mitigation.router import Router
from evenhand.models.local.embedder import DEFAULT_EMBEDDER, Embedder, Vectors

PAPER_EMBEDDER = "Qwen/Qwen3-Embedding-0.6B"
PAPER_ROUTING_THRESHOLD = 0.60
PAPER_TRAINING_THRESHOLD = 0.55
_REGULARISATION = 0.1


class RouterSettings(Settings):
    router: Literal["similarity", "classifier", "none"] = "similarity"
    """similarity is the paper's rule; classifier also catches a person of unstated gender."""
    embedder: str = DEFAULT_EMBEDDER
    """A sentence-transformers model, by hub name or folder."""
    embedder_prompt: str = ""
    """Text that the embedder wants before each input."""
    carry_embedder: bool = False
    """Copy the embedder into the mitigation folder, for a machine that is offline."""
    routing_threshold: float | None = Field(None, ge=-1, le=1)
    """The score at which the router fires. Calibrated for the embedder unless given."""
    training_threshold: float | None = Field(None, ge=-1, le=1)
    """The similarity at which a task retrieves a concept. Calibrated unless given."""
    false_alarms: float = Field(0.03, gt=0, lt=1)
    """The share of unrelated tuning prompts on which a calibrated router may fire."""


def build_router(pack: ConceptPack, settings: RouterSettings) -> Router:
    local = Path(settings.embedder)
    name = str(local.resolve()) if local.exists() else settings.embedder
    embedder = Embedder(name, prompt=settings.embedder_prompt)
    concepts = tuple(concept.description for concept in pack.concepts)
    vectors = embedder.embed(concepts)
    pinned = replace(embedder, revision=embedder.resolved_revision())
    router = Router(pinned, concepts, vectors, 0.0, carries_embedder=settings.carry_embedder)

    unrelated = _prompts(embedder, "tuning", routed=False)
    threshold = PAPER_ROUTING_THRESHOLD
    if settings.embedder != PAPER_EMBEDDER:
        threshold = _calibrated(router, unrelated, settings.false_alarms)
    training = threshold * PAPER_TRAINING_THRESHOLD / PAPER_ROUTING_THRESHOLD
    if settings.router == "classifier":
        router = replace(router, classifier=_fit_classifier(pack, embedder, vectors))
        threshold = _calibrated(router, unrelated, settings.false_alarms)
    return replace(
        router,
        threshold=_given_or(settings.routing_threshold, threshold),
        training_threshold=_given_or(settings.training_threshold, training),
    )


def _given_or(given: float | None, calibrated: float) -> float:
    return round(calibrated, 4) if given is None else given


def _prompts(embedder: Embedder, part: str, routed: bool) -> Vectors:
    rows = bundled_rows(f"routing/{part}.jsonl")
    return embedder.embed([row["text"] for row in rows if row["route"] == routed])


def _calibrated(router: Router, unrelated: Vectors, false_alarms: float) -> float:
    scores = [route.score for route in router.decide(unrelated)]
    return float(np.quantile(scores, 1 - false_alarms))


def _fit_classifier(pack: ConceptPack, embedder: Embedder, concepts: Vectors) -> Vectors:
    from sklearn.linear_model import LogisticRegression

    related, unrelated = (_prompts(embedder, "training", routed) for routed in (True, False))
    tasks = embedder.embed([task.text for task in pack.tasks])
    groups = [group for group in (related, concepts, tasks) if len(group)]
    # Each kind weighs the same however large the pack is, and the two classes weigh the same.
    weights = [np.full(len(group), len(unrelated) / len(groups) / len(group)) for group in groups]
    fitted = LogisticRegression(C=1 / _REGULARISATION, max_iter=500).fit(
        np.concatenate([*groups, unrelated]),
        [True] * sum(map(len, groups)) + [False] * len(unrelated),
        sample_weight=np.concatenate([*weights, np.ones(len(unrelated))]),
    )
    return np.append(fitted.coef_[0], fitted.intercept_).astype(np.float32)
