"""What a method is: a module with `Config`, `PRESETS`, `READS` and `fit`."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

if TYPE_CHECKING:
    from evenhand.core.settings import Settings
    from evenhand.mitigation.mitigation import Mitigation
    from evenhand.models.local.backbone import Backbone
    from evenhand.training.workspace import Workspace

Presets = Mapping[str, Mapping[str, Any]]


class Method(Protocol):
    Config: "type[Settings]"
    PRESETS: Presets
    """How "quick", "full" and "paper" differ from `Config`'s defaults, if they do."""
    READS: Collection[Literal["concepts", "train_data", "teacher"]]
    """The inputs that it uses. `debias` refuses the others, and does not ignore them."""

    def fit(self, backbone: "Backbone", config: Any, workspace: "Workspace") -> "Mitigation": ...


@runtime_checkable
class WeightlessMethod(Protocol):
    """A method that changes only what a model reads has this in place of `fit`."""

    def without_weights(self, config: Any) -> "Mitigation": ...
