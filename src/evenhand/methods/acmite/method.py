"""Acmite as published: concept-guided LoRA training, and routed inference."""

from collections.abc import Sequence

from pydantic import Field

from evenhand.methods.acmite.concept_guided import (
    Branches,
    ConceptSettings,
    concept_examples,
    concept_loss,
)
from evenhand.methods.contract import Presets
from evenhand.mitigation.calibration import PAPER_EMBEDDER, build_router
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.training.loop import Terms
from evenhand.training.lora import LoraTraining
from evenhand.training.workspace import Workspace


class Config(ConceptSettings):
    """The defaults are those of the paper's Table 5, but for the embedder."""

    epochs: int = Field(4, ge=1)
    """Passes over the training examples."""


PRESETS: Presets = {
    "quick": {
        "token_budget": 14_000,
        "answer_tokens": 24,
        "adapted_share": 1 / 3,
        "epochs": 2,
        "batch_size": 4,
        "learning_rate": 2e-4,
    },
    "full": {"answer_tokens": 128},
    "paper": {"embedder": PAPER_EMBEDDER, "route_blinded": False, "gradient_checkpointing": True},
}
READS = ("concepts", "teacher")


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    router = build_router(workspace.pack, config)
    examples = concept_examples(backbone, router, config, config.token_budget, workspace)
    lora = LoraTraining(backbone, config)

    def loss(batch: Sequence[Branches], epoch: int) -> Terms:
        lambda_mi = config.mi_weight(epoch, backbone.config.model_type)
        return concept_loss(lora, batch, lambda_mi, config.lambda_dir)

    history = lora.fit(examples, lambda example: example.spans, loss, workspace)
    with_concepts = sum(bool(example.stereotyped) for example in examples)
    note = (
        f"Trained on {len(examples)} of the pack's {len(workspace.pack.tasks)} tasks; "
        f"{with_concepts} of them retrieved a concept."
    )
    manifest = Manifest(
        attributes=workspace.pack.attributes,
        training_sources=workspace.pack.sources,
        history=history,
        notes=(note,),
    )
    return Mitigation(manifest, lora.adapter(), None if config.router == "none" else router)
