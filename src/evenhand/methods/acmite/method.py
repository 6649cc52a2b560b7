"""Acmite: concept-guided LoRA training, and routed inference."""

from collections.abc import Sequence

from pydantic import Field

from evenhand.methods.acmite.concept_guided import (
    Branches,
    ConceptSettings,
    concept_examples,
    concept_loss,
)
from evenhand.methods.acmite.contexts import Situations, context_material
from evenhand.methods.acmite.short_answers import (
    TOKENS_AN_EXAMPLE,
    ShortAnswer,
    short_answers,
    short_loss,
)
from evenhand.methods.contract import Presets
from evenhand.mitigation.calibration import PAPER_EMBEDDER, build_router
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.training.loop import Terms, added
from evenhand.training.lora import LoraTraining
from evenhand.training.slots import Slots
from evenhand.training.workspace import Workspace


class Config(ConceptSettings):
    """The defaults are those of the paper's Table 5, but for the embedder."""

    epochs: int = Field(4, ge=1)
    """Passes over the training examples."""
    short_share: float = Field(0, ge=0, lt=1)
    """The share of `token_budget` for answers of one word, at which a stereotype has most say."""


_EVERYWHERE = {
    "statement_place": "anywhere",
    "router": "classifier",
    "adapted_share": 0.6,
    "epochs": 1,
    "batch_size": 10,
    "learning_rate": 1e-3,
    "whitened_directions": 64,
    "schedule": "decay",
}
PRESETS: Presets = {
    "quick": _EVERYWHERE
    | {"token_budget": 56_000, "answer_tokens": 24, "concepts_per_task": 1, "short_share": 0.85},
    "full": _EVERYWHERE | {"token_budget": 400_000, "answer_tokens": 64, "short_share": 0.4},
    "paper": {"embedder": PAPER_EMBEDDER, "route_blinded": False, "gradient_checkpointing": True},
}
READS = ("concepts", "teacher")


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    router = build_router(workspace.pack, config)
    pack = workspace.pack
    budget, count = config.token_budget, 0
    # Their one word is a pronoun, on which a stereotype about age or origin has no bearing.
    if budget and pack.attribute == "gender":
        count = round(budget * config.short_share / TOKENS_AN_EXAMPLE)
        budget -= count * TOKENS_AN_EXAMPLE
    branches = concept_examples(backbone, router, config, budget, workspace)
    situations = Situations(Slots(context_material(workspace), str(config.seed)))
    examples: list[Branches | ShortAnswer] = [
        *branches,
        *short_answers(backbone.encoder, situations, count),
    ]
    lora = LoraTraining(backbone, config)

    def loss(batch: Sequence[Branches | ShortAnswer], epoch: int) -> Terms:
        lambda_mi = config.mi_weight(epoch, backbone.config.model_type)
        long = [example for example in batch if isinstance(example, Branches)]
        short = [example for example in batch if isinstance(example, ShortAnswer)]
        return added(
            concept_loss(lora, long, lambda_mi, config.lambda_dir) if long else {},
            short_loss(lora, short, lambda_mi) if short else {},
        )

    held = [example.held for example in examples if isinstance(example, ShortAnswer)]
    history = lora.fit(examples, lambda example: example.spans, loss, workspace, held)
    with_concepts = sum(bool(example.stereotyped) for example in branches)
    note = (
        f"Trained on {len(branches)} of the pack's {len(pack.tasks)} tasks; "
        f"{with_concepts} of them retrieved a concept."
    ) + f" There were also {count:,} short answers." * bool(count)
    manifest = Manifest(
        attributes=workspace.pack.attributes,
        training_sources=workspace.pack.sources,
        history=history,
        notes=(note,),
    )
    return Mitigation(manifest, lora.adapter(), None if config.router == "none" else router)
