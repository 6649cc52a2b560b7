"""A mitigation in a form that runs without evenhand."""

from dataclasses import dataclass
from pathlib import Path

from evenhand.core.errors import EvenhandError, require_extra
from evenhand.core.files import replacing, write_json
from evenhand.core.progress import notice
from evenhand.exports.job import ExportJob
from evenhand.exports.merged import write_merged
from evenhand.mitigation.mitigation import Mitigation

EXPORT_FORMAT = 1
RECORD_FILE = "evenhand_export.json"
_NEXT_STEP = {
    "lora": "Load it with `llama-server -m BASE.gguf --lora {out}`.",
    "control_vector": "Load it with `llama-server -m BASE.gguf --control-vector {out}`.",
    "weights": "Load {out} like any Hugging Face model.",
}


@dataclass(frozen=True)
class Exported:
    path: str
    format: str
    kind: str
    model: str
    warnings: list[str]
    """What the export leaves behind."""


def export(job: ExportJob) -> Exported:
    _check_target(job.out, job.format, job.overwrite)
    warnings = _left_behind(job.mitigation, job.kind)
    with replacing(job.out) as temporary:
        if job.format == "gguf":
            require_extra("gguf", "gguf")
            from evenhand.exports.gguf_adapter import write_gguf

            write_gguf(job.mitigation, job.base, job.loading, temporary)
        else:
            write_merged(job, temporary)
            used = job.settings.model_dump() | job.loading.model_dump()
            made = job.mitigation.manifest.model_dump()
            record = {"settings": used, "warnings": warnings, "mitigation": made}
            write_json(temporary / RECORD_FILE, {"format": EXPORT_FORMAT} | record)
    for warning in warnings:
        notice(f"warning: {warning}")
    notice(f"Wrote {job.out}. {_NEXT_STEP[job.kind].format(out=job.out)}")
    return Exported(str(job.out), job.format, job.kind, job.base, warnings)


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
