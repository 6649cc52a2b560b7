"""A dense change to a few of a model's weights."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

from evenhand.core.errors import damaged
from evenhand.mitigation.intervention import Replicas, misfit
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.tensors import read_tensors, tensors_digest, write_tensors

_FILE = "delta.safetensors"


@dataclass(frozen=True, eq=False)
class WeightDelta:
    """Keys are parameters' full names, and each delta has its parameter's shape."""

    deltas: Mapping[str, Tensor]
    kind: ClassVar[str] = "weight_delta"
    _replicas: Replicas = field(default_factory=Replicas, init=False, repr=False)

    @classmethod
    def load(cls, folder: Path) -> "WeightDelta":
        if deltas := read_tensors(folder / _FILE):
            return cls(deltas)
        raise damaged(folder / _FILE, "it is empty")

    def save(self, folder: Path) -> None:
        write_tensors(folder / _FILE, self.deltas)

    @cached_property
    def identity(self) -> str:
        return tensors_digest(self.deltas)

    def applied(self, backbone: Backbone) -> AbstractContextManager[None]:
        return self._replicas.using(backbone, self.edited)

    def edited(self, backbone: Backbone) -> Any:
        """A replica with its own copy of the changed weights: subtracting is not exact."""
        backbone.refuse_quantised("A change to the weights")
        replica = backbone.replica()
        weights = dict(replica.named_parameters())
        for name, delta in self.deltas.items():
            if name not in weights or weights[name].shape != delta.shape:
                raise misfit("weight delta", backbone, f"it has no '{name}' of that shape")
            weight = weights[name]
            weight.data = (weight.data.float() + delta.to(weight.device)).to(backbone.dtype)
        return replica
