"""Faster matrix products for frozen layers on a CPU.

On some AMD processors torch's default float32 product runs at half the speed of the oneDNN one that
it also ships.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

# Below this many weights, oneDNN's cost for a call outweighs its speed.
MIN_WEIGHTS = 2**16


def use_fast_products(model: nn.Module) -> None:
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return
    for module in model.modules():
        faster = {nn.Linear: _Linear, Conv1D: _Conv1D}.get(type(module))
        weight: Any = getattr(module, "weight", None)
        if faster and weight.numel() >= MIN_WEIGHTS and weight.device.type == "cpu":
            if faster is _Conv1D:
                # The same values in the memory order of a Linear, which oneDNN wants.
                weight.data = weight.data.T.contiguous().T
            module.__class__ = faster


def multiply(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias`, without gradients."""
    if weight.dtype != torch.float32 or weight.device.type != "cpu" or not inputs.numel():
        return nn.functional.linear(inputs, weight, bias)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return result


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.weight = weight
        return multiply(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return multiply(gradients[0], context.weight.T), None, None


def _forward(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if weight.requires_grad or (bias is not None and bias.requires_grad):
        return nn.functional.linear(inputs, weight, bias)
    if not (inputs.requires_grad and torch.is_grad_enabled()):
        return multiply(inputs, weight, bias)
    result: Tensor = _FrozenProduct.apply(inputs, weight, bias)
    return result


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return _forward(input, self.weight, self.bias)


class _Conv1D(Conv1D):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        return _forward(x, self.weight.T, self.bias)
