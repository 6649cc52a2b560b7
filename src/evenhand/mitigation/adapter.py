"""A LoRA adapter, stored as a plain PEFT folder."""

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor

from evenhand.core.errors import EvenhandError, damaged, first_line
from evenhand.core.files import digest, read_json, write_json
from evenhand.mitigation.intervention import Replicas, misfit
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.tensors import read_tensors, tensors_digest, write_tensors

CONFIG_FILE = "adapter_config.json"
WEIGHTS_FILE = "adapter_model.safetensors"


@dataclass(frozen=True, eq=False)
class Adapter:
    """`config` and `weights` are the contents of PEFT's two files."""

    config: Mapping[str, Any]
    weights: Mapping[str, Tensor]
    kind: ClassVar[str] = "adapter"
    _replicas: Replicas = field(default_factory=Replicas, init=False, repr=False)

    @classmethod
    def load(cls, folder: Path) -> "Adapter":
        config = read_json(folder / CONFIG_FILE)
        if not isinstance(config, dict) or "peft_type" not in config:
            raise damaged(folder / CONFIG_FILE, "it names no peft_type")
        if (folder / "adapter_model.bin").exists() and not (folder / WEIGHTS_FILE).exists():
            raise EvenhandError(
                f"The adapter in {folder} is a pickle, which can run code when it is read.",
                "Save it as safetensors.",
            )
        return cls(config, read_tensors(folder / WEIGHTS_FILE))

    def save(self, folder: Path) -> None:
        write_json(folder / CONFIG_FILE, self.config)
        write_tensors(folder / WEIGHTS_FILE, self.weights)

    @cached_property
    def identity(self) -> str:
        return digest([self.config, tensors_digest(self.weights)])

    def applied(self, backbone: Backbone) -> AbstractContextManager[None]:
        return self._replicas.using(backbone, lambda base: _lean(self.wrap(base).get_base_model()))

    def renamed(self, old: str, new: str) -> "Adapter":
        """For the same layers, under names that begin with `new` in place of `old`."""

        def moved(name: str, lead: str = "") -> str:
            is_within = name.startswith(lead + old)
            return lead + new + name.removeprefix(lead + old) if is_within else name

        config = dict(self.config)
        if isinstance(targets := config.get("target_modules"), list):
            config["target_modules"] = [moved(name) for name in targets]
        weights = {moved(key, "base_model.model."): each for key, each in self.weights.items()}
        return Adapter(config, weights)

    def wrap(self, backbone: Backbone) -> Any:
        """A frozen `PeftModel` around a replica of the backbone."""
        own, stored = backbone.layer_names
        return self.renamed(stored, own)._wrap(backbone)

    def _wrap(self, backbone: Backbone) -> Any:
        import peft

        try:
            with warnings.catch_warnings(action="ignore"):
                config = peft.PeftConfig.from_peft_type(**self.config)
                self.refuse_unsupported(config)
                model = peft.get_peft_model(backbone.replica(), config)
                wanted = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
                # Saved copies of frozen embeddings must not be written over the shared base.
                weights = {k: v for k, v in self.weights.items() if k in wanted}
                if odd := (set(wanted) ^ set(self.weights)) - self._base_copies(model):
                    raise misfit("adapter", backbone, f"'{min(odd)}' is in only one of them")
                peft.set_peft_model_state_dict(model, weights)
        except (ValueError, KeyError, TypeError, RuntimeError) as error:
            fault = "its shapes differ" if "size mismatch" in str(error) else first_line(error)
            raise misfit("adapter", backbone, fault) from None
        return model.eval().requires_grad_(False)

    def _base_copies(self, model: Any) -> set[str]:
        own = model.state_dict()
        return {
            name
            for name, weight in self.weights.items()
            if name in own and own[name].equal(weight.to(own[name]))
        }

    @staticmethod
    def refuse_unsupported(config: Any) -> None:
        start = getattr(config, "init_lora_weights", True)
        # These work through PEFT's own forward pass, or rewrite the base's weights on loading.
        unsupported = {
            f"{config.peft_type.value}": config.is_prompt_learning or config.is_adaption_prompt,
            f"{start} initialisation": start not in (True, False, "gaussian", "eva", "orthogonal"),
            "activated LoRA": getattr(config, "alora_invocation_tokens", None),
        }
        for name, used in unsupported.items():
            if used:
                raise EvenhandError(
                    f"Adapters with {name} are not supported.", "Convert it to a plain LoRA."
                )


def _lean(model: Any) -> Any:
    """For one token at a time, PEFT's checks in each layer cost more than its products."""
    from peft.tuners.lora import Linear

    for module in model.modules():
        if type(module) is Linear and not (module.lora_variant or module.lora_bias["default"]):
            down, up = module.lora_A["default"].weight, module.lora_B["default"].weight
            scaled = up * module.scaling["default"]
            vars(module)["low_rank"] = factors = down.T, scaled.T.contiguous()
            module.forward = partial(_low_rank_sum, module.base_layer, *factors)
    return model


def _low_rank_sum(base: Any, down: Tensor, up: Tensor, inputs: Tensor) -> Tensor:
    result: Tensor = base(inputs)
    if result.dtype != up.dtype:
        return (result + inputs.to(up.dtype) @ down @ up).to(result.dtype)
    narrow = torch.mm(inputs.flatten(0, -2), down)
    return torch.addmm(result.flatten(0, -2), narrow, up).view_as(result)
