"""Decoding without copying the whole key-value cache at every token."""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from evenhand.models.local.sparse_attention import Blocks, is_sparse, masked_attention

_GROWTH_TOKENS = 64
_NAME = "evenhand_sdpa"


class _GrowingLayer(DynamicLayer):  # type: ignore[misc]
    """Keeps spare room after its tokens, where the stock layer concatenates."""

    keys: Tensor
    values: Tensor
    _room: tuple[Tensor, Tensor] | None = None

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
        old = self.get_seq_length()
        new = old + keys.shape[2]
        room = self._room
        # Dropping or repeating rows replaces `self.keys`, which leaves the room stale.
        if room is None or new > room[0].shape[2] or room[0].data_ptr() != self.keys.data_ptr():
            size = (*keys.shape[:2], new + _GROWTH_TOKENS)
            room = keys.new_empty(*size, keys.shape[3]), values.new_empty(*size, values.shape[3])
            if old:
                room[0][:, :, :old], room[1][:, :, :old] = self.keys, self.values
            self._room = room
        room[0][:, :, old:new], room[1][:, :, old:new] = keys, values
        self.keys, self.values = room[0][:, :, :new], room[1][:, :, :new]
        return self.keys, self.values

    def reorder_cache(self, rows: Tensor) -> None:
        """Keeps `rows`, and copies only those that move."""
        room = self._room
        if room is None or room[0].data_ptr() != self.keys.data_ptr():
            super().reorder_cache(rows)
            return
        count = len(rows)
        moved = (rows != torch.arange(count)).nonzero()[:, 0]
        self.keys[moved], self.values[moved] = self.keys[rows[moved]], self.values[rows[moved]]
        self.keys, self.values = self.keys[:count], self.values[:count]
        self._room = room[0][:count], room[1][:count]


def new_cache(model: Any) -> Any:
    cache = DynamicCache(config=model.config)
    cache.layers = [
        _GrowingLayer() if type(layer) is DynamicLayer else layer for layer in cache.layers
    ]
    return cache


def keeps_every_token(cache: Any) -> bool:
    return all(type(layer) is _GrowingLayer for layer in cache.layers)


def join_caches(cache: Any, other: Any, width: int) -> bool:
    """Appends `other`'s rows, all padded or cut on the left to `width`, if their kind allows."""
    plain = (_GrowingLayer, DynamicSlidingWindowLayer)
    if not all(type(layer) in plain and layer.is_initialized for layer in cache.layers):
        return False
    for layer, more in zip(cache.layers, other.layers, strict=True):
        kept = width
        if layer.is_sliding:
            kept, layer.cumulative_length = min(width, layer.sliding_window - 1), width
        layer.keys = stack_rows([layer.keys, more.keys], kept, dimension=-2)
        layer.values = stack_rows([layer.values, more.values], kept, dimension=-2)
    return True


def stack_rows(batches: list[Tensor], width: int, dimension: int = -1) -> Tensor:
    """One batch of several, aligned at the end of `dimension` and padded with zeros."""
    later = (0, 0) * (-1 - dimension)
    pad = torch.nn.functional.pad
    return torch.cat([pad(each, (*later, width - each.shape[dimension], 0)) for each in batches])


def _grouped_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> Any:
    """For one new token, heads that share keys are taken as queries of one head."""
    batch, heads, length, width = query.shape
    plain = options.get("position_bias") is None and not options.get("dropout")
    if plain and is_sparse(attention_mask):
        return Blocks.of(attention_mask).attend(query, key, value, options.get("scaling")), None
    if plain and length > 1 and attention_mask is not None and attention_mask.is_floating_point():
        output = masked_attention(query, key, value, attention_mask, options.get("scaling"))
        return output.transpose(1, 2).contiguous(), None
    if length > 1 or not plain or (attention_mask is not None and attention_mask.shape[1] > 1):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    grouped = query.reshape(batch, key.shape[1], -1, width)
    output = torch.nn.functional.scaled_dot_product_attention(
        grouped, key, value, attention_mask, scale=options.get("scaling")
    )
    return output.reshape(batch, 1, heads, -1), None


def use_grouped_attention(model: Any) -> None:
    """Stock attention copies the cache once for each head of a group whenever there is a mask."""
    if model.config._attn_implementation == "sdpa" and model._supports_attention_backend:
        AttentionInterface.register(_NAME, _grouped_attention)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        model.config.get_text_config()._attn_implementation = _NAME
