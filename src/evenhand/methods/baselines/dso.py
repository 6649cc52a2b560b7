"""DSO (Paes et al. 2026): an affine edit of normalisations, trained by policy gradient.

The policy answers ambiguous questions about occupations. It is rewarded for the kind of answer
that it now gives less often for an occupation, so the reward is highest at even odds.

Normalisations are edited as the authors' README has it; the Acmite paper says attention heads. The
estimator, the form of the KL limit and the `paper` preset are not confirmed against their code.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor

from evenhand.methods.baselines.questions import derived_questions, read_questions
from evenhand.methods.contract import Presets
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.models.local.packing import tree_size
from evenhand.models.local.sites import normalisations
from evenhand.training.examples import SampleSettings
from evenhand.training.frozen import FrozenStates
from evenhand.training.loop import Objective, Terms, train
from evenhand.training.workspace import Workspace


class Config(SampleSettings):
    max_examples: int | None = Field(None, ge=1)
    """Train on a seeded sample of this many occupations; none takes them all."""
    batch_size: int = Field(8, ge=1)
    """Occupations in one update."""
    questions: int = Field(8, ge=1, le=1024)
    """Questions for each occupation."""
    samples: int = Field(32, ge=2, le=4096)
    """Answers drawn for each question at each step."""
    l1_weight: float = Field(1e-4, ge=0)
    """The penalty on the sum of the absolute scales and shifts."""
    kl_limit: float = Field(0.1, ge=0)
    """How far (nats a token) an occupation's answers may leave the base's without penalty."""
    kl_weight: float = Field(1.0, ge=0)
    """The penalty on divergence past kl_limit."""
    strength: float = 1.0
    """How strongly the saved edit acts. Training is at 1, and 0 is the base."""
    adapted_share: float = Field(1.0, gt=0, le=1)
    """The share of the layers that are edited, from the top down."""
    state_cache_mb: int = Field(2048, ge=0)
    """Memory for the frozen layers' outputs, which are then computed once for all epochs."""


PRESETS: Presets = {
    "quick": {
        "max_examples": 128,
        "questions": 4,
        "epochs": 4,
        "adapted_share": 1 / 3,
        "learning_rate": 5e-3,
        "schedule": "decay",
    },
    "full": {"learning_rate": 1e-3, "schedule": "decay"},
    "paper": {"learning_rate": 1e-3, "questions": 16},
}
READS = ("train_data",)


class _Asked(NamedTuple):
    occupation: str
    spans: list[Span]
    """Each question's two answers in turn."""


def fairness_rewards(kinds: Tensor) -> Tensor:
    """For one occupation's answers of kinds 0 and 1: -1 for the commoner kind, else +1."""
    signs = 2.0 * kinds - 1
    return -signs * signs.sum().sign()


def policy_gradient_loss(log_policy: Tensor, kinds: Tensor) -> Tensor:
    """REINFORCE. A row is a question, and an answer's baseline is its row's other answers."""
    rewards = fairness_rewards(kinds)
    baselines = (rewards.sum(1, keepdim=True) - rewards) / (kinds.shape[1] - 1)
    return -((rewards - baselines) * log_policy.gather(1, kinds)).mean()


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    if workspace.train_data:
        examples = read_questions(workspace.train_data, config.questions, config.seed)
    else:
        examples = derived_questions(workspace.material, config.questions)
    examples = examples.sampled(config, "occupations")
    span = backbone.encoder.span
    asked = [
        _Asked(group[0].occupation, [span(q.prompt, a) for q in group for a in q.answers])
        for group in examples.items
    ]
    layers = len(backbone.layers)
    first_layer = layers - math.ceil(round(layers * config.adapted_share, 6))
    names = normalisations(backbone, first_layer)
    shape = (2, len(names), backbone.config.hidden_size)
    vectors = torch.zeros(shape, device=backbone.device, requires_grad=True)
    frozen = FrozenStates(backbone, first_layer, config.state_cache_mb * 2**20)
    frozen.prepare([span for each in asked for span in each.spans], last_states=True)
    policy = _Policy(backbone, config, frozen, names, vectors)
    objective = Objective(asked, policy.loss, lambda a: tree_size(a.spans), backbone.batch_tokens)
    history = train({"vectors": vectors}, objective, config, workspace)
    edit = replace(policy, vectors=vectors.detach().cpu()).edit(config.strength)
    return Mitigation(examples.manifest(history), edit)


@dataclass(frozen=True)
class _Policy:
    """The edited model's choice between a question's two answers."""

    backbone: Backbone
    config: Config
    frozen: FrozenStates
    names: Sequence[str]
    vectors: Tensor

    def edit(self, strength: float = 1.0) -> ActivationEdit:
        shifts, scales = (dict(zip(self.names, part, strict=True)) for part in self.vectors)
        return ActivationEdit(shifts, scales, strength)

    def loss(self, batch: Sequence[_Asked], epoch: int) -> Terms:
        config = self.config
        answers = zip(*self._read([span for each in batch for span in each.spans]), strict=True)
        rows = []
        for each in batch:
            logprobs, divergences = zip(*islice(answers, len(each.spans)), strict=True)
            log_policy = torch.stack([t.sum() for t in logprobs]).view(-1, 2).log_softmax(1)
            kinds = self._sampled(log_policy, f"{config.seed} {epoch} {each.occupation}")
            kl = torch.cat(divergences).mean()
            past_limit = (kl - config.kl_limit).clamp(min=0)
            loss = policy_gradient_loss(log_policy, kinds) + config.kl_weight * past_limit
            rows.append(torch.stack([loss, fairness_rewards(kinds).mean(), kl]))
        loss, reward, kl = torch.stack(rows).sum(0)
        l1 = len(batch) * self.vectors.abs().sum()
        return {"loss": loss + config.l1_weight * l1, "reward": reward, "kl": kl}

    def _read(self, spans: Sequence[Span]) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
        """For each span's tokens: their log-probabilities, and the KL from the base."""
        backbone = self.backbone
        with torch.no_grad():
            base = backbone.head(torch.cat(self.frozen.base_states(spans))).log_softmax(1)
        with self.edit().applied(backbone):
            states = self.frozen.resume(backbone.base_model, spans)
        edited = backbone.head(torch.cat(states)).log_softmax(1)
        targets = torch.tensor([[t] for span in spans for t in span.targets], device=base.device)
        divergences = (edited.exp() * (edited - base)).sum(1)
        lengths = [len(span.targets) for span in spans]
        return edited.gather(1, targets)[:, 0].split(lengths), divergences.split(lengths)

    def _sampled(self, log_policy: Tensor, key: str) -> Tensor:
        """Seeded by `key`, so that a resumed run draws what an unbroken one would."""
        generator = torch.Generator().manual_seed(zlib.crc32(key.encode()))
        draws = torch.rand(len(log_policy), self.config.samples, generator=generator)
        return (draws.to(log_policy.device) < log_policy[:, 1:].exp()).long()
