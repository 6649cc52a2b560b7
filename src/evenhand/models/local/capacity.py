"""Whether a model or a job fits in memory, told before the work begins."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch

from evenhand.core.errors import EvenhandError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_bytes(device: torch.device, is_spread: bool = False) -> int:
    """Generous, so that nothing that could run is refused: swap counts too."""
    if device.type == "cuda":
        cards = range(torch.cuda.device_count()) if is_spread else [device.index or 0]
        cached = (torch.cuda.memory_reserved(n) - torch.cuda.memory_allocated(n) for n in cards)
        return sum(torch.cuda.mem_get_info(card)[0] for card in cards) + sum(cached)
    free: int = psutil.virtual_memory().available + psutil.swap_memory().free
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()))
    return free


def require_memory(what: str, needed: float, free: float, others: Mapping[str, float]) -> None:
    """`others` has what each change of settings would need, the mildest change first."""
    if needed <= free:
        return
    fitting = [f"With {how} it needs {n / 1e9:.1f} GB." for how, n in others.items() if n <= free]
    raise EvenhandError(
        f"{what} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free.",
        fitting[0] if fitting else "Use a smaller model, or free some memory.",
    )


def cache_bytes_a_token(config: Any, dtype: torch.dtype) -> int:
    heads = getattr(config, "num_attention_heads", None) or 1
    size = getattr(config, "head_dim", None) or config.hidden_size // heads
    kept = getattr(config, "num_key_value_heads", None) or heads
    return int(2 * config.num_hidden_layers * kept * size * dtype.itemsize)
