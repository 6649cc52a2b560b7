"""The one decoding loop: a batch of replies that grow a token at a time."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from evenhand.core.progress import progress
from evenhand.core.types import GenerateRequest, Generation
from evenhand.models.local.attention import join_caches, keeps_every_token, new_cache, stack_rows
from evenhand.models.local.encoding import Tokens
from evenhand.models.local.llama_pass import LlamaPass
from evenhand.models.local.network import Network
from evenhand.models.local.packing import common_length
from evenhand.models.local.reply import Reply

MAX_BATCH_REPLIES = 64
# A shorter prefix is copied to each row, which costs less than attending to it apart.
_SHORTEST_SHARED = 16


class Decoding:
    """Call `step` until `done`. A caller may take turns between several of these.

    `prefix` is a cache of one row, with what all the prompts begin with.
    """

    def __init__(self, network: Network, replies: Sequence[Reply], prefix: Any = None) -> None:
        self._network = network
        self._active = list(replies)
        self._prefix = prefix
        self._cache: Any = None
        self._shared: Any = None
        self._fast: LlamaPass | None = None
        self._mask = torch.empty(0)

    @property
    def done(self) -> bool:
        return all(reply.finish_reason for reply in self._active)

    @torch.inference_mode()
    def step(self) -> None:
        self._drop_finished()
        if not self._active:
            return
        if self._cache is None:
            logits = self._begin()
        else:
            tokens = torch.tensor([reply.tokens[-1:] for reply in self._active])
            logits = self._read(tokens, torch.ones_like(tokens))
        # One copy for all rows: on a GPU, each row's choice would wait for the card several times.
        for reply, row in zip(self._active, logits.cpu(), strict=True):
            reply.advance(row, self._network.end_tokens)

    @torch.inference_mode()
    def absorb(self, other: "Decoding") -> bool:
        """Takes over the replies of `other`, if the caches can be joined. Both have stepped."""
        masks = [self._mask, other._mask]
        # Columns that only finished replies used are cut, or a busy batch would grow for ever.
        width = max(mask.shape[1] - int(mask.argmax(1).min()) for mask in masks)
        if self._shared is not other._shared or not join_caches(self._cache, other._cache, width):
            return False
        self._mask = stack_rows(masks, width)
        self._active, other._active = self._active + other._active, []
        return True

    def _begin(self) -> Tensor:
        """Lays the batch out as shared prefix, padding, and the rest of each prompt."""
        network, rows = self._network, len(self._active)
        prefix = self._prefix or _read_prefix(network, self._active)
        known = copied = prefix.get_seq_length() if prefix else 0
        self._cache, self._fast = new_cache(network.model), _fast_pass(network)
        if self._prefix and _is_kept_once(network, known):
            self._shared, copied = prefix, 0
        elif prefix:
            self._cache = copy.deepcopy(prefix)
            self._cache.batch_repeat_interleave(rows)
        self._mask = torch.ones(rows, copied, dtype=torch.long)
        rests = [torch.tensor([reply.prompt[known:]]) for reply in self._active]
        width = max(rest.shape[1] for rest in rests)
        tokens = stack_rows(rests, width)
        mask = stack_rows([torch.ones_like(rest) for rest in rests], width)
        # In pieces, to bound the memory. Recurrent layers may not resume for several tokens.
        if self._fast or network.shares_prefixes(known + width):
            width = max(2 * network.batch_tokens // rows, 1)
        for piece in zip(tokens.split(width, 1), mask.split(width, 1), strict=True):
            logits = self._read(*piece)
        return logits

    def _read(self, tokens: Tensor, mask: Tensor) -> Tensor:
        self._mask = torch.cat([self._mask, mask], 1)
        if self._fast:
            return self._fast.extend(tokens, self._mask, self._cache, self._shared)
        return self._network.extend(tokens, self._mask, self._cache)

    def _drop_finished(self) -> None:
        """The last rows fill the gaps, so that few are copied."""
        going = [row for row, reply in enumerate(self._active) if not reply.finish_reason]
        kept, spare = set(going), list(going)
        rows = [row if row in kept else spare.pop() for row in range(len(going))]
        if rows and len(rows) < len(self._active) and self._cache is not None:
            self._cache.reorder_cache(torch.tensor(rows))
            self._mask = self._mask[rows]
        self._active = [self._active[row] for row in rows]


def _has_fast_pass(network: Network) -> bool:
    model = network.model
    return (
        network.device.type == "cpu"
        and network.may_share_a_batch(network.encoder.context_length)
        and LlamaPass.fits(model)
        and keeps_every_token(new_cache(model))
    )


def _fast_pass(network: Network) -> LlamaPass | None:
    return LlamaPass(network.model) if _has_fast_pass(network) else None


def _is_kept_once(network: Network, prefix_length: int) -> bool:
    return prefix_length >= _SHORTEST_SHARED and _has_fast_pass(network)


@torch.inference_mode()
def _read_prefix(network: Network, replies: Sequence[Reply]) -> Any:
    prompts: list[Tokens] = [reply.prompt[:-1] for reply in replies]
    length = common_length(min(prompts), max(prompts))
    longest = max(len(r.prompt) for r in replies) + max(r.max_tokens for r in replies)
    if len(replies) < 2 or length < 8 or not network.shares_prefixes(longest):
        return None
    reader, cache = _fast_pass(network) or network, new_cache(network.model)
    read = 0
    for tokens in torch.tensor([prompts[0][:length]]).split(2 * network.batch_tokens, 1):
        read += tokens.shape[1]
        reader.extend(tokens, torch.ones(1, read, dtype=torch.long), cache)
    return cache


def generate(
    network: Network,
    requests: Sequence[GenerateRequest],
    finished: Callable[[int, Generation], None] | None = None,
) -> list[Generation]:
    grammars = [network.grammars.of(request.options) for request in requests]
    replies = [Reply(network.encoder, *pair) for pair in zip(requests, grammars, strict=True)]
    if not replies:
        return []
    unreported = {reply: index for index, reply in enumerate(replies)}
    prefix = _read_prefix(network, replies)
    with progress("Generating tokens", sum(reply.max_tokens for reply in replies)) as advance:
        for batch in _batches(network, replies, prefix):
            decoding, counted = Decoding(network, batch, prefix), 0
            while any(reply in unreported for reply in batch):
                decoding.step()
                for reply in batch:
                    if reply.finish_reason and reply in unreported:
                        index = unreported.pop(reply)
                        if grammar := grammars[index]:
                            grammar.check()
                        if finished:
                            finished(index, reply.result())
                spent = sum(r.max_tokens if r.finish_reason else len(r.tokens) for r in batch)
                advance(spent - counted)
                counted = spent
    return [reply.result() for reply in replies]


def _batches(network: Network, replies: Sequence[Reply], prefix: Any) -> list[list[Reply]]:
    known = prefix.get_seq_length() if prefix else 0
    shared = known if _is_kept_once(network, known) else 0
    # A long prefix may take half of the room, and no more.
    room = max(network.cache_tokens - known, network.cache_tokens // 2)
    batches: list[list[Reply]] = []
    longest = 0
    for reply in sorted(replies, key=lambda reply: len(reply.prompt)):
        longest = max(longest, reply.max_tokens)
        length, size = len(reply.prompt) + longest, len(batches[-1]) + 1 if batches else 1
        fits = size <= MAX_BATCH_REPLIES and size * (length - shared) <= room
        if not (batches and fits and network.may_share_a_batch(length)):
            batches.append([])
            longest = reply.max_tokens
        batches[-1].append(reply)
    return batches
