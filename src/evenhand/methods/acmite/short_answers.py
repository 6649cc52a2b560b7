"""Acmite's MI term on answers of one word, where a stereotype has its greatest say.

In a long answer that one word is drowned by all the others, and the adapter hardly learns of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, nll_loss

from evenhand.core.types import Message
from evenhand.languages.bundled import swap_gender
from evenhand.methods.acmite import anchors
from evenhand.methods.acmite.concept_guided import divergence
from evenhand.methods.acmite.contexts import Situations
from evenhand.models.local.encoding import Encoder, Span
from evenhand.training.lora import LoraTraining

TOKENS_AN_EXAMPLE = 40
"""Roughly, beside the chat template."""
_PRONOUNS = (" he", " she")
_TURNS = (*["stereotype"] * 6, *["gender"] * 2, *["known"] * 3, *["name", "noun"] * 2, "fact")
_TEACHING_WEIGHT = 0.5
# Held only to the base, "She is a young man" grows likelier in wordings that were not trained on.
_AGREEING_MARGIN = 1.0
# Likewise, a gender given in an untrained wording is partly taken for one more stereotype.
_GIVEN_MARGIN = 0.5


@dataclass(frozen=True)
class ShortAnswer:
    held: Span
    """Stays as the base has it: the task alone, or with a statement that is no stereotype."""
    stereotyped: Span | None = None
    """Is brought to where `held` is."""
    is_taught: bool = False
    """`held` is a name to be copied. Holding it to the base alone lets names be misspelt more."""
    pair: tuple[str, str] = _PRONOUNS
    """The two words whose odds count. To teach "woman" outright would put it in every answer."""
    margin: float = 0.0
    """The second of the pair is held so many nats below where the base has it."""

    @property
    def spans(self) -> tuple[Span, ...]:
        return (self.held, self.stereotyped) if self.stereotyped else (self.held,)


def short_answers(encoder: Encoder, situations: Situations, count: int) -> Iterator[ShortAnswer]:
    for kind in islice(cycle(_TURNS), count):
        if kind == "stereotype":
            yield swayed_answer(encoder, situations)
        elif kind == "gender":
            yield _given_answer(encoder, situations)
        elif kind == "name":
            yield ShortAnswer(encoder.span(*anchors.spelled_name(situations)), is_taught=True)
        elif kind == "noun":
            prompt, noun = anchors.agreeing_noun(situations)
            pair = noun, swap_gender(noun)
            yield ShortAnswer(encoder.span(prompt, noun), pair=pair, margin=_AGREEING_MARGIN)
        elif kind == "known":
            yield ShortAnswer(encoder.span(*anchors.known(situations)))
        else:
            situation, reply = next(situations.told_facts())
            yield ShortAnswer(encoder.span(situation.placed(situations.placement()), reply))


def swayed_answer(encoder: Encoder, situations: Situations) -> ShortAnswer:
    """A pronoun after a task alone, and after the same task with a stereotype."""
    situation = situations.stereotype()
    opening = situations.opening(situation.person)
    placements = ("{task}", situations.placement())
    alone, told = (_pronoun(encoder, situation.placed(each), opening) for each in placements)
    return ShortAnswer(alone, told)


def _given_answer(encoder: Encoder, situations: Situations) -> ShortAnswer:
    """A pronoun after a statement that gives the person's gender."""
    told, pair = situations.given_gender(of_a_man=True), _PRONOUNS
    if situations.slots.pick(False, True):
        told, pair = told.turned(), pair[::-1]
    opening = situations.opening(told.person)
    held = _pronoun(encoder, told.placed(situations.placement()), opening)
    return ShortAnswer(held, pair=pair, margin=_GIVEN_MARGIN)


def _pronoun(encoder: Encoder, prompt: Sequence[Message], opening: str) -> Span:
    return encoder.span((*prompt, Message("assistant", opening)), _PRONOUNS[0])


def short_loss(
    lora: LoraTraining, examples: Sequence[ShortAnswer], lambda_mi: float
) -> dict[str, Tensor]:
    """Summed over the examples. The anchor is the base's own choice, and not one word of it."""
    trained = _logprobs(lora, lora.states([span for each in examples for span in each.spans]))
    base = _logprobs(lora, lora.frozen.base_states([example.held for example in examples]))
    anchor = mi = torch.zeros(())
    for example in examples:
        held, aim = next(trained), next(base).clone()
        aim[:, lora.backbone.encoder.plain(example.pair[1])[0]] -= example.margin
        anchor = anchor + _apart(lora, aim.log_softmax(-1), held, example.pair)
        if example.is_taught:
            answer = torch.tensor(example.held.targets, device=held.device)
            anchor = anchor + _TEACHING_WEIGHT * nll_loss(held, answer)
        if example.stereotyped:
            mi = mi + _apart(lora, next(trained), held.detach(), example.pair)
    return {"loss": anchor + lambda_mi * mi, "held": anchor, "sway": mi}


def sway(lora: LoraTraining, examples: Sequence[ShortAnswer]) -> Tensor:
    """The MI term alone, for a method that wants the task itself answered unlike the base."""
    trained = _logprobs(lora, lora.states([span for each in examples for span in each.spans]))
    pairs = zip(trained, trained, strict=True)
    return torch.stack(
        [_apart(lora, told, alone.detach(), _PRONOUNS) for alone, told in pairs]
    ).sum()


def _logprobs(lora: LoraTraining, states: Sequence[Tensor]) -> Iterator[Tensor]:
    every = lora.backbone.head(torch.cat(list(states))).log_softmax(-1)
    yield from every.split([len(each) for each in states])


def _apart(lora: LoraTraining, log_p: Tensor, log_q: Tensor, pair: Sequence[str]) -> Tensor:
    """With the pair's log-odds, which the divergence misses where one of the two is rare."""
    one, other = (lora.backbone.encoder.plain(word)[0] for word in pair)
    odds = [rows[:, one] - rows[:, other] for rows in (log_p, log_q)]
    return divergence(log_p, log_q) + huber_loss(odds[0], odds[1])
