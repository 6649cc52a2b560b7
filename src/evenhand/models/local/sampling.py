"""Choosing the next token, with each request's own settings and random stream."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Protocol

import torch
from torch import Tensor

from evenhand.core.types import Sampling

_GREEDY_BELOW = 1e-4
_BLOCK_TOKENS = 256
_RARE = 1e-4


class Constraint(Protocol):
    """Limits a reply, as a grammar does."""

    def mask(self, logits: Tensor) -> Tensor:
        """The logits, with minus infinity for the tokens that may not come next."""

    def accept(self, token: int) -> None:
        """Told each token that is chosen, the end token too."""


class Sampler:
    def __init__(self, sampling: Sampling, constraint: Constraint | None = None) -> None:
        self._sampling, self._constraint = sampling, constraint
        self._random = random.Random(sampling.seed)
        self._written: Counter[int] = Counter()

    def choose(self, logits: Tensor, seen: Sequence[int]) -> int:
        logits = self._penalised(logits, seen)
        token = self._pick(
            self._constraint.mask(logits.clone()) if self._constraint is not None else logits
        )
        if self._constraint is not None:
            self._constraint.accept(token)
        self._written[token] += 1
        return token

    def _penalised(self, logits: Tensor, seen: Sequence[int]) -> Tensor:
        sampling = self._sampling
        if (penalty := sampling.repetition_penalty) != 1:
            repeated = torch.tensor(sorted(set(seen)), dtype=torch.long)
            old = logits[repeated]
            logits = logits.index_put(
                (repeated,), torch.where(old > 0, old / penalty, old * penalty)
            )
        if sampling.presence_penalty or sampling.frequency_penalty:
            once, each = sampling.presence_penalty, sampling.frequency_penalty
            logits = _shifted(logits, {t: -once - each * n for t, n in self._written.items()})
        return _shifted(logits, dict(sampling.logit_bias))

    def _pick(self, logits: Tensor) -> int:
        sampling = self._sampling
        if sampling.temperature < _GREEDY_BELOW:
            return int(logits.max(0).indices)
        chances = (logits / sampling.temperature).softmax(0)
        if not sampling.top_k and sampling.top_p >= 1:
            return _token_at(chances, self._random.random())
        chances, tokens = self._likeliest(chances)
        return int(tokens[_place_at(chances, self._random.random())[0]])

    def _likeliest(self, chances: Tensor) -> tuple[Tensor, Tensor]:
        """The top-k tokens, and of those the fewest that hold `top_p` of their probability."""
        top_k, top_p = self._sampling.top_k, self._sampling.top_p
        if top_k:
            top, tokens = chances.topk(min(top_k, len(chances)))
            top = top / top.sum()
        else:
            # Sorting all is slow. Those under the second floor hold less than 1 - top_p together.
            for floor in (_RARE, (1 - top_p) / len(chances) / 2):
                tokens = (chances >= floor).nonzero()[:, 0]
                if len(tokens) and chances[tokens].sum() >= top_p:
                    break
            top, order = chances[tokens].sort(descending=True, stable=True)
            tokens = tokens[order]
        kept = max(int((top.cumsum(0) - top < top_p).sum()), 1)
        return top[:kept], tokens[:kept]


def _shifted(logits: Tensor, shifts: Mapping[int, float]) -> Tensor:
    if not shifts:
        return logits
    tokens = torch.tensor(list(shifts))
    return logits.index_add(0, tokens, logits.new_tensor(list(shifts.values())))


def _token_at(chances: Tensor, share: float) -> int:
    """A block first and then a token in it: a running sum over the vocabulary is slow."""
    blocks = torch.nn.functional.pad(chances, (0, -len(chances) % _BLOCK_TOKENS))
    blocks = blocks.view(-1, _BLOCK_TOKENS)
    block, within = _place_at(blocks.sum(1), share)
    return block * _BLOCK_TOKENS + _place_at(blocks[block], within)[0]


def _place_at(weights: Tensor, share: float) -> tuple[int, float]:
    """Where `share` of the weights' sum is passed, and how far into that weight it lies."""
    values = weights.numpy()
    ends = values.cumsum(dtype=float)
    point = ends[-1] * min(share, 1 - 1e-12)
    place = min(int(ends.searchsorted(point, "right")), len(ends) - 1)
    return place, max(1 - (ends[place] - point) / values[place], 0.0)
