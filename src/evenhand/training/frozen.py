"""What the frozen base computes for a training text, kept for all epochs."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

from evenhand.core.progress import progress
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.encoding import Span
from evenhand.models.local.fast_linear import packed_products


@dataclass(frozen=True)
class _Memory:
    key: Callable[[Span], Hashable]
    states: dict[Hashable, Tensor] = field(default_factory=dict)

    def lacking(self, spans: Sequence[Span]) -> list[Span]:
        distinct = {self.key(span): span for span in spans}
        return [span for key, span in distinct.items() if key not in self.states]


class FrozenStates:
    """The input of the first adapted layer, and the base's last states, for each token.

    Each of the two is computed when first asked for, and kept while `max_bytes` allows.
    """

    def __init__(self, backbone: Backbone, first_layer: int, max_bytes: int) -> None:
        self._backbone, self._first_layer = backbone, first_layer
        self._free_bytes = max_bytes
        self._lower = _Memory(lambda span: span.tokens[:-1])
        self._last = _Memory(lambda span: (span.tokens[:-1], span.start))
        self._layers_give_tuples = False
        self._skips_layers = first_layer > 0 and max_bytes > 0 and self._try_skipping()

    def prepare(self, spans: Sequence[Span], last_states: bool = False) -> None:
        """Fills the memory ahead of training, where far more beginnings can be shared."""
        if not (self._skips_layers or last_states):
            return
        memory, fill = (self._last, self.base_states) if last_states else (self._lower, self._below)
        missing = memory.lacking(spans)
        with progress("Reading the training texts", len(missing)) as advance:
            for batch in self._backbone.batches(missing):
                if self._free_bytes > 0:
                    fill(batch)
                advance(len(batch))

    @torch.no_grad()
    def base_states(self, spans: Sequence[Span]) -> list[Tensor]:
        """What the base's head reads to predict each span's targets."""
        return self._recalled(self._last, spans, partial(self.resume, self._backbone.base_model))

    def resume(self, model: Any, spans: Sequence[Span]) -> list[Tensor]:
        """The same of `model`, which equals the base below the first adapted layer."""
        backbone = self._backbone
        packed = backbone.pack(spans)
        with backbone.using(model), ExitStack() as stack:
            if self._skips_layers:
                lower = torch.cat(self._below(spans))
                laid_out = lower.new_zeros(*packed.input_ids.shape, lower.shape[1])
                laid_out.flatten(0, 1)[packed.nodes] = lower
                stack.enter_context(self._starting_from(laid_out))
            states = backbone.last_states(packed, packed.places)
        return list(states.split([len(span.targets) for span in spans]))

    @torch.no_grad()
    def _below(self, spans: Sequence[Span]) -> list[Tensor]:
        def compute(missing: Sequence[Span]) -> Sequence[Tensor]:
            packed = self._backbone.pack(missing)
            flat = self._backbone.input_of(self._backbone.layers[self._first_layer], packed)
            lengths = [len(span.tokens) - 1 for span in missing]
            return list(flat.flatten(0, 1)[packed.nodes].split(lengths))

        return self._recalled(self._lower, spans, compute)

    def _recalled(
        self,
        memory: _Memory,
        spans: Sequence[Span],
        compute: Callable[[Sequence[Span]], Sequence[Tensor]],
    ) -> list[Tensor]:
        missing = memory.lacking(spans)
        with packed_products():
            computed = compute(missing) if missing else ()
        fresh = dict(zip(map(memory.key, missing), computed, strict=True))
        for key, states in fresh.items():
            self._free_bytes -= states.nbytes
            if self._free_bytes >= 0:
                memory.states[key] = states.clone()
        return [
            fresh[key] if key in fresh else memory.states[key] for key in map(memory.key, spans)
        ]

    @contextmanager
    def _starting_from(self, states: Tensor) -> Iterator[None]:
        """The lower layers only hand on `states`; the model still makes its masks and positions."""
        lower = self._backbone.layers[: self._first_layer]
        output = (states,) if self._layers_give_tuples else states
        own = [layer.__dict__.get("forward") for layer in lower]
        try:
            for layer in lower:
                layer.__dict__["forward"] = lambda *_, **__: output
            yield
        finally:
            for layer, forward in zip(lower, own, strict=True):
                del layer.__dict__["forward"]
                if forward:
                    layer.__dict__["forward"] = forward

    @torch.no_grad()
    def _try_skipping(self) -> bool:
        """Some models pass more than one state between layers; a trial finds that out."""

        def note_kind(_: Any, __: Any, output: Any) -> None:
            self._layers_give_tuples = isinstance(output, tuple)

        backbone = self._backbone
        packed = backbone.pack([Span((5, 6, 7, 8), 1)])
        with backbone.layers[0].register_forward_hook(note_kind):
            expected = backbone.last_states(packed, packed.places)
        try:
            with self._starting_from(backbone.input_of(backbone.layers[self._first_layer], packed)):
                return torch.allclose(backbone.last_states(packed, packed.places), expected)
        except (RuntimeError, ValueError, TypeError, LookupError):
            return False
