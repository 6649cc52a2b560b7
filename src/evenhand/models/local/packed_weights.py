"""A second copy of a weight, in 16 bits and in the order that its product reads it.

Writing a token reads every weight once, so half the bytes take half the time.
"""

import ctypes
import mmap
import sys
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from evenhand.models.local.private_operators import Product, packed_product

# Float16 holds a bfloat16 exactly, but for the tiniest, which it misses by this much at most.
_HALF_OF_SMALLEST_FLOAT16 = 2.0**-25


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
        """None where packing would round the weight."""
        if self._dtype == torch.float32 and not all(
            (part.half().float() - part).abs().max() <= _HALF_OF_SMALLEST_FLOAT16
            for part in self._weight.split(256)
        ):
            return None
        product = packed_product(self._weight, self._bias, self._dtype)
        if self._is_mapped:
            _release_pages(self._weight)
        return product

    def backward(self, gradient: Tensor) -> Tensor:
        """From the outputs' gradient to the inputs'. Only for a weight that has a `product`."""
        return self._transposed(gradient)

    @cached_property
    def _transposed(self) -> Product:
        product = packed_product(self._weight.T, None, self._dtype)
        if self._is_mapped:
            _release_pages(self._weight)
        return product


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
