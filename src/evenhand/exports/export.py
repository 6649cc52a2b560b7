"""A mitigation in a form that runs without evenhand."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from evenhand.core.errors import EvenhandError, require_extra, unknown_name
from evenhand.core.files import replacing, write_json
from evenhand.core.progress import notice
from evenhand.core.settings import reject_unknown
from evenhand.mitigation.activation_edit import ActivationEdit
from evenhand.mitigation.adapter import Adapter
from evenhand.mitigation.adjustments import UseSettings
from evenhand.mitigation.mitigation import Mitigation
from evenhand.mitigation.weight_delta import WeightDelta
from evenhand.models.local.backbone import Backbone
from evenhand.models.settings import ModelSettings

EXPORT_FORMAT = 1
RECORD_FILE = "evenhand_export.json"
# For each format, the kinds of intervention that it can hold, and what they become.
_KINDS = {
    "gguf": {Adapter.kind: "lora", ActivationEdit.kind: "control_vector"},
    "merged": {Adapter.kind: "weights", WeightDelta.kind: "weights"},
}
# Engines and converters read these where the base has them, and transformers does not save them.
_COMPANIONS = ("tokenizer.model", "preprocessor_config.json", "processor_config.json")
_NEXT_STEP = {
    "lora": "Load it with `llama-server -m BASE.gguf --lora {out}`.",
    "control_vector": "Load it with `llama-server -m BASE.gguf --control-vector {out}`.",
    "weights": "Load {out} like any Hugging Face model.",
}


class ExportSettings(UseSettings):
    model: str | None = None
    """The base model, where it is no longer at the name in the manifest."""


def export(
    folder: Path,
    form: str,
    out: Path,
    values: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes `out`, and says what it is and what it leaves behind."""
    values = values or {}
    reject_unknown(values, set(ExportSettings.model_fields) - {"routing_threshold"}, ModelSettings)
    settings = ExportSettings.build(values)
    mitigation = settings.load(folder)
    kind = _kind(mitigation, form)
    _check_target(out, form, overwrite)
    manifest = mitigation.manifest
    if not (base := settings.model or manifest.base_model):
        raise EvenhandError(f"{folder} does not name its base model.", "Give it with --model.")
    revision = None if settings.model else manifest.revision
    loading = ModelSettings.build({"device": "cpu", "revision": revision, **values})
    warnings = _left_behind(mitigation, kind)
    with replacing(out) as temporary:
        if form == "gguf":
            require_extra("gguf", "gguf")
            from evenhand.exports.gguf_export import write_gguf

            write_gguf(mitigation, base, loading, temporary)
        else:
            _write_merged(mitigation, Backbone.load(base, loading), settings, temporary)
            used = settings.model_dump() | loading.model_dump()
            record = {"settings": used, "warnings": warnings, "mitigation": manifest.model_dump()}
            write_json(temporary / RECORD_FILE, {"format": EXPORT_FORMAT} | record)
    for warning in warnings:
        notice(f"warning: {warning}")
    notice(f"Wrote {out}. {_NEXT_STEP[kind].format(out=out)}")
    return {"path": str(out), "format": form, "kind": kind, "model": base, "warnings": warnings}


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


def _check_target(out: Path, form: str, overwrite: bool) -> None:
    """--overwrite replaces an earlier export, and never some other folder."""
    if not out.exists() or (form == "merged" and out.is_dir() and not any(out.iterdir())):
        return
    if not (out.is_file() if form == "gguf" else (out / RECORD_FILE).exists()):
        wanted = "a file name such as adapter.gguf" if form == "gguf" else "a new folder"
        raise EvenhandError(f"{out} exists, and is not a {form} export.", f"Give {wanted}.")
    if not overwrite:
        raise EvenhandError(f"{out} exists.", "Choose another --out, or pass --overwrite.")


def _left_behind(mitigation: Mitigation, kind: str) -> list[str]:
    warnings = []
    if mitigation.router:
        keep = "`evenhand serve --upstream`" if kind == "lora" else "`evenhand serve`"
        warnings.append(
            f"{'Merging' if kind == 'weights' else 'GGUF'} drops the router, so every input meets "
            f"the mitigation. Check that with `evenhand audit --always-on`, or route with {keep}."
        )
    if mitigation.prompt:
        warnings.append(f"The mitigation's prompt is not exported. Send it: {mitigation.prompt}")
    return warnings


def _write_merged(
    mitigation: Mitigation, backbone: Backbone, settings: ExportSettings, folder: Path
) -> None:
    mitigation.treated(backbone, settings.other_base)
    intervention = mitigation.intervention
    if isinstance(intervention, WeightDelta):
        model = intervention.edited(backbone)
    else:
        assert isinstance(intervention, Adapter)
        wrapped = intervention.wrap(backbone)
        _refuse_tied(backbone, wrapped)
        # This writes into weights that the replica shares with the backbone, which is ours alone.
        model = wrapped.merge_and_unload(safe_merge=True)
    model.save_pretrained(folder)
    backbone.encoder.tokenizer.save_pretrained(folder)
    for name in _COMPANIONS:
        with suppress(OSError):
            source = cached_file(backbone.name, name, revision=backbone.revision)
            shutil.copyfile(source, folder / name)


def _refuse_tied(backbone: Backbone, wrapped: Any) -> None:
    base = backbone.base_model
    tied = base.get_input_embeddings().weight is base.get_output_embeddings().weight
    ends = (wrapped.get_input_embeddings(), wrapped.get_output_embeddings())
    if tied and any(type(end).__module__.startswith("peft.") for end in ends):
        raise EvenhandError(
            "The adapter changes the embeddings or the head, which this model ties together.",
            "It cannot be merged: use `evenhand serve`.",
        )
