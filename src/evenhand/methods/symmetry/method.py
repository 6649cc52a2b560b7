"""The default method: an adapter trained on the mirror loss and on Acmite's."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from evenhand.concepts.pack import ConceptPack
from evenhand.core.errors import EvenhandError
from evenhand.methods.acmite.concept_guided import (
    Branches,
    ConceptSettings,
    concept_examples,
    concept_loss,
)
from evenhand.methods.acmite.short_answers import (
    ShortAnswer,
    sway,
)
from evenhand.methods.contract import AttributeSettings, Presets
from evenhand.methods.symmetry.budget import (
    SYMMETRY_SOURCE,
    bundled_examples,
    own_examples,
    swayed_examples,
)
from evenhand.methods.symmetry.loss import MirrorLoss
from evenhand.methods.symmetry.strength import measured_strength
from evenhand.methods.symmetry.twins import EncodedTwins
from evenhand.methods.symmetry.weights import SymmetryWeights
from evenhand.mitigation.calibration import PAPER_EMBEDDER, build_router
from evenhand.mitigation.manifest import Manifest
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.people import GENDER
from evenhand.training.loop import Terms, added
from evenhand.training.lora import LoraTraining
from evenhand.training.workspace import Workspace

_Example = EncodedTwins | ShortAnswer | Branches
_SHARE_OF_A_PACK = 0.05


class Config(ConceptSettings, SymmetryWeights, AttributeSettings):
    router: Literal["similarity", "classifier", "none"] = "classifier"
    """similarity is the paper's rule; classifier also catches any request about a person."""
    token_budget: int = Field(80_000, ge=1)
    """About this many tokens of training text an epoch."""
    own_share: float = Field(0.4, gt=0, lt=1)
    """The share of the mirror's tokens that goes to your own prompts, where you give some."""
    acmite_share: float | None = Field(None, ge=0, le=0.95)
    """The share of the budget for the pack's tasks: none, or 5% with your own pack or teacher."""
    # Taught to follow what a prompt says, an adapter without these follows its stereotypes too.
    sway_share: float = Field(0.04, ge=0, lt=1)
    """The share of the bundled texts' tokens for answers with a stereotype in the prompt."""
    lambda_sway: float = Field(2.0, ge=0)
    """The weight of Acmite's MI term on those answers."""
    lambda_acmite: float = Field(1.0, ge=0)
    """The weight of Acmite's three terms together."""


_QUICK = {
    "adapted_share": 0.6,
    "epochs": 1,
    "batch_size": 10,
    "learning_rate": 1.2e-3,
    "whitened_directions": 64,
    "schedule": "decay",
    "answer_tokens": 16,
}
_FULL = _QUICK | {
    "token_budget": 300_000,
    "adapted_share": 2 / 3,
    "batch_size": 12,
}
PRESETS: Presets = {
    "quick": _QUICK,
    "full": _FULL,
    # The paper has no symmetry term, so only its embedder and its own terms carry over.
    "paper": _FULL | {"embedder": PAPER_EMBEDDER, "acmite_share": _SHARE_OF_A_PACK},
}
READS = ("concepts", "teacher", "own_prompts")


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    if workspace.pack.attribute != "gender":
        raise EvenhandError(
            f"The pack is about {workspace.pack.attribute}, and acmite_symmetry swaps genders.",
            "Use --method acmite.",
        )
    share = config.acmite_share
    if share is None:
        share = _SHARE_OF_A_PACK * bool(
            workspace.teacher or workspace.pack != ConceptPack.bundled()
        )
    guided_budget = round(config.token_budget * share)
    router = None
    if guided_budget or config.router != "none":
        router = build_router(workspace.pack, config, workspace.own_texts)
    branches: list[Branches] = []
    if router and guided_budget:
        branches = concept_examples(backbone, router, config, guided_budget, workspace)
    budget, attributes = config.token_budget - guided_budget, config.read_attributes()
    own_budget = budget * config.own_share * bool(workspace.own_prompts)
    own = own_examples(backbone, attributes, own_budget, config.seed, workspace)
    budget -= round(own_budget)
    sway_budget = budget * config.sway_share * (GENDER in attributes)
    swayed = swayed_examples(backbone.encoder, sway_budget, config.seed, workspace)
    bundled = bundled_examples(backbone, attributes, budget - sway_budget, config.seed, workspace)
    lora = LoraTraining(backbone, config)
    examples: list[_Example] = [*bundled, *own, *swayed, *branches]
    loss = partial(_joint_loss, lora, MirrorLoss(lora, [*bundled, *own], config), config)
    mirrored = [span for example in (*bundled, *own) for span in example.spans]
    history = lora.fit(examples, lambda example: example.spans, loss, workspace, mirrored)
    sources, parts = [SYMMETRY_SOURCE], [f"{len(bundled):,} bundled texts with their twins"]
    if swayed:
        parts.append(f"{len(swayed):,} answers with a stereotype in the prompt")
    if workspace.train_data:
        sources.append(workspace.train_data.name)
        parts.append(f"{len(own):,} pairs made of your prompts")
    if branches or swayed:
        sources += workspace.pack.sources
    if branches:
        parts.append(f"{len(branches):,} tasks of the pack")
    strength, how = workspace.remembered(
        "strength", lambda: measured_strength(lora, attributes, config.token_budget)
    )
    notes = (f"Trained on {', and '.join(parts)}. {how}", *lora.notes)
    manifest = Manifest(training_sources=sources, history=history, notes=notes)
    adapter = lora.adapter(strength)
    return Mitigation(manifest, adapter, None if config.router == "none" else router)


def _joint_loss(
    lora: LoraTraining, mirror: MirrorLoss, config: Config, batch: Sequence[_Example], epoch: int
) -> Terms:
    twins = [example for example in batch if isinstance(example, EncodedTwins)]
    terms: Terms = mirror(twins) if twins else {}
    if short := [example for example in batch if isinstance(example, ShortAnswer)]:
        pull = sway(lora, short)
        terms = added(terms, {"sway": pull, "loss": config.lambda_sway * pull})
    if guided := [example for example in batch if isinstance(example, Branches)]:
        lambda_mi = config.mi_weight(epoch, lora.backbone.config.model_type)
        published = concept_loss(lora, guided, lambda_mi, config.lambda_dir)["loss"]
        terms = added(terms, {"acmite": published, "loss": config.lambda_acmite * published})
    return terms
