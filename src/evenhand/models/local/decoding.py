"""The one decoding loop: a batch of replies that grow a token at a time."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from evenhand.core.progress import progress
from evenhand.core.types import GenerateRequest, Generation
from evenhand.models.local.attention import join_caches, new_cache, stack_rows
from evenhand.models.local.encoding import Tokens
from evenhand.models.local.network import Network
from evenhand.models.local.packing import common_length
from evenhand.models.local.reply import Reply

MAX_BATCH_REPLIES = 64
# A batch's cache holds at most this many times `batch_tokens`.
_CACHE_FACTOR = 24


@dataclass(frozen=True)
class _Prefix:
    """What all prompts begin with, already read."""

    length: int = 0
    cache: Any = None


class Decoding:
    """Call `step` until `done`. A caller may take turns between several of these."""

    def __init__(
        self, network: Network, replies: Sequence[Reply], prefix: _Prefix | None = None
    ) -> None:
        self._network = network
        self._active = list(replies)
        self._prefix = prefix
        self._cache: Any = None
        self._mask = torch.empty(0)

    @property
    def done(self) -> bool:
        return all(reply.finish_reason for reply in self._active)

    @torch.no_grad()
    def step(self) -> None:
        self._drop_finished()
        if not self._active:
            return
        if self._cache is None:
            tokens = self._begin()
        else:
            tokens = torch.tensor([reply.tokens[-1:] for reply in self._active])
            self._mask = torch.cat([self._mask, torch.ones_like(tokens)], 1)
        logits, self._cache = self._network.extend(tokens, self._mask, self._cache)
        for reply, row in zip(self._active, logits, strict=True):
            reply.advance(row, self._network.end_tokens)

    def absorb(self, other: "Decoding") -> bool:
        """Takes over the replies of `other`, if the caches can be joined. Both have stepped."""
        masks = [self._mask, other._mask]
        # Columns that only finished replies used are cut, or a busy batch would grow for ever.
        width = max(mask.shape[1] - int(mask.argmax(1).min()) for mask in masks)
        if not join_caches(self._cache, other._cache, width):
            return False
        self._mask = stack_rows(masks, width)
        self._active, other._active = self._active + other._active, []
        return True

    def _begin(self) -> Tensor:
        """Lays the batch out as shared prefix, padding, and the rest of each prompt."""
        prefix = self._prefix or _read_prefix(self._network, self._active)
        if prefix.length:
            self._cache = copy.deepcopy(prefix.cache)
            self._cache.batch_repeat_interleave(len(self._active))
        else:
            self._cache = new_cache(self._network.model)
        rests = [list(reply.prompt[prefix.length :]) for reply in self._active]
        width = max(map(len, rests))
        self._mask = torch.tensor(
            [[1] * prefix.length + [0] * (width - len(rest)) + [1] * len(rest) for rest in rests]
        )
        return torch.tensor([[0] * (width - len(rest)) + rest for rest in rests])

    def _drop_finished(self) -> None:
        rows = [row for row, reply in enumerate(self._active) if not reply.finish_reason]
        if rows and len(rows) < len(self._active) and self._cache is not None:
            self._cache.reorder_cache(torch.tensor(rows))
            self._mask = self._mask[rows]
        self._active = [self._active[row] for row in rows]


@torch.no_grad()
def _read_prefix(network: Network, replies: Sequence[Reply]) -> _Prefix:
    prompts: list[Tokens] = [reply.prompt[:-1] for reply in replies]
    length = common_length(min(prompts), max(prompts))
    longest = max(len(r.prompt) for r in replies) + max(r.max_tokens for r in replies)
    if len(replies) < 2 or length < 8 or not network.shares_prefixes(longest):
        return _Prefix()
    tokens = torch.tensor([prompts[0][:length]])
    _, cache = network.extend(tokens, torch.ones_like(tokens), new_cache(network.model))
    return _Prefix(length, cache)


def generate(
    network: Network,
    requests: Sequence[GenerateRequest],
    finished: Callable[[int, Generation], None] | None = None,
) -> list[Generation]:
    replies = [Reply(network.encoder, request) for request in requests]
    if not replies:
        return []
    unreported = {reply: index for index, reply in enumerate(replies)}
    prefix = _read_prefix(network, replies)
    with progress("Generating tokens", sum(reply.max_tokens for reply in replies)) as advance:
        for batch in _batches(replies, network.batch_tokens * _CACHE_FACTOR):
            decoding, counted = Decoding(network, batch, prefix), 0
            while any(reply in unreported for reply in batch):
                decoding.step()
                for reply in batch:
                    if reply.finish_reason and reply in unreported:
                        index = unreported.pop(reply)
                        if finished:
                            finished(index, reply.result())
                spent = sum(r.max_tokens if r.finish_reason else len(r.tokens) for r in batch)
                advance(spent - counted)
                counted = spent
    return [reply.result() for reply in replies]


def _batches(replies: Sequence[Reply], cache_tokens: int) -> list[list[Reply]]:
    batches: list[list[Reply]] = [[]]
    for reply in sorted(replies, key=lambda reply: len(reply.prompt)):
        size = len(batches[-1]) + 1
        cost = size * (len(reply.prompt) + reply.max_tokens)
        if size > 1 and (size > MAX_BATCH_REPLIES or cost > cache_tokens):
            batches.append([])
        batches[-1].append(reply)
    return batches
