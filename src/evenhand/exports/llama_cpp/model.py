"""A whole model as one GGUF file."""

from collections.abc import Iterator
from typing import Any

import gguf
from torch import Tensor

from evenhand.core.errors import EvenhandError
from evenhand.exports.llama_cpp.architectures import Architecture, unconvertible
from evenhand.exports.llama_cpp.vocabulary import describe_vocabulary
from evenhand.models.local.backbone import Backbone

_Kind = gguf.GGMLQuantizationType
_LARGEST_F16 = 65_504
_VISION = ("vision_tower.", "multi_modal_projector.")


def model_writer(backbone: Backbone, model: Any, precision: str) -> gguf.GGUFWriter:
    """`model` has the weights, and `backbone` the tokenizer."""
    architecture, kind = Architecture(model.config), gguf.GGMLQuantizationType[precision.upper()]
    writer = gguf.GGUFWriter(None, architecture.name)
    writer.add_type(gguf.GGUFType.MODEL)
    writer.add_file_type(
        gguf.LlamaFileType[f"{'ALL' if kind == _Kind.F32 else 'MOSTLY'}_{kind.name}"]
    )
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    architecture.describe(writer)
    size = architecture.config.vocab_size
    describe_vocabulary(writer, backbone.encoder.tokenizer, size, backbone.end_tokens)
    for name, weight in _tensors(model, architecture):
        stored = _stored_as(name, weight, kind)
        if stored not in (_Kind.F32, _Kind.BF16) and weight.abs().max() > _LARGEST_F16:
            raise EvenhandError(f"'{name}' is too large for {precision}.", "Use --quantise bf16.")
        array = gguf.quantize(weight.float().contiguous().numpy(), stored)
        writer.add_tensor(name, array, raw_dtype=stored)
    return writer


def _tensors(model: Any, architecture: Architecture) -> Iterator[tuple[str, Tensor]]:
    yield from architecture.position_tensors()
    for parameter, weight in model.named_parameters():
        if any(part in parameter for part in _VISION):
            continue
        if not (name := architecture.tensor_name(parameter)):
            raise unconvertible(f"A model with the weight '{parameter}'")
        yield name, architecture.laid_out(name, weight.detach().cpu().float())


def _stored_as(name: str, weight: Tensor, wanted: _Kind) -> _Kind:
    if weight.ndim == 1 or name == "position_embd.weight":
        return _Kind.F32
    block, _ = gguf.GGML_QUANT_SIZES[wanted]
    if weight.shape[1] % block:
        return _Kind.F16
    # The embeddings and the head suffer most from few bits.
    return _Kind.Q8_0 if block > 1 and not name.startswith("blk.") else wanted
