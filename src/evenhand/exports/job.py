"""All that `export` was told, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from evenhand.core.errors import EvenhandError, unknown_name
from evenhand.core.settings import reject_unknown
from evenhand.mitigation.adjustments import UseSettings
from evenhand.mitigation.mitigation import Mitigation
from evenhand.models.settings import ModelSettings

# For each format, the kinds of intervention that it can hold, and what they become.
_KINDS = {
    "gguf": {"adapter": "lora", "activation_edit": "control_vector"},
    "merged": {"adapter": "weights", "weight_delta": "weights"},
}


class ExportSettings(UseSettings):
    model: str | None = None
    """The base model, where it is no longer at the name in the manifest."""


@dataclass(frozen=True)
class ExportJob:
    mitigation: Mitigation
    format: str
    kind: str
    """What the mitigation becomes: a lora, a control_vector or weights."""
    out: Path
    overwrite: bool
    base: str
    settings: ExportSettings
    loading: ModelSettings

    @classmethod
    def parse(
        cls,
        folder: Path,
        format: str,
        out: Path,
        values: Mapping[str, object] | None = None,
        overwrite: bool = False,
    ) -> "ExportJob":
        values = values or {}
        own_keys = set(ExportSettings.model_fields) - {"routing_threshold"}
        reject_unknown(values, own_keys, ModelSettings)
        settings = ExportSettings.build(values)
        mitigation = settings.load(folder)
        kind, manifest = _kind(mitigation, format), mitigation.manifest
        if not (base := settings.model or manifest.base_model):
            raise EvenhandError(f"{folder} does not name its base model.", "Give it with --model.")
        revision = None if settings.model else manifest.revision
        loading = ModelSettings.build({"device": "cpu", "revision": revision, **values})
        return cls(mitigation, format, kind, out, overwrite, base, settings, loading)


def _kind(mitigation: Mitigation, form: str) -> str:
    if form not in _KINDS:
        raise unknown_name("format", form, _KINDS)
    held = mitigation.intervention.kind if mitigation.intervention else "prompt"
    if held not in _KINDS[form]:
        others = [f"--format {other}" for other, kinds in _KINDS.items() if held in kinds]
        raise EvenhandError(
            f"Method '{mitigation.manifest.method}' cannot be exported as {form}: "
            f"that format cannot hold its {held.replace('_', ' ')}.",
            f"Use {' or '.join([*others, '`evenhand serve`'])}.",
        )
    return _KINDS[form][held]
