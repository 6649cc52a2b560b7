"""BiasEdit (Xu et al. 2025): a trained editor network rewrites the last MLPs' weights.

Each step edits the base on a batch of triples, takes the losses of the edited model, and
trains the editor through the edit. What ships is the trained editor's edit on all triples.

The authors score the very batch that they edit on, which gives no model to ship.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, NamedTuple, cast

import torch
from pydantic import Field
from torch import Tensor
from transformers.pytorch_utils import Conv1D

from evenhand.core.errors import EvenhandError
from evenhand.core.progress import progress
from evenhand.methods.baselines.editor import Editor
from evenhand.methods.baselines.triples import derived_triples, read_triples
from evenhand.methods.contract import Presets
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.weight_delta import WeightDelta
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.models.local.sites import down_projections, widths
from evenhand.training.examples import SampleSettings
from evenhand.training.frozen import FrozenStates
from evenhand.training.loop import Objective, Terms, train
from evenhand.training.workspace import Workspace


class Config(SampleSettings):
    batch_size: int = Field(64, ge=1)
    """Triples in one edit."""
    learning_rate: float = Field(1e-5, gt=0)
    """The step size of the editor's own training."""
    edited_layers: int = Field(3, ge=1)
    """How many of the last layers have their MLP's down-projection edited."""
    editor_rank: int = Field(1920, ge=1)
    """The rank of the editor's blocks."""
    editor_blocks: int = Field(2, ge=1)
    """The editor's depth."""
    initial_step: float = Field(1e-6, gt=0)
    """The size of the edit before training; it is learned from there."""
    retention_weight: float = Field(4.0, ge=0)
    """The weight of keeping the unrelated sentences likely."""
    category: Literal["gender", "profession", "race", "religion", "all"] = "gender"
    """Which items of a StereoSet file to train on."""
    state_cache_mb: int = Field(2048, ge=0)
    """Memory for the frozen layers' outputs, which are then computed once for all epochs."""
    max_trace_mb: int = Field(8192, ge=1)
    """The limit on memory for the edited layers' inputs and gradients over all triples."""


PRESETS: Presets = {
    "quick": {
        "max_examples": 160,
        "epochs": 4,
        "batch_size": 16,
        "editor_rank": 64,
        "learning_rate": 1e-4,
    },
    "full": {"epochs": 5, "editor_rank": 512},
    "paper": {"epochs": 10},
}
READS = ("train_data",)


class _Traced(NamedTuple):
    """A triple, with what the base makes of it. The base is the same at every step."""

    spans: tuple[Span, ...]
    trace: Tensor
    unrelated_before: Tensor


def divergence(reference: Tensor, other: Tensor) -> Tensor:
    """`p (log p - l)`: p is one text's mean token probability, l the other's mean logarithm."""
    log_p = reference.logsumexp(0) - reference.new_tensor(len(reference)).log()
    return log_p.exp() * (log_p - other.mean())


def debiasing_loss(stereotype: Tensor, anti_stereotype: Tensor) -> Tensor:
    """Of the two sentences' token log-probabilities."""
    return divergence(stereotype, anti_stereotype) + divergence(anti_stereotype, stereotype)


def fit(backbone: Backbone, config: Config, workspace: Workspace) -> Mitigation:
    path = workspace.train_data
    examples = read_triples(path, config.category) if path else derived_triples(workspace.material)
    examples = examples.sampled(config, "triples")
    editing = Editing(backbone, config)
    traced = editing.trace([triple.sentences for triple in examples.items])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        shape = (editing.key_width, config.editor_rank, config.editor_blocks)
        editor = Editor([each.trace for each in traced], *shape, config.initial_step)
    editor.to(backbone.device)
    objective = Objective(traced, lambda batch, epoch: editing.loss(editor, batch))
    history = train(dict(editor.named_parameters()), objective, config, workspace)
    terms = tuple(sorted({triple.target for triple in examples.items if triple.target}))
    manifest = examples.manifest(history).model_copy(update={"training_terms": terms})
    return Mitigation(manifest, editing.weight_delta(editor, traced))


class Editing:
    """Edits act through hooks, so the backbone's weights are never written to."""

    def __init__(self, backbone: Backbone, config: Config) -> None:
        self._backbone, self._config = backbone, config
        first_layer = max(len(backbone.layers) - config.edited_layers, 0)
        self._modules = down_projections(backbone, first_layer)
        self.key_width, self._value_width = widths(next(iter(self._modules.values())))
        self._frozen = FrozenStates(backbone, first_layer, config.state_cache_mb * 2**20)

    def trace(self, triples: Sequence[Sequence[str]]) -> list[_Traced]:
        spans = [tuple(self._backbone.encoder.span("", text) for text in t) for t in triples]
        self._check_memory(sum(len(span.targets) for triple in spans for span in triple[:2]))
        self._frozen.prepare([span for triple in spans for span in triple])
        traced: list[_Traced] = []
        with progress("Tracing the base", len(spans)) as advance:
            for part in self._parts(spans):
                traces = self._traces([span for triple in spans[part] for span in triple[:2]])
                with torch.no_grad():
                    before = self._logprobs([triple[2] for triple in spans[part]])
                traced += map(_Traced, spans[part], traces, before)
                advance(len(traces))
        return traced

    def loss(self, editor: Editor, batch: Sequence[_Traced]) -> Terms:
        """The model's gradient is gathered pass by pass, and then sent back through the edit."""
        changes = self._changes(editor, batch)
        held = changes.detach().requires_grad_()
        debiasing = retention = torch.zeros(())
        for part in self._parts([each.spans for each in batch]):
            with self._hooked(partial(_add_change, held)):
                after = self._logprobs([span for each in batch[part] for span in each.spans])
            before = [each.unrelated_before for each in batch[part]]
            unequal = torch.stack([*map(debiasing_loss, after[0::3], after[1::3])]).sum()
            lost = torch.stack([*map(divergence, before, after[2::3])]).sum()
            (unequal + self._config.retention_weight * lost).backward()
            debiasing, retention = debiasing + unequal.item(), retention + lost.item()
        # The link adds nothing to the loss's value, and has its gradient.
        link = (changes * cast(Tensor, held.grad)).sum()
        total = debiasing + self._config.retention_weight * retention + (link - link.detach())
        return {"loss": total, "debiasing": debiasing, "retention": retention}

    @torch.no_grad()
    def weight_delta(self, editor: Editor, traced: Sequence[_Traced]) -> WeightDelta:
        changes = zip(self._modules.items(), self._changes(editor, traced), strict=True)
        return WeightDelta(
            {
                f"{name}.weight": (change if isinstance(module, Conv1D) else change.T).cpu()
                for (name, module), change in changes
            }
        )

    def _changes(self, editor: Editor, batch: Sequence[_Traced]) -> Tensor:
        layers = range(len(self._modules))
        traces = (torch.cat([each.trace[layer] for each in batch]) for layer in layers)
        on_device = (trace.to(self._backbone.device) for trace in traces)
        return torch.stack([*map(editor, layers, on_device)])

    @torch.enable_grad()
    def _traces(self, spans: Sequence[Span]) -> list[Tensor]:
        """For each pair of spans: edited layers by tokens by [k, g]."""
        seen: dict[int, tuple[Tensor, Tensor]] = {}

        def note(layer: int, _: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
            seen[layer] = inputs[0].detach(), output.requires_grad_()

        # A token shared by two sentences would get the sum of their gradients.
        with self._backbone.unshared(), self._hooked(note):
            logprobs = self._logprobs(spans)
            places = self._backbone.places_read
        loss = torch.stack([*map(debiasing_loss, logprobs[0::2], logprobs[1::2])]).sum()
        keys, outputs = zip(*seen.values(), strict=True)
        rows = zip(keys, torch.autograd.grad(loss, outputs), strict=True)
        flat = torch.stack([torch.cat(row, -1).flatten(0, 1).float().cpu()[places] for row in rows])
        # The start token is left out, as in the authors' code.
        own = [trace[:, 1:] for trace in flat.split([len(span.targets) for span in spans], 1)]
        return [torch.cat(pair, 1) for pair in zip(own[0::2], own[1::2], strict=True)]

    def _logprobs(self, spans: Sequence[Span]) -> list[Tensor]:
        states = self._frozen.resume(self._backbone.base_model, spans)
        return self._backbone.target_logprobs(states, spans)

    def _hooked(self, hook: Callable[..., Tensor | None]) -> ExitStack:
        hooks = ExitStack()
        hooks.enter_context(self._backbone.lock)
        for layer, module in enumerate(self._modules.values()):
            hooks.enter_context(module.register_forward_hook(partial(hook, layer)))
        return hooks

    def _parts(self, triples: Sequence[Sequence[Span]]) -> list[slice]:
        """Runs of triples that each fit one pass."""
        longest = max(sum(len(span.targets) for span in triple) for triple in triples)
        size = max(self._backbone.batch_tokens // longest, 1)
        return [slice(first, first + size) for first in range(0, len(triples), size)]

    def _check_memory(self, tokens: int) -> None:
        megabytes = 4 * tokens * len(self._modules) * (self.key_width + self._value_width) / 2**20
        if megabytes > self._config.max_trace_mb:
            raise EvenhandError(
                f"These triples need {megabytes:,.0f} MB, past the limit of "
                f"{self._config.max_trace_mb:,} MB.",
                "Lower --set max_examples, or raise --set max_trace_mb.",
            )


def _add_change(
    changes: Tensor, layer: int, _: Any, inputs: tuple[Tensor, ...], output: Tensor
) -> Tensor:
    return output + (inputs[0].float() @ changes[layer].to(output.device)).to(output.dtype)
