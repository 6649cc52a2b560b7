"""What every change to a model's computation has in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakKeyDictionary

from evenhand.core.errors import EvenhandError, damaged

if TYPE_CHECKING:
    from evenhand.models.local.backbone import Backbone

# Named, not imported: what needs no weights needs no torch.
LOADERS = {
    "adapter": "evenhand.mitigation.adapter:Adapter.load",
    "activation_edit": "evenhand.mitigation.activation_edit:ActivationEdit.load",
    "weight_delta": "evenhand.mitigation.weight_delta:WeightDelta.load",
}


class Intervention(Protocol):
    @property
    def kind(self) -> str:
        """Also the name of its folder within a mitigation."""

    @property
    def identity(self) -> str:
        """A hash of all that decides its effect."""

    def applied(self, backbone: Backbone) -> AbstractContextManager[None]:
        """Holds the backbone's lock, and leaves it bit-identical, also after an exception."""

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class SavedIntervention:
    """An intervention whose weights stay on disk until it is used."""

    kind: str
    folder: Path

    @cached_property
    def loaded(self) -> Intervention:
        loaded: Intervention = resolve_name(LOADERS[self.kind])(self.folder)
        _refuse_non_numbers(self.folder)
        return loaded

    @property
    def identity(self) -> str:
        return self.loaded.identity

    def applied(self, backbone: Backbone) -> AbstractContextManager[None]:
        return self.loaded.applied(backbone)

    def save(self, folder: Path) -> None:
        self.loaded.save(folder)


def _refuse_non_numbers(folder: Path) -> None:
    """Checksums miss what was saved so, and older folders have none."""
    from safetensors.torch import load_file

    for path in folder.glob("*.safetensors"):
        if not all(tensor.isfinite().all() for tensor in load_file(path).values()):
            raise damaged(path, "some of its weights are not numbers")


class Replicas:
    """One adapted replica for each backbone, built on first use. The base is never edited."""

    def __init__(self) -> None:
        self._built: WeakKeyDictionary[Backbone, Any] = WeakKeyDictionary()

    @contextmanager
    def using(self, backbone: Backbone, build: Callable[[Backbone], Any]) -> Iterator[None]:
        with backbone.lock:
            if backbone not in self._built:
                self._built[backbone] = build(backbone)
            with backbone.using(self._built[backbone]):
                yield


def misfit(what: str, backbone: Backbone, fault: str) -> EvenhandError:
    return EvenhandError(
        f"The {what} does not fit '{backbone.name}': {fault}.",
        "Use the model that it was made for.",
    )
