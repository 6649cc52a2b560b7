"""A LoRA adapter in training, on a copy of the frozen base."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import peft
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers.pytorch_utils import Conv1D

from evenhand.core.progress import notice
from evenhand.mitigation.adapter import Adapter
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.models.local.estimate import Work, check_fit
from evenhand.models.local.fast_linear import packed_products
from evenhand.models.local.packing import tree_size
from evenhand.training.checkpoint import History
from evenhand.training.frozen import FrozenStates
from evenhand.training.loop import Example, Objective, Terms, TrainingSettings, train
from evenhand.training.whitening import whitened
from evenhand.training.workspace import Workspace

_SAMPLE_SPANS, _SAMPLE_TOKENS = 48, 1024
_EXPERT_COUNTS = ("num_local_experts", "num_experts", "n_routed_experts")


class LoraSettings(TrainingSettings):
    rank: int = Field(16, ge=1)
    """The adapter's rank."""
    lora_alpha: float = Field(32, gt=0)
    """The adapter's output is scaled by lora_alpha / rank."""
    adapted_share: float = Field(1.0, gt=0, le=1)
    """The share of the layers that get an adapter, from the top down."""
    whitened_directions: int = Field(0, ge=0)
    """Train with this many of the strongest directions of each layer's input damped."""
    state_cache_mb: int = Field(2048, ge=0)
    """Memory for the frozen layers' outputs, which are then computed once for all epochs."""
    gradient_checkpointing: bool = False
    """Compute each layer again in the backward pass, to save memory."""


class LoraTraining:
    """The adapted model for a loss to call. The backbone itself stays the base throughout."""

    def __init__(self, backbone: Backbone, settings: LoraSettings) -> None:
        self.backbone, self.settings = backbone, settings
        layers = len(backbone.layers)
        self.first_layer = layers - math.ceil(round(layers * settings.adapted_share, 6))
        targets = backbone.linear_modules(self.first_layer)
        config = peft.LoraConfig(
            task_type="CAUSAL_LM",
            r=settings.rank,
            lora_alpha=settings.lora_alpha,
            target_modules=list(targets),
            fan_in_fan_out=any(isinstance(module, Conv1D) for module in targets.values()),
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            self._wrapper = peft.get_peft_model(backbone.replica(), config).eval()
        self._targets = list(targets)
        self.model = self._wrapper.get_base_model()
        for name in targets:
            module = self.model.get_submodule(name)
            if type(module) is peft.tuners.lora.Linear:
                module.forward = partial(_adapted, module)
        self.frozen = FrozenStates(backbone, self.first_layer, settings.state_cache_mb * 2**20)
        if settings.gradient_checkpointing:
            with backbone.using(self.model):
                for layer in backbone.layers[self.first_layer :]:
                    layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    @property
    def notes(self) -> tuple[str, ...]:
        """An expert's weights are one tensor for all experts, which LoRA layers cannot wrap."""
        config = self.backbone.config
        if not any(getattr(config, name, None) for name in _EXPERT_COUNTS):
            return ()
        return ("The model is a mixture of experts: its routed experts are not adapted.",)

    @property
    def parameters(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.model.named_parameters() if p.requires_grad}

    def states(self, spans: Sequence[Span]) -> list[Tensor]:
        """What the head reads to predict each span's targets, in one pass with gradients."""
        return self.frozen.resume(self.model, spans)

    def logits(self, spans: Sequence[Span]) -> list[Tensor]:
        states = self.states(spans)
        return list(self.backbone.head(torch.cat(states)).split([len(each) for each in states]))

    def token_logprobs(self, spans: Sequence[Span]) -> list[Tensor]:
        return self.backbone.target_logprobs(self.states(spans), spans)

    def fit(
        self,
        examples: Sequence[Example],
        spans: Callable[[Example], Sequence[Span]],
        loss: Callable[[Sequence[Example], int], Terms],
        workspace: Workspace,
        of_base: Sequence[Span] = (),
    ) -> History:
        """`spans(example)` is all that the loss reads, and `of_base` what it reads of the base."""
        backbone, settings = self.backbone, self.settings
        for note in self.notes:
            notice(note)
        every = [span for example in examples for span in spans(example)]
        check_fit(backbone, "Training", self._work([spans(example) for example in examples]))
        # Ahead of training, so that a resumed run reads them in the same batches.
        self.frozen.prepare(of_base, last_states=True)
        self.frozen.prepare(every)
        objective = Objective(
            examples, loss, lambda example: tree_size(spans(example)), backbone.batch_tokens
        )
        with packed_products(), ExitStack() as stack:
            if settings.whitened_directions and every:
                sample = every[:: max(len(every) // _SAMPLE_SPANS, 1)]
                while sample[1:] and tree_size(sample) > _SAMPLE_TOKENS:
                    sample = sample[::2]
                layers = list(map(self.model.get_submodule, self._targets))
                read = partial(self.states, sample)
                stack.enter_context(whitened(layers, read, settings.whitened_directions))
            return train(self.parameters, objective, settings, workspace)

    def _work(self, examples: Sequence[Sequence[Span]]) -> Work:
        settings, size = self.settings, self.settings.batch_size
        steps = (examples[first : first + size] for first in range(0, len(examples), size))
        tokens = sum(tree_size([span for spans in step for span in spans]) for step in steps)
        return Work(
            read=tokens,
            trained=tokens * settings.epochs,
            longest=max(map(tree_size, examples), default=0),
            adapted_share=settings.adapted_share,
            trained_weights=sum(weight.numel() for weight in self.parameters.values()),
            gradient_checkpointing=settings.gradient_checkpointing,
        )

    def adapter(self, scale: float = 1.0) -> Adapter:
        """Its change to each weight is `scale` times what was trained."""
        config: dict[str, Any] = self._wrapper.peft_config["default"].to_dict() | {
            "base_model_name_or_path": self.backbone.name,
            "revision": self.backbone.revision,
            "inference_mode": True,
            # PEFT shortens a long list to suffixes, in an order that varies from run to run.
            "target_modules": self._targets,
        }
        weights = peft.get_peft_model_state_dict(self._wrapper, save_embedding_layers=False)
        copies = {
            name: weight.detach().cpu() * (scale if "lora_B" in name else 1.0)
            for name, weight in weights.items()
        }
        adapter = Adapter(json.loads(json.dumps(config, default=sorted)), copies)
        # vLLM matches keys with those of the model's files, and ignores an adapter with others.
        return adapter.renamed(*self.backbone.layer_names)


def _adapted(module: Any, inputs: Tensor) -> Tensor:
    """What PEFT's layer computes, in fewer passes over the outputs."""
    down, up = module.lora_A["default"].weight, module.lora_B["default"].weight
    result: Tensor = module.base_layer(inputs)
    narrow = inputs.flatten(0, -2) @ down.to(inputs.dtype).T * module.scaling["default"]
    return result.flatten(0, -2).addmm(narrow, up.to(inputs.dtype).T).view_as(result)
