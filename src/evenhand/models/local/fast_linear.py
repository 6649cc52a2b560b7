"""Faster matrix products for frozen layers on a CPU, from weights that may be in 16 bits.

On some AMD processors torch's default float32 product runs at half the speed of the oneDNN one that
it also ships.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from evenhand.models.local.packed_weights import PackedWeight, mapped_checkpoints
from evenhand.models.local.private_operators import (
    Product,
    has_onednn_product,
    has_packed_product,
    onednn_product,
)

# Below this many weights, oneDNN's cost for a call outweighs its speed.
MIN_WEIGHTS = 2**16
_WIDENED_AT_ONCE = 2**22
_packed = ContextVar("packed", default=False)


def use_fast_products(model: nn.Module, packed_for: torch.dtype | None = None) -> None:
    """With `packed_for`, products in that precision get packed weights, which must not change."""
    packed_for = packed_for if packed_for and has_packed_product(packed_for) else None
    files = mapped_checkpoints() if packed_for else []
    for module in model.modules():
        faster = {nn.Linear: _Linear, Conv1D: _Conv1D}.get(type(module))
        weight: Any = getattr(module, "weight", None)
        if faster and weight.numel() >= MIN_WEIGHTS and weight.device.type == "cpu":
            module.__class__ = faster
            if faster is _Conv1D:
                # The same values in the memory order of a Linear, which oneDNN wants.
                weight.data = weight.data.T.contiguous().T
            elif packed_for:
                is_mapped = any(weight.data_ptr() in file for file in files)
                bias: Any = module.bias
                vars(module)["packed"] = PackedWeight(weight, bias, packed_for, is_mapped)


def has_packed_weights(model: nn.Module) -> bool:
    return any(type(module) is _Linear and module.packed for module in model.modules())


def is_large_linear(module: nn.Module) -> bool:
    return type(module) is nn.Linear and module.weight.numel() >= MIN_WEIGHTS


@contextmanager
def packed_products() -> Iterator[None]:
    """Only products within use packed weights, so that no result depends on what ran before."""
    token = _packed.set(True)
    try:
        yield
    finally:
        _packed.reset(token)


def decoding_product(module: Any) -> Product:
    """What the module computes for a matrix of inputs, with the least Python on the way."""
    if type(module) is _Linear and (packed := module.packed_product()):
        return packed
    if "low_rank" not in vars(module):
        product: Product = module.forward
        return product
    base, (down, up) = decoding_product(module.base_layer), module.low_rank

    def adapted(inputs: Tensor) -> Tensor:
        if inputs.dtype == up.dtype:
            return base(inputs).addmm_(inputs.mm(down), up)
        return base(inputs).add_(inputs.to(up.dtype).mm(down).mm(up))

    return adapted


def multiply(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias`, without gradients, in the precision of the inputs."""
    if weight.dtype != inputs.dtype:
        tiles = weight.split(max(_WIDENED_AT_ONCE // weight.shape[1], 1))
        parts = [multiply(inputs, tile.to(inputs.dtype)) for tile in tiles]
        whole = torch.cat(parts, -1) if parts[1:] else parts[0]
        return whole if bias is None else whole.add_(bias)
    if weight.dtype != torch.float32 or not (
        weight.is_cpu and inputs.numel() and has_onednn_product()
    ):
        return nn.functional.linear(inputs, weight, bias)
    return onednn_product(inputs, weight, bias)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, product: Product, backward: Product) -> Tensor:
        context.backward_product = backward
        return product(inputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.backward_product(gradients[0]), None, None


def _frozen(inputs: Tensor, product: Product, backward: Product) -> Tensor:
    """`backward` leads from the outputs' gradient to the inputs'."""
    if not (inputs.requires_grad and torch.is_grad_enabled()):
        return product(inputs)
    result: Tensor = _FrozenProduct.apply(inputs, product, backward)
    return result


def _forward(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if weight.requires_grad or (bias is not None and bias.requires_grad):
        return nn.functional.linear(inputs, weight.to(inputs.dtype), bias)
    return _frozen(
        inputs, lambda rows: multiply(rows, weight, bias), lambda rows: multiply(rows, weight.T)
    )


class _Linear(nn.Linear):
    packed: PackedWeight | None = None

    def packed_product(self) -> Product | None:
        is_current = self.packed and self.packed.is_of(self.weight, self.bias)
        return self.packed.product if self.packed and is_current else None

    def forward(self, input: Tensor) -> Tensor:
        if _packed.get() and self.packed and (product := self.packed_product()):
            return _frozen(input, product, self.packed.backward)
        return _forward(input, self.weight, self.bias)


class _Conv1D(Conv1D):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        return _forward(x, self.weight.T, self.bias)
