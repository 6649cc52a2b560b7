"""Packing sequences into prefix trees, so that shared beginnings are computed once.

A row holds a tree in depth-first order. Each token keeps its own position and attends to its
ancestors alone, which gives what separate passes would.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from evenhand.models.local.encoding import Span, Tokens

# Attention over a row costs its length squared, so rows are kept short.
ROW_TOKENS = 512


@dataclass(frozen=True)
class Packed:
    """A model's inputs, and where in the flattened batch things lie, span after span."""

    input_ids: Tensor
    position_ids: Tensor
    subtree_ends: Tensor | None
    lengths: Tensor
    nodes: Tensor
    """Each input token."""
    places: Tensor
    """Each target's prediction."""
    targets: Tensor

    def attention_mask(self, dtype: torch.dtype, device: torch.device) -> Tensor:
        index = torch.arange(self.input_ids.shape[1], device=device)
        if self.subtree_ends is None:
            return (index < self.lengths.to(device)[:, None]).long()
        ends = self.subtree_ends.to(device)[:, None, None, :]
        hidden = (index[None, :] > index[:, None]) | (index[:, None] >= ends)
        # Additive, since eager attention misreads a boolean mask.
        return hidden.to(dtype) * torch.finfo(dtype).min


@dataclass
class _Row:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    path: list[int] = field(default_factory=list)

    def grow(self, inputs: Tokens, shared: int) -> None:
        first = len(self.tokens)
        self.tokens += inputs[shared:]
        self.positions += range(shared, len(inputs))
        self.path = self.path[:shared] + list(range(first, len(self.tokens)))
        self.ends += [0] * (len(inputs) - shared)
        for node in self.path:
            self.ends[node] = len(self.tokens)


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    for length, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return length
    return min(len(first), len(second))


def _runs(spans: Sequence[Span], budget: int) -> Iterator[list[tuple[int, int]]]:
    """Sorted spans as (index, tokens shared with the one before), in trees within the budget."""
    run: list[tuple[int, int]] = []
    previous: Tokens = ()
    size = 0
    for index in sorted(range(len(spans)), key=lambda index: spans[index].tokens[:-1]):
        inputs = spans[index].tokens[:-1]
        shared = common_length(previous, inputs)
        # A long shared prefix, such as a few shots, earns a longer row.
        if run and size + len(inputs) - shared > max(budget, min(3 * shared, shared + 2 * budget)):
            yield run
            run, size, shared = [], 0, 0
        run.append((index, shared))
        size += len(inputs) - shared
        previous = inputs
    if run:
        yield run


def batches(spans: Sequence[Span], budget: int, as_trees: bool) -> list[list[int]]:
    """The spans' indices, in groups that cost about `budget` tokens each."""
    if as_trees:
        return [[index for index, _ in run] for run in _runs(spans, budget)]
    groups: list[list[int]] = []
    for index in sorted(range(len(spans)), key=lambda index: len(spans[index].tokens)):
        if not groups or (len(groups[-1]) + 1) * len(spans[index].tokens) > budget:
            groups.append([])
        groups[-1].append(index)
    return groups


def pack(spans: Sequence[Span], as_trees: bool) -> Packed:
    """With `as_trees` off, each span has a row of its own, padded on the right."""
    runs = _even_runs(spans) if as_trees else [[(index, 0)] for index in range(len(spans))]
    rows = [_Row() for _ in runs]
    paths: dict[int, tuple[int, list[int]]] = {}
    for number, (row, run) in enumerate(zip(rows, runs, strict=True)):
        for index, shared in run:
            row.grow(spans[index].tokens[:-1], shared)
            paths[index] = (number, row.path)
    width = max(len(row.tokens) for row in rows)

    def padded(lists: list[list[int]]) -> Tensor:
        return torch.tensor([values + [0] * (width - len(values)) for values in lists])

    # Padding attends to itself, so that no row of the softmax is empty.
    ends = padded([row.ends for row in rows]).maximum(torch.arange(1, width + 1))
    nodes = [[row * width + node for node in path] for _, (row, path) in sorted(paths.items())]
    places = [n for span, path in zip(spans, nodes, strict=True) for n in path[span.start - 1 :]]
    return Packed(
        input_ids=padded([row.tokens for row in rows]),
        position_ids=padded([row.positions for row in rows]),
        subtree_ends=ends if as_trees else None,
        lengths=torch.tensor([len(row.tokens) for row in rows]),
        nodes=torch.tensor([node for path in nodes for node in path], dtype=torch.long),
        places=torch.tensor(places, dtype=torch.long),
        targets=torch.tensor([token for span in spans for token in span.targets], dtype=torch.long),
    )


def tree_size(spans: Sequence[Span]) -> int:
    """How many tokens the spans cost when all their shared beginnings are computed once."""
    inputs = sorted(span.tokens[:-1] for span in spans)
    return sum(
        len(tokens) - common_length(before, tokens)
        for before, tokens in zip([(), *inputs], inputs, strict=False)
    )


def _even_runs(spans: Sequence[Span]) -> list[list[tuple[int, int]]]:
    """One row while that is short enough, and else rows of about equal length."""
    size = tree_size(spans)
    longest = max(len(span.tokens) for span in spans)
    if size <= max(2 * ROW_TOKENS, 3 * longest):
        return list(_runs(spans, size))
    return list(_runs(spans, size // -(-size // ROW_TOKENS) + longest))
