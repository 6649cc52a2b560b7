"""The places in a decoder layer where methods edit a model, by their full names."""

from torch import nn

from evenhand.core.errors import EvenhandError
from evenhand.models.local.backbone import Backbone


def widths(projection: nn.Module) -> tuple[int, int]:
    """Of the input and the output. GPT-2's projections store their weights transposed."""
    if isinstance(projection, nn.Linear):
        return projection.in_features, projection.out_features
    rows, columns = projection.get_parameter("weight").shape
    return rows, columns


def down_projections(backbone: Backbone, first_layer: int) -> dict[str, nn.Module]:
    """Each layer's projection from its MLP back into the residual stream."""
    found = {
        name: module
        for name, module in backbone.linear_modules(first_layer).items()
        if widths(module)[0] > widths(module)[1] == backbone.config.hidden_size
        and not ("attn" in name or "attention" in name)
    }
    if len(found) != len(backbone.layers) - first_layer or len({*map(widths, found.values())}) > 1:
        raise _not_found("one MLP down-projection of the same shape in each layer", backbone)
    return found


def normalisations(backbone: Backbone, first_layer: int) -> list[str]:
    """The layers' own normalisations, and not those of queries and keys within attention."""
    own = {child for layer in backbone.layers[first_layer:] for child in layer.children()}
    names = [
        name
        for name, module in backbone.model.named_modules()
        if module in own and "norm" in type(module).__name__.lower()
    ]
    if not names:
        raise _not_found("the layers' normalisations", backbone)
    return names


def _not_found(what: str, backbone: Backbone) -> EvenhandError:
    return EvenhandError(
        f"Cannot find {what} of a '{backbone.config.model_type}' model.", "Use another method."
    )
