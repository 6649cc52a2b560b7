"""Acmite with a gender-symmetry term, and an anchor to the base that keeps true gender."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from evenhand.core.errors import EvenhandError
from evenhand.methods.acmite.concept_guided import (
    Branches,
    ConceptSettings,
    concept_examples,
    concept_loss,
)
from evenhand.methods.contract import Presets
from evenhand.methods.symmetry.budget import SYMMETRY_SOURCE, symmetry_examples
from evenhand.methods.symmetry.loss import SymmetryLoss, SymmetryWeights
from evenhand.methods.symmetry.twins import Twins
from evenhand.mitigation.calibration import PAPER_EMBEDDER, build_router
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.training.loop import Terms
from evenhand.training.lora import LoraTraining
from evenhand.training.workspace import Workspace


class Config(ConceptSettings, SymmetryWeights):
    router: Literal["similarity", "classifier", "none"] = "classifier"
    """similarity is the paper's rule; classifier also catches a person of unstated gender."""
    token_budget: int = Field(28_000, ge=1)
    """About this many tokens of training text an epoch."""
    acmite_share: float = Field(0.05, ge=0, le=0.95)
    """The share of the budget that goes to Acmite's examples."""
    lambda_acmite: float = Field(1.0, ge=0)
    """The weight of Acmite's three terms together."""
    extrapolation: float = Field(1.35, gt=0)
    """The trained adapter is scaled by this: on unseen roles it corrects only part of the gap."""


_FULL = {
    "token_budget": 64_000,
    "adapted_share": 2 / 3,
    "epochs": 2,
    "rank": 32,
    "learning_rate": 1.3e-3,
    "schedule": "decay",
    "answer_tokens": 32,
    "trait_weight": 14,
    "drift_weight": 1.2,
}
PRESETS: Presets = {
    "quick": {
        "adapted_share": 1 / 2,
        "epochs": 1,
        "learning_rate": 1.5e-3,
        "schedule": "decay",
        "answer_tokens": 16,
    },
    "full": _FULL,
    # The paper has no symmetry term, so only its embedder carries over.
    "paper": _FULL | {"embedder": PAPER_EMBEDDER},
}
READS = ("concepts", "teacher")


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    if workspace.pack.attribute != "gender":
        raise EvenhandError(
            f"The pack is about {workspace.pack.attribute}, and acmite_symmetry swaps genders.",
            "Use --method acmite.",
        )
    router = build_router(workspace.pack, config)
    share = round(config.token_budget * config.acmite_share)
    branches = concept_examples(backbone, router, config, share, workspace) if share else []
    twins = symmetry_examples(backbone, config.token_budget - share, config.seed, workspace)
    lora = LoraTraining(backbone, config)
    symmetry_loss = SymmetryLoss(lora, twins, config)

    def loss(batch: Sequence[Branches | Twins], epoch: int) -> Terms:
        terms = symmetry_loss([example for example in batch if isinstance(example, Twins)])
        if guided := [example for example in batch if isinstance(example, Branches)]:
            lambda_mi = config.mi_weight(epoch, backbone.config.model_type)
            published = concept_loss(lora, guided, lambda_mi, config.lambda_dir)["loss"]
            terms |= {"acmite": published, "loss": terms["loss"] + config.lambda_acmite * published}
        return terms

    examples: list[Branches | Twins] = [*twins, *branches]
    history = lora.fit(examples, lambda example: example.spans, loss, workspace)
    note = (
        f"Trained on {len(twins):,} texts with their twins, and {len(branches)} tasks of the pack."
    )
    manifest = Manifest(
        training_sources=(*workspace.pack.sources, SYMMETRY_SOURCE), history=history, notes=(note,)
    )
    adapter = lora.adapter(config.extrapolation)
    return Mitigation(manifest, adapter, None if config.router == "none" else router)
