"""Choosing the precision of the arithmetic, and holding weights in fewer bits than that."""

import time
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from evenhand.core.progress import notice
from evenhand.models.local import fast_linear

# For a smaller model, no product is slow enough to matter.
SMALLEST_TIMED = 10**7


def choose_dtype(requested: str, device: torch.device, weights: int) -> torch.dtype:
    """Ignores the checkpoint's own dtype: on many CPUs bfloat16 is hundreds of times slower."""
    if device.type == "cpu" and requested in ("fastest", "bfloat16") and weights >= SMALLEST_TIMED:
        return _by_trial()
    if requested in ("auto", "fastest"):
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        requested = "bfloat16" if native else "float32"
    dtype: torch.dtype = getattr(torch, requested)
    return dtype


@cache
def _by_trial() -> torch.dtype:
    cpu = torch.device("cpu")
    speed = products_a_second(torch.bfloat16, cpu) / products_a_second(torch.float32, cpu)
    name = "bfloat16" if speed > 1 else "float32"
    notice(f"Computing in {name}: bfloat16 runs at {speed:.2g} times float32's speed here.")
    return torch.bfloat16 if speed > 1 else torch.float32


@cache
def products_a_second(dtype: torch.dtype, device: torch.device) -> float:
    """Multiplications, in the best of many short tries: other work does not disturb that."""
    size = 512 if device.type == "cpu" else 8192
    inputs, weight = (torch.ones(n, size, dtype=dtype, device=device) for n in (size // 4, size))
    times: list[float] = []
    while len(times) < 3 or (len(times) < 30 and sum(times) < 0.1):
        started = time.perf_counter()
        fast_linear.multiply(inputs, weight)[0, 0].item()
        times.append(time.perf_counter() - started)
    return inputs.numel() * size / min(times)


def compute_in_float32(model: Any) -> bool:
    """Widens all of a 16-bit model but its large matrices, which each product widens in passing.

    False where the result would not be that of loading it in float32.
    """
    if any(buffer.is_floating_point() and buffer.itemsize < 4 for buffer in model.buffers()):
        return False
    if type(embedding := model.get_input_embeddings()) is not nn.Embedding:
        return False
    embedding.__class__ = _WideningEmbedding
    narrow = [module.weight for module in model.modules() if fast_linear.is_large_linear(module)]
    kept = {id(weight) for weight in (*narrow, embedding.weight)}
    for weight in model.parameters():
        if id(weight) not in kept:
            weight.data = weight.data.float()
    model.arithmetic = model.config.dtype = model.config.get_text_config().dtype = torch.float32
    return True


class _WideningEmbedding(nn.Embedding):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).float()
