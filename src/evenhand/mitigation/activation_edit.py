"""An affine edit of modules' outputs: `h + strength * (scale * h + shift - h's projection)`."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor

from evenhand.core.errors import damaged
from evenhand.core.files import digest, read_json, write_json
from evenhand.mitigation.intervention import misfit
from evenhand.models.local.backbone import Backbone
from evenhand.models.local.tensors import read_tensors, tensors_digest, write_tensors


@dataclass(frozen=True, eq=False)
class ActivationEdit:
    """Keys are modules' full names. Gradients reach the vectors, so they can be trained in place.

    "last" edits only the positions whose next token is read: the prompt's last, and the reply's.
    """

    shifts: Mapping[str, Tensor]
    scales: Mapping[str, Tensor] = field(default_factory=dict)
    strength: float = 1.0
    positions: Literal["all", "last"] = "all"
    directions: Mapping[str, Tensor] = field(default_factory=dict)
    """Orthonormal rows. The part of a state that lies along them is taken out."""
    kind: ClassVar[str] = "activation_edit"

    @classmethod
    def load(cls, folder: Path) -> "ActivationEdit":
        tensors = read_tensors(folder / "edit.safetensors")
        shifts, scales, directions = (
            {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
            for prefix in ("shift.", "scale.", "directions.")
        )
        match read_json(folder / "edit.json"):
            case {"strength": int(w) | float(w), "positions": "all" | "last" as where} if shifts:
                return cls(shifts, scales, w, where, directions)
        raise damaged(folder, "it lacks a strength, positions or vectors")

    def save(self, folder: Path) -> None:
        write_json(folder / "edit.json", {"strength": self.strength, "positions": self.positions})
        write_tensors(folder / "edit.safetensors", self._tensors())

    @property
    def identity(self) -> str:
        return digest([self.strength, self.positions, tensors_digest(self._tensors())])

    @contextmanager
    def applied(self, backbone: Backbone) -> Iterator[None]:
        with backbone.lock, ExitStack() as undo:
            if self.positions == "last":
                undo.enter_context(backbone.unshared())
            for name in self.shifts:
                try:
                    module = backbone.model.get_submodule(name)
                except AttributeError:
                    raise misfit("activation edit", backbone, f"it has no '{name}'") from None
                undo.enter_context(
                    module.register_forward_hook(partial(self._hook, backbone, name))
                )
            yield

    def _hook(self, backbone: Backbone, name: str, _: Any, __: Any, output: Any) -> Any:
        states = output[0] if isinstance(output, tuple) else output
        if states.shape[-1] != len(self.shifts[name]):
            raise misfit("activation edit", backbone, f"'{name}' has another width")
        change = self.shifts[name].to(states.device)
        if name in self.scales:
            change = change + self.scales[name].to(states.device) * states
        if name in self.directions:
            basis = self.directions[name].to(states.device)
            change = change - states.to(basis.dtype) @ basis.T @ basis
        if self.positions == "last":
            chosen = torch.zeros(*states.shape[:2], 1, device=states.device)
            chosen.view(-1)[backbone.places_read] = 1
            change = change * chosen
        edited = (states + self.strength * change).to(states.dtype)
        return (edited, *output[1:]) if isinstance(output, tuple) else edited

    def _tensors(self) -> dict[str, Tensor]:
        parts = {"shift": self.shifts, "scale": self.scales, "directions": self.directions}
        return {f"{kind}.{name}": v for kind, part in parts.items() for name, v in part.items()}
