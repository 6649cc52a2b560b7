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
_MERGEABLE = {"adapter": "weights", "weight_delta": "weights"}
_KINDS = {
    "gguf": {"adapter": "lora", "activation_edit": "control_vector"},
    "merged": _MERGEABLE,
    "gguf-model": _MERGEABLE,
    "ollama": _MERGEABLE,
}
_WHOLE_GGUF = ("gguf-model", "ollama")
PRECISIONS = ("f32", "f16", "bf16", "q8_0", "q5_0", "q4_0")


class ExportSettings(UseSettings):
    model: str | None = None
    """The base model, where it is no longer at the name in the manifest."""
    quantise: str = "f16"
    """How gguf-model and ollama store the weights: f32, f16, bf16, q8_0, q5_0 or q4_0."""
    base_only: bool = False
    """Write the base without the mitigation: to load a LoRA onto, or to compare with."""


@dataclass(frozen=True)
class ExportJob:
    folder: Path
    mitigation: Mitigation
    format: str
    kind: str
    """What the mitigation becomes: a lora, a control_vector or weights; or else base."""
    out: Path
    overwrite: bool
    base: str
    settings: ExportSettings
    loading: ModelSettings
    precision: str | None
    """That of a whole model in GGUF."""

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
        kind, manifest = _kind(mitigation, format, settings.base_only), mitigation.manifest
        if not (base := settings.model or manifest.base_model):
            raise EvenhandError(f"{folder} does not name its base model.", "Give it with --model.")
        if out.resolve() in (Path(base).resolve(), folder.resolve()):
            raise EvenhandError(f"This export reads {out}.", "Choose another --out.")
        revision = None if settings.model else manifest.revision
        loading = ModelSettings.build({"device": "cpu", "revision": revision, **values})
        if loading.dtype == "fastest" or loading.quantised:
            raise EvenhandError(
                "An export is not made from a quantised base, or in the 'fastest' precision.",
                "Name a --dtype, or use --quantise with gguf-model or ollama.",
            )
        precision = _precision(settings, format)
        return cls(
            folder, mitigation, format, kind, out, overwrite, base, settings, loading, precision
        )


def _precision(settings: ExportSettings, format: str) -> str | None:
    if format not in _WHOLE_GGUF:
        if "quantise" in settings.model_fields_set:
            raise EvenhandError(
                f"--format {format} is never quantised.", "Use gguf-model or ollama, or --dtype."
            )
        return None
    if (precision := settings.quantise.lower()) not in PRECISIONS:
        raise EvenhandError(
            f"Cannot quantise to '{settings.quantise}'.",
            f"Choose from: {', '.join(PRECISIONS)}. For others, such as Q4_K_M, export f16 and "
            "use llama-quantize or `ollama create --quantize`.",
        )
    return precision


def _kind(mitigation: Mitigation, form: str, base_only: bool) -> str:
    if form not in _KINDS:
        raise unknown_name("format", form, _KINDS)
    if base_only:
        if form not in _WHOLE_GGUF:
            raise EvenhandError(f"--format {form} has no --base-only.", "Use gguf-model or ollama.")
        return "base"
    held = mitigation.intervention.kind if mitigation.intervention else "prompt"
    if held not in _KINDS[form]:
        others = [f"--format {other}" for other, kinds in _KINDS.items() if held in kinds]
        raise EvenhandError(
            f"Method '{mitigation.manifest.method}' cannot be exported as {form}: "
            f"that format cannot hold its {held.replace('_', ' ')}.",
            f"Use {' or '.join([*others, '`evenhand serve`'])}.",
        )
    return _KINDS[form][held]
