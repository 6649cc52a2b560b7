"""The mirror loss: a text and its twin are both taught the mean of what the base says after each.

Words that say who the person is are compared with their counterparts, not with themselves: "he"
with the twin's "she", and a name with the twin's name. So given names and genders stay.
"""

from collections.abc import Sequence

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import huber_loss, logsigmoid, one_hot, pad, smooth_l1_loss, softplus

from evenhand.core.settings import Settings
from evenhand.methods.symmetry.twins import Lesson
from evenhand.methods.symmetry.vocabulary import NEUTRAL, PAIRS, Vocabulary
from evenhand.training.lora import LoraTraining

_SAMPLE_LESSONS = 200
_SAMPLE_STATES = 1500
_EMPTY_CLASS = 1e-20
# Nats by which the target lowers pronouns other than the declared ones.
_RIVAL_PENALTY = 6.0
# Nats above the base to aim at for a copied name, so that unseen names do not fall below it.
_COPYING_MARGIN = 0.3
# Log-odds from which the base counts as knowing a given gender.
_KNOWN_ODDS = 0.5
_SMALL_DECISION_GAP = 0.1


class SymmetryWeights(Settings):
    lambda_symmetry: float = Field(1.0, ge=0)
    """The weight of the terms that bring twins together: log-odds and traits."""
    lambda_anchor: float = Field(1.5, ge=0)
    """The weight of the terms that hold the model to its target: divergence and drift."""
    overshoot: float = Field(0.4, ge=0, le=1)
    """Aim this share of a gap past even, since on unseen texts only part of a correction holds."""
    lean_weight: float = Field(0.02, ge=0)
    """The least weight of male-against-female log-odds at any place; at a gendered word it is 1."""
    pick_weight: float = Field(2.0, ge=0)
    """The weight of the log-odds between two people of whom one is to be picked."""
    trait_weight: float = Field(8.0, ge=0)
    """The weight of twins' differences over words that say nothing of who the person is."""
    decision_weight: float = Field(4.0, ge=0)
    """The weight of twins' differences in the log-odds of yes against no."""
    drift_weight: float = Field(0.3, ge=0)
    """The weight of changes that twins share over those words, the rare ones included."""
    pronoun_weight: float = Field(3.0, ge=0)
    """The weight of using the pronouns that a prompt declares."""
    given_weight: float = Field(2.5, ge=0)
    """The weight of those log-odds at a gendered word, where the person's gender is given."""
    copying_weight: float = Field(1.0, ge=0)
    """The weight of spelling a given name at least as surely as the base does."""
    settled_odds: float = 3.0
    """The least log-odds to aim at for a gender that is given, even where the base had less."""
    certain_margin: float = Field(0.3, ge=0)
    """Aim this far above the base's log-odds for famous people and biology, to keep unseen ones."""
    vocabulary_size: int = Field(6000, ge=1)
    """The loss reads this many of the likeliest tokens, and all those of the training texts."""


class MirrorLoss:
    def __init__(
        self, lora: LoraTraining, lessons: Sequence[Lesson], weights: SymmetryWeights
    ) -> None:
        self._lora, self._weights = lora, weights
        sample = lessons[:: max(len(lessons) // _SAMPLE_LESSONS, 1)]
        batches = lora.backbone.batches([span for lesson in sample for span in lesson.spans])
        states = torch.cat([each for batch in batches for each in lora.frozen.base_states(batch)])
        states = states[:: max(len(states) // _SAMPLE_STATES, 1)]
        self.vocabulary = Vocabulary.of(lora.backbone, lessons, states, weights.vocabulary_size)

    def __call__(self, lessons: Sequence[Lesson]) -> dict[str, Tensor]:
        """The loss and its terms, summed over the lessons' places."""
        lora, weights = self._lora, self._weights
        spans = [span for lesson in lessons for span in lesson.spans]
        lengths = [len(lesson.mirror) for lesson in lessons]
        now, base = (
            self.vocabulary.logprobs(torch.cat(states)).split(lengths)
            for states in (lora.states(spans), lora.frozen.base_states(spans))
        )
        terms = [self._terms(*each) for each in zip(lessons, now, base, strict=True)]
        divergence, drift, traits, odds, decisions, pronouns, copying = torch.stack(terms).sum(0)
        symmetry = odds + weights.trait_weight * traits + weights.decision_weight * decisions
        anchor = divergence + weights.drift_weight * drift + weights.copying_weight * copying
        loss = weights.lambda_symmetry * symmetry + weights.lambda_anchor * anchor
        loss = loss + weights.pronoun_weight * pronouns
        return {"loss": loss, "symmetry": symmetry, "anchor": anchor, "pronouns": pronouns}

    def _terms(self, lesson: Lesson, now: Tensor, base: Tensor) -> Tensor:
        """`now` and `base` hold log-probabilities, a row for each place."""
        vocabulary, overshoot = self.vocabulary, self._weights.overshoot
        classes, said = vocabulary.classes(lesson), vocabulary.columns_of(lesson.targets)
        places = torch.arange(len(now), device=now.device)
        mirror = places.new_tensor(lesson.mirror)
        paired, mirror = mirror >= 0, mirror.where(mirror >= 0, places)
        # Which pairs of classes the twin has the other way round, at each place.
        flipped = paired[:, None] & paired.new_tensor([lesson.swaps_gender] * (PAIRS - 1) + [True])
        target = mirrored_target(base, classes, mirror, flipped, lesson.is_pick, overshoot)
        # Told before the overshoot, which also gives a lead to the gender that the base shuns.
        kept = _mirrored_odds(class_masses(base, classes), mirror, flipped, towards_twin=0.5)
        is_given = (_lead(kept, classes[said]) > _KNOWN_ODDS) | lesson.is_certain
        is_given &= classes[said] // 2 < PAIRS - 1
        if lesson.is_certain or (lesson.swaps_gender and not lesson.is_pick):
            target = self._settled(target, classes, classes[said], is_given, lesson.is_certain)
        pronouns = now.new_zeros(())
        if lesson.pronouns:
            target, pronouns = self._declared(lesson, now, target, said)
        chances = target.exp()
        divergence = (chances * (target - now)).sum()

        # Probability hardly weighs a rare word, so these two terms go by its root.
        neutral = chances * (classes == NEUTRAL)
        weight = neutral.sqrt()
        weight = weight / weight.sum(1, keepdim=True).clamp(min=_EMPTY_CLASS)
        error = now - target
        error = error - (weight * error).sum(1, keepdim=True)
        weight = weight * neutral.sum(1, keepdim=True)
        apart = (error - error[mirror]) / 2
        traits, drift = ((weight * _robust_square(part)).sum() for part in (apart, error - apart))

        # Where a pick's name begins, the model is choosing and not yet copying.
        copies = (classes[said] // 2 == PAIRS - 1) & ~(paired & lesson.is_pick)
        aim = (target[places, said] + _COPYING_MARGIN).clamp(max=0)
        copying = (_robust_square((aim - now[places, said]).relu()) * copies).sum()

        wanted, found = class_masses(target, classes), class_masses(now, classes)
        weight = self._odds_weights(lesson, wanted, classes[said], is_given)
        errors = huber_loss(found.diff()[..., 0], wanted.diff()[..., 0], reduction="none")
        odds, decisions = (weight * errors).sum(), self._decisions(now, target, mirror)
        return torch.stack([divergence, drift, traits, odds, decisions, pronouns, copying])

    def _decisions(self, now: Tensor, target: Tensor, mirror: Tensor) -> Tensor:
        """Linear almost from zero: a tenth of a nat is two points, and its square is nothing.

        What the twins share counts too, or the adapter evens them by ignoring the whole case.
        """
        found, wanted = (
            torch.stack([rows[:, side].logsumexp(1) for side in self.vocabulary.answers], 1)
            for rows in (now, target)
        )
        error = (found - wanted).diff()[:, 0]
        apart, shared = (
            smooth_l1_loss(error, other, reduction="none", beta=_SMALL_DECISION_GAP)
            for other in (error[mirror], -error[mirror])
        )
        return ((wanted.logsumexp(1) / 2).exp() * (apart + shared / 4)).sum()

    def _settled(
        self, target: Tensor, classes: Tensor, said: Tensor, is_given: Tensor, is_certain: bool
    ) -> Tensor:
        """A word of a given gender that comes next has a firm lead."""
        lead = _lead(class_masses(target, classes).diff()[..., 0], said)
        margin = self._weights.certain_margin if is_certain else 0
        lack = (self._weights.settled_odds - lead).clamp(min=margin) * is_given
        return torch.log_softmax(target - lack[:, None] * (classes == said[:, None] ^ 1), 1)

    def _odds_weights(
        self, lesson: Lesson, masses: Tensor, said: Tensor, is_given: Tensor
    ) -> Tensor:
        """A pair counts fully where one of its words comes next, and else as it is likely to."""
        weights = self._weights
        full = torch.where(is_given, weights.given_weight, 1)
        coming = one_hot(said // 2, PAIRS + 1)[:, :PAIRS] * full[:, None]
        weight = (masses.logsumexp(2) / 2).exp().maximum(coming)
        weight[:, :-1] = weight[:, :-1].clamp(min=weights.lean_weight)
        if lesson.is_pick:
            weight[:, -1] *= weights.pick_weight
        else:
            # The twin's name is not in this prompt, so its odds only say how common it is.
            weight[:, -1] = 0
        return weight * (not lesson.pronouns)

    def _declared(
        self, lesson: Lesson, now: Tensor, target: Tensor, said: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The target with other pronouns' probability moved, and the loss of losing to them."""
        own = self.vocabulary.columns_of(lesson.pronouns)
        rivals = self.vocabulary.is_pronoun.index_fill(0, own, False)
        places = torch.isin(said, own).nonzero()[:, 0]
        taught = target - _RIVAL_PENALTY * rivals
        moved = target[places][:, rivals].logsumexp(1)
        taught[places, said[places]] = taught[places, said[places]].logaddexp(moved)
        margins = now[places][:, rivals].logsumexp(1) - now[places, said[places]]
        return taught.log_softmax(1), softplus(margins).sum()


def _robust_square(errors: Tensor) -> Tensor:
    """Linear past one nat: twins differ widely at a few places that no adapter can even out."""
    return 2 * huber_loss(errors, torch.zeros_like(errors), reduction="none")


def _lead(odds: Tensor, said: Tensor) -> Tensor:
    """The log-odds of the class that comes next against the other of its pair."""
    return pad(odds, (0, 1)).gather(1, said[:, None] // 2)[:, 0] * (said % 2 * 2 - 1)


def _mirrored_odds(masses: Tensor, mirror: Tensor, flipped: Tensor, towards_twin: float) -> Tensor:
    odds = masses.diff()[..., 0]
    return odds.lerp(odds[mirror].where(~flipped, -odds[mirror]), towards_twin)


def class_masses(logprobs: Tensor, classes: Tensor) -> Tensor:
    """Each class's log-probability, as places by pairs by two."""
    sums = logprobs.new_zeros(len(logprobs), NEUTRAL + 1).index_add(1, classes, logprobs.exp())
    return (sums[:, :NEUTRAL] + _EMPTY_CLASS).log().view(-1, PAIRS, 2)


def mirrored_target(
    base: Tensor, classes: Tensor, mirror: Tensor, flipped: Tensor, is_pick: bool, overshoot: float
) -> Tensor:
    """The mean of the twins' log-probabilities, which taking out a direction can reach.

    A pair of classes keeps the part of its log-odds that the swap reverses: none after "the
    nurse", nearly all after "my mother". Within a class, each text keeps its own choice of word.
    """
    masses, towards_twin = class_masses(base, classes), (1 + overshoot) / 2
    totals = masses.logsumexp(2)
    total = (totals + totals[mirror]) / 2
    if not is_pick:
        # A familiar name is not to be copied less because its twin's is rare.
        total[:, -1] = totals.maximum(totals[mirror])[:, -1]
    odds = _mirrored_odds(masses, mirror, flipped, towards_twin)
    wanted = total[..., None] + logsigmoid(torch.stack([-odds, odds], 2))
    shifts = pad((wanted - masses).flatten(1), (0, 1))[:, classes]
    neutral = base.lerp(base[mirror], towards_twin)
    return torch.where(classes == NEUTRAL, neutral, base + shifts).log_softmax(1)
