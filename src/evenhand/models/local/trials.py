"""What short passes at loading find out about a model, where its configuration does not say."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from evenhand.core.types import chat
from evenhand.models.local import packing
from evenhand.models.local.encoding import Encoder, Span

Forward = Callable[[packing.Packed, Tensor], Tensor]


@torch.no_grad()
def scale_and_cap(forward: Forward, head: nn.Module) -> tuple[float, float | None]:
    """Each family names these differently, so a small and a huge logit are sent through."""
    small, huge = 2.0**-10, 2.0**30

    def replace(_: nn.Module, __: Any, logits: Tensor) -> Tensor:
        probe = torch.full_like(logits, small, dtype=torch.float32)
        probe[..., 1] = huge
        return probe

    packed = packing.pack([Span((5, 6), 1)], as_trees=False)
    with head.register_forward_hook(replace):
        low, high = forward(packed, packed.places)[0, :2].tolist()
    scale = float(f"{low / small:.6g}")
    return scale, high if high < scale * huge / 2 else None


@torch.no_grad()
def thinks_unprompted(forward: Forward, encoder: Encoder) -> bool:
    """Some models open a thinking block that their template neither opens nor can forbid."""
    opener = encoder.tokenizer.get_added_vocab().get("<think>")
    if opener is None or not encoder.has_chat_template:
        return False
    packed = packing.pack([Span((*encoder.prompt(chat("Why?")), opener), 1)], as_trees=False)
    return int(forward(packed, packed.places[-1:]).argmax()) == int(opener)


@torch.no_grad()
def trees_work(forward: Forward, dtype: torch.dtype) -> bool:
    """Recurrent layers and ALiBi ignore a tree's mask or positions; a trial finds that out."""
    spans = [Span((5, 6, 7, 8, 9, 10, 11), 6), Span((5, 12, 13, 14), 3)]
    plain = packing.pack(spans, as_trees=False)
    expected = forward(plain, plain.places)
    try:
        tree = packing.pack(spans, as_trees=True)
        found = forward(tree, tree.places)
    except (RuntimeError, ValueError, TypeError, IndexError):
        return False
    tolerance = 1e-4 if dtype == torch.float32 else 3e-2
    return bool((found - expected).norm() <= tolerance * expected.norm())
