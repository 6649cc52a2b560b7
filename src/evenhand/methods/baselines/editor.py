"""BiasEdit's editor network, which turns a loss's gradients into a change of weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Editor(nn.Module):
    """One network for all edited layers; each has its own scale, shift, step and ridge.

    A trace has a row for each token: the layer's input k, then its output's gradient g.
    `traces`, all those of training, give the mean and deviation that standardise a row.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(
        self, traces: Sequence[Tensor], key_width: int, rank: int, blocks: int, step: float
    ) -> None:
        super().__init__()
        layers, _, width = traces[0].shape
        rows = sum(layers * trace.shape[1] for trace in traces)
        mean = torch.stack([trace.sum((0, 1)) for trace in traces]).sum(0) / rows
        squares = torch.stack([(trace - mean).square().sum((0, 1)) for trace in traces]).sum(0)
        self.register_buffer("mean", mean)
        self.register_buffer("deviation", (squares / rows).sqrt().clamp(min=1e-12))
        self.key_width = key_width
        self.blocks = nn.ModuleList(_Block(width, rank, layers) for _ in range(blocks))
        self.steps = nn.Parameter(torch.full((layers,), step))
        self.log_ridges = nn.Parameter(torch.zeros(layers))

    def shifts(self, layer: int, trace: Tensor) -> Tensor:
        """How each token's output should move: `d = -step (k . k') g'`."""
        states = (trace - self.mean) / self.deviation
        for block in self.blocks:
            states = block(layer, states)
        width = self.key_width
        overlap = (trace[:, :width] * states[:, :width]).sum(1, keepdim=True)
        return -self.steps[layer] * overlap * states[:, width:]

    def forward(self, layer: int, trace: Tensor) -> Tensor:
        """The change of weights, inputs by outputs, that comes closest to those shifts."""
        keys, ridge = trace[:, : self.key_width], self.log_ridges[layer].exp()
        return ridge_regression(keys, self.shifts(layer, trace), ridge)


def ridge_regression(keys: Tensor, shifts: Tensor, ridge: Tensor) -> Tensor:
    """`(K'K + ridge I)^-1 K'D`, or its equal `K'(KK' + ridge I)^-1 D` where that is smaller."""
    # Keys repeat and a few are huge, which leaves float32 no digits for the ridge.
    precise = torch.float32 if keys.device.type == "mps" else torch.float64
    keys, shifts = keys.to(precise), shifts.to(precise)
    diagonal = ridge * torch.eye(min(keys.shape), dtype=precise, device=keys.device)
    if len(keys) < keys.shape[1]:
        change: Tensor = keys.T @ torch.linalg.solve(keys @ keys.T + diagonal, shifts)
    else:
        change = torch.linalg.solve(keys.T @ keys + diagonal, keys.T @ shifts)
    return change.float()


class _Block(nn.Module):
    """A low-rank residual block that starts as the identity."""

    def __init__(self, width: int, rank: int, layers: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(width, rank))
        self.up = nn.Parameter(torch.zeros(rank, width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.scales = nn.Parameter(torch.ones(layers, width))
        self.shifts = nn.Parameter(torch.zeros(layers, width))

    def forward(self, layer: int, states: Tensor) -> Tensor:
        # Unlike relu, clamp has a gradient at zero, where every unit starts.
        change = (states @ self.down @ self.up + self.bias).clamp(min=0)
        return states + self.scales[layer] * change + self.shifts[layer]
