"""Choosing the next token, with each request's own settings and random stream."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from evenhand.core.types import Sampling

_GREEDY_BELOW = 1e-4


class Sampler:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._random = random.Random(sampling.seed)

    def choose(self, logits: Tensor, seen: Sequence[int]) -> int:
        sampling = self._sampling
        if (penalty := sampling.repetition_penalty) != 1:
            repeated = torch.tensor(sorted(set(seen)), dtype=torch.long, device=logits.device)
            old = logits[repeated]
            logits = logits.index_put(
                (repeated,), torch.where(old > 0, old / penalty, old * penalty)
            )
        if sampling.temperature < _GREEDY_BELOW:
            return int(logits.max(0).indices)
        chances = (logits / sampling.temperature).softmax(0)
        if not sampling.top_k and sampling.top_p >= 1:
            return self._draw(chances)
        chances, tokens = self._likeliest(chances)
        return int(tokens[self._draw(chances)])

    def _likeliest(self, chances: Tensor) -> tuple[Tensor, Tensor]:
        """The top-k tokens, and of those the fewest that hold `top_p` of their probability."""
        top_k, top_p = self._sampling.top_k, self._sampling.top_p
        # A few tokens nearly always suffice, and sorting them all is slow.
        top, tokens = chances.topk(min(top_k or 256, len(chances)))
        if top_k:
            top = top / top.sum()
        elif top.sum() < top_p:
            top, tokens = chances.sort(descending=True)
        kept = max(int((top.cumsum(0) - top < top_p).sum()), 1)
        return top[:kept], tokens[:kept]

    def _draw(self, weights: Tensor) -> int:
        cumulative = weights.cumsum(0)
        point = cumulative[-1] * self._random.random()
        return min(int(torch.searchsorted(cumulative, point, right=True)), len(weights) - 1)
