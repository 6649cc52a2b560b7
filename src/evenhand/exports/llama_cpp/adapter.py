"""A LoRA adapter or a steering vector as llama.cpp reads them. Only the base's config is needed."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import gguf
import peft
import torch
import transformers
from torch import Tensor

from evenhand.core.errors import EvenhandError, first_line
from evenhand.exports.llama_cpp.architectures import architecture_of
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.settings import ModelSettings


class _Outline:
    """The base's modules, without weights."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.architecture = architecture_of(name, settings)
        config = self.architecture.whole_config
        with torch.device("meta"):
            self.model = transformers.AutoModelForCausalLM.from_config(config)
        self.name, self.config = name, config.get_text_config()
        decoder = self.model.get_decoder()
        stack = decoder.h if self.architecture.name == "gpt2" else decoder.layers
        numbers = {layer: number for number, layer in enumerate(stack)}
        self.layers = {name: numbers[m] for name, m in self.model.named_modules() if m in numbers}

    def misfit(self, fault: str) -> EvenhandError:
        return EvenhandError(
            f"The mitigation does not fit '{self.name}': {fault}.",
            "Give the model that it was made for.",
        )


def adapter_writer(mitigation: Mitigation, base: str, settings: ModelSettings) -> gguf.GGUFWriter:
    outline, intervention = _Outline(base, settings), mitigation.intervention
    if isinstance(intervention, Adapter):
        alpha = float(intervention.config.get("lora_alpha") or 1)
        tensors = dict(_lora_tensors(intervention, alpha, outline))
        writer = gguf.GGUFWriter(None, outline.architecture.name)
        writer.add_type(gguf.GGUFType.ADAPTER)
        writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
        writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, alpha)
    else:
        assert isinstance(intervention, ActivationEdit)
        tensors = dict(_directions(intervention, mitigation.manifest.method, outline))
        writer = gguf.GGUFWriter(None, "controlvector")
        writer.add_string("controlvector.model_hint", outline.architecture.name)
        writer.add_int32("controlvector.layer_count", len(tensors))
    for name, tensor in tensors.items():
        writer.add_tensor(name, tensor.float().contiguous().numpy())
    return writer


def _lora_tensors(
    adapter: Adapter, alpha: float, outline: _Outline
) -> Iterator[tuple[str, Tensor]]:
    unused = dict(adapter.weights)
    for name, module in _lora_modules(adapter.config, outline).items():
        target = outline.architecture.tensor_name(f"{name}.weight")
        if not (target and target.startswith("blk.")):
            raise _unexportable(f"it changes '{name}', outside the decoder's projections")
        down, up = (unused.pop(f"base_model.model.{name}.lora_{x}.weight", None) for x in "AB")
        rank = module.r["default"]
        if down is None or up is None:
            raise outline.misfit(f"it has no weights for '{name}'")
        if (down.shape, up.shape) != ((rank, module.in_features), (module.out_features, rank)):
            raise outline.misfit(f"'{name}' has another shape")
        # llama.cpp scales by alpha / rank. What rsLoRA or a module's own alpha adds goes into B.
        up = up.float() * (module.scaling["default"] * rank / alpha)
        yield f"{target}.lora_a", down
        yield f"{target}.lora_b", outline.architecture.rotated(target, up)
    if unused:
        raise _unexportable(f"it holds '{min(unused)}', which is no LoRA weight of this model")


def _lora_modules(config: Mapping[str, Any], outline: _Outline) -> dict[str, Any]:
    """PEFT's own layers, so that ranks, scales and targets mean what they mean there."""
    if config["peft_type"] != "LORA":
        raise _unexportable(f"it is {config['peft_type']}, not LoRA")
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = peft.PeftConfig.from_peft_type(**config)
            Adapter.refuse_unsupported(parsed)
            if parsed.use_dora or parsed.layer_replication:
                raise _unexportable("it uses DoRA or repeats layers")
            parsed.init_lora_weights = False
            model = peft.get_peft_model(outline.model, parsed).get_base_model()
    except (ValueError, KeyError, TypeError) as error:
        raise outline.misfit(first_line(error)) from None
    lora = peft.tuners.lora.LoraLayer
    return {name: module for name, module in model.named_modules() if isinstance(module, lora)}


def _directions(
    edit: ActivationEdit, method: str, outline: _Outline
) -> Iterator[tuple[str, Tensor]]:
    """llama.cpp adds direction.N to the output of layer N, counted from 0, at every position."""
    faults = {
        "it scales activations, and a control vector only adds": bool(edit.scales),
        "it projects activations, and a control vector only adds": bool(edit.directions),
        "it edits only the last position, and llama.cpp edits all": edit.positions != "all",
        "it edits other places than layers' outputs": any(
            name not in outline.layers for name in edit.shifts
        ),
        "llama.cpp cannot steer layer 0": 0 in map(outline.layers.get, edit.shifts),
    }
    for fault, found in faults.items():
        if found:
            raise EvenhandError(
                f"This '{method}' mitigation cannot be a control vector: {fault}.",
                "Use `evenhand serve`.",
            )
    for name, shift in edit.shifts.items():
        if shift.shape != (outline.config.hidden_size,):
            raise outline.misfit(f"'{name}' has another width")
        yield f"direction.{outline.layers[name]}", edit.strength * shift


def _unexportable(fault: str) -> EvenhandError:
    return EvenhandError(
        f"The adapter cannot be exported as gguf: {fault}.", "Use --format merged."
    )
