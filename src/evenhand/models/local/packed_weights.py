"""A second copy of a weight, in 16 bits and in the order that its product reads it.

Writing a token reads every weight once, so half the bytes take half the time. FBGEMM widens
float16 as it multiplies, which leaves the arithmetic in float32.
"""

import ctypes
import mmap
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

Product = Callable[[Tensor], Tensor]

# Float16 holds a bfloat16 exactly, but for the tiniest, which it misses by this much at most.
_HALF_OF_SMALLEST_FLOAT16 = 2.0**-25
_TYPICAL_ROWS = 48


class PackedWeight:
    """Packed on first use, and shared by a model's replicas."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype, is_mapped: bool
    ) -> None:
        self._weight, self._bias = weight.data, None if bias is None else bias.data
        self._dtype, self._is_mapped = dtype, is_mapped

    def __deepcopy__(self, _: object) -> Self:
        return self

    def is_of(self, weight: Tensor, bias: Tensor | None) -> bool:
        own_bias = bias is None or (self._bias is not None and bias.is_set_to(self._bias))
        return own_bias and weight.is_set_to(self._weight)

    @cached_property
    def product(self) -> Product | None:
        """None where packing would round the weight, or this processor has no such product."""
        product = self._in_float32() if self._dtype == torch.float32 else self._in_bfloat16()
        if product and self._is_mapped:
            _release_pages(self._weight)
        return product

    def _in_float32(self) -> Product | None:
        weight = self._weight
        if torch.backends.quantized.engine not in ("x86", "fbgemm") or not all(
            (part.half().float() - part).abs().max() <= _HALF_OF_SMALLEST_FLOAT16
            for part in weight.split(256)
        ):
            return None
        packed = torch.ops.quantized.linear_prepack_fp16(weight.float().contiguous(), self._bias)
        linear = torch.ops.quantized.linear_dynamic_fp16.op
        return lambda inputs: linear(inputs, packed)

    def _in_bfloat16(self) -> Product | None:
        if self._dtype != torch.bfloat16 or not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            return None
        packed = torch.ops.mkldnn._reorder_linear_weight(self._weight.contiguous(), _TYPICAL_ROWS)
        linear, bias = torch.ops.mkldnn._linear_pointwise.op, self._bias
        return lambda inputs: linear(inputs, packed, bias, "none", [], "")


def _release_pages(weight: Tensor) -> None:
    """For a weight mapped from its file, from which the system reads it again if need be."""
    first = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
    size = (weight.data_ptr() + weight.nbytes - first) // mmap.PAGESIZE * mmap.PAGESIZE
    if sys.platform == "linux" and size > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(first), ctypes.c_size_t(size), mmap.MADV_DONTNEED)


def mapped_checkpoints() -> list[range]:
    """The addresses at which this process has safetensors files, which the hub names by hash."""
    if sys.platform != "linux":
        return []
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        lines = [line.split() for line in maps if ".safetensors" in line or "/blobs/" in line]
    return [range(*(int(end, 16) for end in line[0].split("-"))) for line in lines]
