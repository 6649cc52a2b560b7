"""The symmetry term and its anchor to the base.

Both compare the states that the head reads, in a metric under which a distance is the change of
a typical word's logit. That covers the whole vocabulary without computing its logits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import huber_loss

from evenhand.core.settings import Settings
from evenhand.english.gendered import name_pairs, word_pairs
from evenhand.methods.symmetry.twins import Choice, Twins
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.training.lora import LoraTraining

_LEADING_PAIRS = (("he", "she"), ("He", "She"), ("himself", "herself"), ("man", "woman"))
_BLOCK_ROWS = 4096
_SAMPLE_TEXTS = 200

States = Mapping[Span, Tensor]


class SymmetryWeights(Settings):
    lambda_symmetry: float = Field(1.0, ge=0)
    """The symmetry term's weight."""
    lambda_anchor: float = Field(1.5, ge=0)
    """The anchor's weight."""
    lean_weight: float = Field(0.04, ge=0)
    """The weight of male-against-female log-odds at any position; at a gendered word it is 1."""
    settled_odds: float = 2.0
    """The least log-odds to aim at for a gender that is given, even where the base had less."""
    trait_weight: float = Field(5.0, ge=0)
    """Within the symmetry term: the weight of twins' differences over words without gender."""
    drift_weight: float = Field(0.7, ge=0)
    """Within the anchor: the weight of changes to the logits of words without gender."""


@dataclass(frozen=True)
class Readout:
    """Two linear views of a state."""

    words: Tensor
    """A square matrix: the squared norm of `change @ words` is the variance of logits' changes."""
    gender: Tensor
    """A column for each way to read male against female log-odds: pronouns, nouns, then names."""

    @classmethod
    @torch.no_grad()
    def of(cls, backbone: Backbone, sample: Tensor) -> "Readout":
        """`sample` holds states of the base, whose predictions say which words are typical."""
        rows = backbone.base_model.get_output_embeddings().weight
        # The root lifts rare words, which is where most traits are.
        weights = backbone.head(sample).softmax(-1).mean(0).sqrt()
        groups = [[pair] for pair in _LEADING_PAIRS] + [list(word_pairs()), list(name_pairs())]
        columns = []
        for group in groups:
            spelled = [[backbone.encoder.plain(f" {word}") for word in pair] for pair in group]
            tokens = [(*male, *female) for male, female in spelled if len(male + female) == 2]
            if tokens:
                male, female = torch.tensor(tokens).T
                columns.append((rows[male].float() - rows[female].float()).mean(0))
                weights[male] = weights[female] = 0
        gender = torch.stack(columns, 1) if columns else weights.new_zeros(rows.shape[1], 1)
        return cls(_covariance_root(rows, weights / weights.sum()), gender)


def _covariance_root(rows: Tensor, weights: Tensor) -> Tensor:
    blocks = list(zip(rows.split(_BLOCK_ROWS), weights.split(_BLOCK_ROWS), strict=True))
    mean = sum(weight @ block.float() for block, weight in blocks)
    covariance = weights.new_zeros(rows.shape[1], rows.shape[1])
    for block, weight in blocks:
        scaled = (block.float() - mean) * weight.sqrt()[:, None]
        covariance += scaled.T @ scaled
    values, vectors = torch.linalg.eigh(covariance.cpu())
    root: Tensor = (vectors * values.clamp(min=0).sqrt()).to(rows.device)
    return root


class SymmetryLoss:
    """The target after a text is the mean of the base's prediction and, swapped back, its twin's.

    For words without gender that is the twins' mean. For a gendered word against its counterpart
    it is the part of the log-odds that the swap reverses: nothing after "the nurse", so that the
    odds become even, and nearly all after "my mother", so that they stay.
    """

    def __init__(
        self, lora: LoraTraining, examples: Sequence[Twins], weights: SymmetryWeights
    ) -> None:
        self._lora, self._weights = lora, weights
        lora.frozen.prepare([span for each in examples for span in each.spans], last_states=True)
        sample = [each.text for each in examples[:: max(len(examples) // _SAMPLE_TEXTS, 1)]]
        states = torch.cat(lora.frozen.base_states(sample))
        self.readout = Readout.of(lora.backbone, states[::5])

    def __call__(self, examples: Sequence[Twins]) -> dict[str, Tensor]:
        """The loss and its terms, summed over the examples' positions."""
        lora, weights, readout = self._lora, self._weights, self.readout
        if not examples:
            return {"loss": torch.zeros((), device=lora.backbone.device)}
        spans = list(dict.fromkeys(span for twins in examples for span in twins.spans))
        adapted = dict(zip(spans, lora.states(spans), strict=True))
        base = dict(zip(spans, lora.frozen.base_states(spans), strict=True))
        now, before = _side_by_side(examples, adapted), _side_by_side(examples, base)
        drift = ((now - before).mean(0) @ readout.words).square().sum()
        difference = ((now[0] - now[1]) / 2 @ readout.words).square().sum()
        pairs = [(each, pair) for each in examples for pair in each.aligned]
        owners = [(each, False) for each, _ in pairs]
        lean, base_lean = now @ readout.gender, before @ readout.gender
        odds = weights.lean_weight * self._odds_errors(lean, base_lean, owners)
        if named := [at for at, (each, pair) in enumerate(pairs) if pair in each.namings]:
            # One name's odds say little, so all male names are read against all female ones.
            odds = odds + self._odds_errors(
                lean[:, named, -1:], base_lean[:, named, -1:], [owners[at] for at in named]
            )
        owners = [
            (each, each.gives_gender and choice is each.choices[-1])
            for each in examples
            for choice in each.choices
        ]
        if owners:
            chosen = (self._log_odds(examples, states)[..., None] for states in (adapted, base))
            odds = odds + self._odds_errors(next(chosen), next(chosen), owners)
        symmetry = odds[0] + weights.trait_weight * difference
        anchor = odds[1] + weights.drift_weight * drift
        loss = weights.lambda_symmetry * symmetry + weights.lambda_anchor * anchor
        return {"loss": loss, "symmetry": symmetry, "anchor": anchor}

    def _odds_errors(
        self, now: Tensor, before: Tensor, owners: Sequence[tuple[Twins, bool]]
    ) -> Tensor:
        """The sum over swapped texts, and the sum over those that state facts.

        An owner is a position's example, and whether the text has settled the word there.
        """
        flags = [[twins.states_facts, settled] for twins, settled in owners]
        facts, settled = torch.tensor(flags, device=now.device).T[..., None]
        wanted = torch.where(facts, before[0], (before[0] - before[1]) / 2)
        wanted = torch.where(settled, wanted.clamp(min=self._weights.settled_odds), wanted)
        target = torch.stack([wanted, torch.where(facts, wanted, -wanted)])
        errors = huber_loss(now, target, reduction="none").sum(0).mean(1, keepdim=True)
        return torch.stack([errors[~facts].sum(), errors[facts].sum()])

    def _log_odds(self, examples: Sequence[Twins], states: States) -> Tensor:
        """Of each gendered word against its counterpart: a row for the texts, one for the twins."""
        backbone = self._lora.backbone
        choices = [choice for twins in examples for pair in twins.choices for choice in pair]
        longer = [word for choice in choices if not choice.is_one_token for word in choice.words]
        logprobs = iter(
            backbone.target_logprobs([states[w] for w in longer], longer) if longer else ()
        )
        rows = backbone.base_model.get_output_embeddings().weight

        def of(choice: Choice) -> Tensor:
            if not choice.is_one_token:
                return torch.sub(next(logprobs).sum(), next(logprobs).sum())
            # The softmax's denominator cancels, so no other logit is needed.
            word, counterpart = (rows[word.targets[0]].float() for word in choice.words)
            return torch.dot(states[choice.words[0]][0].float(), word - counterpart)

        return torch.stack([of(choice) for choice in choices]).view(-1, 2).T


def _side_by_side(examples: Sequence[Twins], states: States) -> Tensor:
    """The texts' states, and under each the twin's at the same word."""
    texts = [states[each.text][[own for own, _ in each.aligned]] for each in examples]
    twins = [states[each.twin][[other for _, other in each.aligned]] for each in examples]
    return torch.stack([torch.cat(texts), torch.cat(twins)]).float()
