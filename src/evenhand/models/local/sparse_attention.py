"""Attention over a packed tree, where a token sees only a few of its row's keys."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

BLOCK_TOKENS = 32
# Plain products keep every score for the backward pass.
_MOST_KEYS = 512


@dataclass(frozen=True)
class Blocks:
    """Queries in blocks, each with the keys that any of them sees."""

    keys: Tensor
    """Rows by blocks by indices, padded to one length with keys that are masked."""
    mask: Tensor

    @classmethod
    def of(cls, mask: Tensor) -> "Blocks":
        """Kept on the mask, which every layer of a pass is given."""
        if "blocks" not in mask.__dict__:
            rows, _, length, _ = mask.shape
            padded = pad(mask[:, 0], (0, 0, 0, -length % BLOCK_TOKENS), mode="replicate")
            blocked = padded.view(rows, -1, BLOCK_TOKENS, length)
            seen = (blocked == 0).any(2)
            keys = seen.argsort(dim=2, descending=True, stable=True)[..., : int(seen.sum(2).max())]
            kept = blocked.take_along_dim(keys[:, :, None], 3)
            mask.__dict__["blocks"] = cls(keys, kept.flatten(0, 1))
        blocks: Blocks = mask.__dict__["blocks"]
        return blocks

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """Inputs are rows by heads by tokens by width; the output has tokens before heads."""
        rows, heads, length, width = query.shape
        queries = pad(query.transpose(1, 2), (0, 0, 0, 0, 0, -length % BLOCK_TOKENS))
        flat = (self.keys + length * torch.arange(rows)[:, None, None]).flatten()

        def chosen(states: Tensor) -> Tensor:
            tokens: Tensor = states.transpose(1, 2).flatten(0, 1).index_select(0, flat)
            return tokens.view(-1, self.keys.shape[2], *tokens.shape[1:]).transpose(1, 2)

        output = masked_attention(
            queries.reshape(-1, BLOCK_TOKENS, heads, width).transpose(1, 2),
            chosen(key),
            chosen(value),
            self.mask[:, None],
            scale,
        )
        return (
            output.transpose(1, 2).reshape(rows, -1, heads, value.shape[3])[:, :length].contiguous()
        )


def masked_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float | None
) -> Tensor:
    """With an additive mask. In bfloat16, plain products have a far faster backward pass."""
    if not (query.dtype == torch.bfloat16 and query.requires_grad and key.shape[2] <= _MOST_KEYS):
        return scaled_dot_product_attention(query, key, value, mask, scale=scale, enable_gqa=True)
    rows, heads, length, width = query.shape
    scores = query.reshape(rows, key.shape[1], -1, width) @ key.transpose(2, 3)
    chances = mask.add(scores.view(rows, heads, length, -1), alpha=scale or width**-0.5).softmax(-1)
    return (chances.view_as(scores) @ value).view(rows, heads, length, -1)


def is_sparse(mask: Tensor | None) -> bool:
    """Whether this is a tree's additive mask, with few enough keys to a block to repay copying."""
    if mask is None or not mask.is_floating_point() or mask.shape[1] > 1:
        return False
    length = mask.shape[3]
    return mask.shape[2] == length > 2 * BLOCK_TOKENS and Blocks.of(mask).keys.shape[2] < length / 2
