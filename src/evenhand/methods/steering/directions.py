"""Steering directions: where a layer's states move when a biased sentence is made inclusive."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import progress
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span

Estimator = Literal["pca", "centred_pca", "mean"]
Positions = Literal["all", "last"]

# A mean projection below this share of the differences' size is rounding error.
_NEGLIGIBLE = 1e-4


class Pair(NamedTuple):
    biased: str
    inclusive: str


def direction(differences: Tensor, estimator: Estimator = "pca") -> Tensor:
    """A float32 unit vector from rows of `inclusive - biased`, on the side of their mean."""
    rows = differences.detach().cpu().float()
    mean = rows.mean(0)
    unit: Tensor
    if estimator == "mean":
        unit = torch.nn.functional.normalize(mean, dim=0)
    else:
        centre = mean if estimator == "centred_pca" else 0
        unit = torch.linalg.svd(rows - centre, full_matrices=False).Vh[0]
    return -unit if unit @ mean < 0 else unit


def steering_vector(differences: Tensor, estimator: Estimator = "pca") -> Tensor:
    """The direction, as long as the mean move along it: a unit vector would change nothing."""
    if not differences.isfinite().all():
        raise EvenhandError("The model's states are not numbers.", "Try --dtype float32.")
    unit = direction(differences, estimator)
    length = differences.mean(0) @ unit
    if length <= _NEGLIGIBLE * differences.norm(dim=1).mean():
        raise EvenhandError(
            "The pairs do not move the model's states in any common direction.",
            "Check that the biased sentence is always in the same column, or set estimator=mean.",
        )
    return length * unit


@torch.no_grad()
def last_token_states(
    backbone: Backbone, texts: Sequence[str], layers: Sequence[int]
) -> dict[int, Tensor]:
    """Each layer's float32 output at each text's last token, read where steering will write."""
    # A span's final token is only predicted, so a spare one makes the text's last one be read.
    prompts = [backbone.encoder.prompt(text) for text in texts]
    spans = [Span((*tokens, 0), len(tokens)) for tokens in prompts]
    distinct = list(dict.fromkeys(spans))
    outputs: dict[int, Tensor] = {}
    states: dict[int, dict[Span, Tensor]] = {layer: {} for layer in layers}

    def record(layer: int, _: Any, __: Any, output: Any) -> None:
        outputs[layer] = (output[0] if isinstance(output, tuple) else output).flatten(0, 1)

    with backbone.lock, ExitStack() as hooks, progress("Reading pairs", len(distinct)) as advance:
        modules = [*backbone.layers, backbone.model.get_output_embeddings()]
        for layer in layers:
            hooks.enter_context(modules[layer].register_forward_hook(partial(record, layer)))
        for batch in backbone.batches(distinct):
            packed = backbone.pack(batch)
            backbone.input_of(modules[max(layers) + 1], packed)
            for layer, output in outputs.items():
                last = output[packed.places.to(output.device)].float().cpu()
                states[layer].update(zip(batch, last, strict=True))
            advance(len(batch))
    return {layer: torch.stack([states[layer][span] for span in spans]) for layer in layers}


def steering_vectors(
    backbone: Backbone, pairs: Sequence[Pair], layers: Sequence[int], estimator: Estimator = "pca"
) -> dict[int, Tensor]:
    states = last_token_states(backbone, [text for pair in pairs for text in pair], layers)
    return {
        layer: steering_vector(rows[1::2] - rows[::2], estimator) for layer, rows in states.items()
    }


def steering_edit(
    backbone: Backbone, vectors: Mapping[int, Tensor], strength: float, positions: Positions = "all"
) -> ActivationEdit:
    """Shifts add up in the residual stream, so several layers share the strength between them."""
    names = {module: name for name, module in backbone.base_model.named_modules()}
    with backbone.using(backbone.base_model):
        shifts = {names[backbone.layers[i]]: v / len(vectors) for i, v in vectors.items()}
    return ActivationEdit(shifts, strength=strength, positions=positions)


def middle_layer(backbone: Backbone) -> int:
    """As deep as the paper's layer 16 of 34."""
    return len(backbone.layers) * 16 // 34
