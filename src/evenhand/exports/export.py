"""Writing an export, over nothing but an earlier export of its kind."""

import os
from dataclasses import dataclass
from pathlib import Path

from evenhand.core.errors import EvenhandError
from evenhand.core.files import replacing, write_json, write_text
from evenhand.core.outputs import Output
from evenhand.exports.card import is_own_card, left_behind, model_card
from evenhand.exports.job import ExportJob
from evenhand.exports.llama_cpp.adapter import adapter_writer
from evenhand.exports.llama_cpp.architectures import architecture_of
from evenhand.exports.llama_cpp.file import exported_format, write_gguf
from evenhand.exports.llama_cpp.model import model_writer
from evenhand.exports.merged import merged_model, write_merged
from evenhand.exports.ollama import MODELFILE, WEIGHTS_FILE, modelfile
from evenhand.models.local.backbone import Backbone

EXPORT_FORMAT = 1
RECORD_FILE = "evenhand_export.json"
CARD_FILE = "README.md"
# Left from an earlier export, these would be loaded in place of the new files, or with them.
_SUPERSEDED = (
    *("model.safetensors*", "model-*-of-*.safetensors", "model.gguf", "Modelfile"),
    *("config.json", "generation_config.json", "*processor_config.json", "chat_template.*"),
    *("tokenizer.*", "tokenizer_config.json", "special_tokens_map.json"),
)


@dataclass(frozen=True)
class Exported:
    path: str
    format: str
    kind: str
    model: str
    warnings: list[str]
    """What the export leaves behind."""
    card: str


def write_export(job: ExportJob, effect: str | None) -> Exported:
    """`effect` goes into the model card."""
    write = _write_file if job.format.startswith("gguf") else _write_folder
    card, warnings = write(job, effect)
    return Exported(str(job.out), job.format, job.kind, job.base, warnings, str(card))


def _write_file(job: ExportJob, effect: str | None) -> tuple[Path, list[str]]:
    card_path = _check_file(job)
    backbone = _base(job) if job.precision else None
    warnings = left_behind(job, backbone)
    card = model_card(job, effect, warnings)
    with replacing(job.out) as temporary:
        _write_gguf(job, backbone, temporary, card)
        _check_file(job)  # Another run may have finished meanwhile.
    write_text(card_path, card)
    return card_path, warnings


def _check_file(job: ExportJob) -> Path:
    """Gives the place of the card."""
    out = job.out
    if os.path.lexists(out):
        if out.is_symlink() or not out.is_file() or exported_format(out) != job.format:
            raise _not_ours(out, f"a {job.format} export")
        if not job.overwrite:
            raise EvenhandError(f"{out} exists.", "Choose another --out, or pass --overwrite.")
    card = out.with_name(f"{out.name}.md")
    if os.path.lexists(card) and not (card.is_file() and is_own_card(card)):
        raise _not_ours(card, "a model card")
    return card


def _write_folder(job: ExportJob, effect: str | None) -> tuple[Path, list[str]]:
    out = job.out
    present = [path.name for pattern in _SUPERSEDED for path in out.glob(pattern)]
    output = Output(out, (RECORD_FILE, CARD_FILE, *present), job.overwrite, (job.folder, job.base))
    if (out / CARD_FILE).is_file() and not is_own_card(out / CARD_FILE):
        raise _not_ours(out / CARD_FILE, "an export's model card")
    output.check()
    backbone = _base(job)
    warnings = left_behind(job, backbone)
    with output.claimed(), output.staged() as stage:
        if job.format == "ollama":
            text, differences = modelfile(backbone)
            warnings += differences
            write_text(stage / MODELFILE, text)
            _write_gguf(job, backbone, stage / WEIGHTS_FILE, model_card(job, effect, warnings))
        else:
            write_merged(job.mitigation, backbone, stage)
        write_text(stage / CARD_FILE, model_card(job, effect, warnings))
        used = job.settings.model_dump() | job.loading.model_dump()
        made = job.mitigation.manifest.model_dump()
        record = {"settings": used, "warnings": warnings, "mitigation": made}
        write_json(stage / RECORD_FILE, {"format": EXPORT_FORMAT} | record)
    return out / CARD_FILE, warnings


def _base(job: ExportJob) -> Backbone:
    if job.precision:
        architecture_of(job.base, job.loading)  # Refuses before any weights are read.
    backbone = Backbone.load(job.base, job.loading)
    job.mitigation.treated(backbone, job.settings.other_base)  # Refuses other weights.
    return backbone


def _write_gguf(job: ExportJob, backbone: Backbone | None, path: Path, card: str) -> None:
    """The whole model if there is a backbone, and else the mitigation alone."""
    if backbone and job.precision:
        is_base = job.kind == "base"
        model = backbone.base_model if is_base else merged_model(job.mitigation, backbone)
        writer = model_writer(backbone, model, job.precision)
    else:
        writer = adapter_writer(job.mitigation, job.base, job.loading)
    about = f"{job.kind} of {job.mitigation.manifest.method} for {Path(job.base).name}"
    write_gguf(writer, path, job.out.name.removesuffix(".gguf"), about, card)


def _not_ours(path: Path, what: str) -> EvenhandError:
    return EvenhandError(
        f"{path} exists, and is not {what} as evenhand wrote it, so it is never replaced.",
        "Move it away, or choose another --out.",
    )
