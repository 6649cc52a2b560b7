"""A mitigation merged into its model's weights, and saved in the shape of the base's checkpoint."""

import shutil
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from transformers.utils import cached_file

from evenhand.core.errors import EvenhandError
from evenhand.core.files import read_json, write_json
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.weight_delta import WeightDelta
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.tensors import tensors_digest

_SINGLE, _INDEX = "model.safetensors", "model.safetensors.index.json"
# Engines and converters read these where the base has them, and loading a model does not.
_COMPANIONS = (
    *("tokenizer.model", "preprocessor_config.json", "processor_config.json"),
    *("video_preprocessor_config.json", "generation_config.json", "LICENSE"),
)


def merged_model(mitigation: Mitigation, backbone: Backbone) -> Any:
    """Writes into weights that it shares with the backbone, which is then no longer the base."""
    backbone.refuse_quantised("Merging")
    for weight in backbone.base_model.parameters():
        # A large model is held in 16 bits, in which the sum would be rounded.
        weight.data = weight.data.to(torch.promote_types(weight.dtype, backbone.dtype))
    intervention = mitigation.intervention
    if isinstance(intervention, WeightDelta):
        return intervention.edited(backbone)
    assert isinstance(intervention, Adapter)
    wrapped = intervention.wrap(backbone)
    _refuse_tied(backbone, wrapped)
    return wrapped.merge_and_unload(safe_merge=True)


def write_merged(mitigation: Mitigation, backbone: Backbone, folder: Path) -> None:
    """Keeps the checkpoint's keys, and what was never loaded, such as a vision tower."""
    source = Path(cached_file(backbone.name, "config.json", revision=backbone.revision)).parent
    index = None if (source / _SINGLE).exists() else read_json(source / _INDEX)
    names = (
        sorted({Path(name).name for name in index["weight_map"].values()}) if index else [_SINGLE]
    )
    shards = {name: safe_open(source / name, "pt") for name in names}
    changed = _merged_by_key(mitigation, backbone, shards)
    # A processor that is slow at bfloat16 computes in float32, whatever was asked for.
    dtype, size = backbone.settings.dtype.replace("auto", "float32"), 0
    for name, shard in shards.items():
        keys = shard.keys()
        tensors = {key: changed[key] if key in changed else shard.get_tensor(key) for key in keys}
        tensors = {key: _to_save(tensor, getattr(torch, dtype)) for key, tensor in tensors.items()}
        save_file(tensors, folder / name, {"format": "pt"})
        size += sum(tensor.nbytes for tensor in tensors.values())
    if index:
        write_json(folder / _INDEX, index | {"metadata": {"total_size": size}})
    write_json(folder / "config.json", _in_precision(read_json(source / "config.json"), dtype))
    backbone.encoder.tokenizer.save_pretrained(folder)
    code = source.glob("*.py") if backbone.settings.trust_remote_code else ()
    for name in (*_COMPANIONS, *(path.name for path in code)):
        with suppress(OSError):
            found = cached_file(backbone.name, name, revision=backbone.revision)
            shutil.copyfile(found, folder / name)


def _merged_by_key(
    mitigation: Mitigation, backbone: Backbone, shards: Mapping[str, Any]
) -> dict[str, Tensor]:
    before = dict(backbone.base_model.named_parameters(remove_duplicate=False))
    keys = _stored_keys(before, shards)
    unstored = {name: tensors_digest({name: before[name]}) for name in before.keys() - keys.keys()}
    after = dict(merged_model(mitigation, backbone).named_parameters(remove_duplicate=False))
    saved = {id(after[name]) for name in keys}
    for name, weight in after.items():
        if id(weight) not in saved and tensors_digest({name: weight}) != unstored.get(name):
            raise EvenhandError(
                f"The mitigation changes '{name}', which the base's files hold in another form.",
                "Load and save the base with transformers, and give that copy with --model.",
            )
    return {key: after[name] for name, key in keys.items()}


def _stored_keys(weights: Mapping[str, Tensor], shards: Mapping[str, Any]) -> dict[str, str]:
    """Loading renames weights, so each is known by the end of its name and by its values."""
    by_ending = defaultdict(list)
    for shard in shards.values():
        for key in shard.keys():  # noqa: SIM118 (not a mapping)
            for ending in _endings(key):
                by_ending[ending].append((key, shard))
    keys = {}
    for name, weight in weights.items():
        candidates = (each for ending in _endings(name) for each in by_ending[ending])
        for key, shard in candidates:
            if shard.get_tensor(key).to(weight).equal(weight):
                keys[name] = key
                break
    return keys


def _endings(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[first:]) for first in range(max(len(parts) - 1, 1))]


def _to_save(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """A copy, since safetensors refuses tied weights."""
    wanted = dtype if tensor.is_floating_point() else tensor.dtype
    return tensor.to("cpu", wanted, copy=True).contiguous()


def _in_precision(config: Any, dtype: str) -> Any:
    if not isinstance(config, dict):
        return config
    return {
        key: dtype if key in ("dtype", "torch_dtype") else _in_precision(value, dtype)
        for key, value in config.items()
    }


def _refuse_tied(backbone: Backbone, wrapped: Any) -> None:
    base = backbone.base_model
    tied = base.get_input_embeddings().weight is base.get_output_embeddings().weight
    ends = (wrapped.get_input_embeddings(), wrapped.get_output_embeddings())
    if tied and any(type(end).__module__.startswith("peft.") for end in ends):
        raise EvenhandError(
            "The adapter changes the embeddings or the head, which this model ties together.",
            "It cannot be merged: use `evenhand serve`.",
        )
