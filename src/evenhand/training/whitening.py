"""Training an adapter on whitened inputs.

A few directions hold most of a layer's input, and so most of the gradient, though they say little
about any one text. Damping them lets the rest be learned at a rate that would otherwise do damage.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

_GREATEST_GAIN = 3.0


class Damping(nn.Module):
    """Makes the inputs' strongest directions as weak as the next, and keeps their total size."""

    def __init__(self, inputs: Tensor, count: int) -> None:
        super().__init__()
        count = max(min(count, min(inputs.shape) // 4), 1)
        _, sizes, directions = torch.svd_lowrank(inputs, min(count + 8, *inputs.shape))
        sizes = sizes[:count].clamp(min=torch.finfo().tiny)
        self.directions, self.shares, self.gain = directions[:, :count], 1 - sizes[-1] / sizes, 1.0
        self.gain = float(
            (inputs.norm() / self(inputs).norm()).nan_to_num(1).clamp(1, _GREATEST_GAIN)
        )

    def forward(self, rows: Tensor) -> Tensor:
        return self.gain * (rows - (rows @ self.directions * self.shares) @ self.directions.T)


@contextmanager
def whitened(
    layers: Sequence[Any], read_sample: Callable[[], object], count: int
) -> Iterator[None]:
    """Within, each LoRA layer's first factor is damped. Afterwards it is a plain weight again."""
    found: dict[nn.Module, Damping] = {}

    def measure(layer: Any, inputs: tuple[Tensor, ...]) -> None:
        # The first token's state is unlike any other, and far larger.
        found[layer.lora_A["default"]] = Damping(inputs[0].flatten(0, -2)[1:].float(), count)

    with ExitStack() as hooks, torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(measure))
        read_sample()
    with ExitStack() as undo:
        for factor, damping in found.items():
            parametrize.register_parametrization(factor, "weight", damping)
            undo.callback(parametrize.remove_parametrizations, factor, "weight")
        yield
