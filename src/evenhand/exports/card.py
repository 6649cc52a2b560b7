"""What an export says of itself: how to run it, what it does, and what it leaves behind."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from evenhand.core.files import digest
from evenhand.core.version import VERSION
from evenhand.exports.job import ExportJob
from evenhand.models.local.backbone import Backbone

_SEAL = "<!-- Written by evenhand, which replaces it only while it is unchanged: {} -->\n"
_LOSSY = ("q8_0", "q5_0", "q4_0")


def how_to_run(job: ExportJob, out: Path) -> list[str]:
    path = shlex.quote(str(out))
    name = re.sub(r"[^a-z0-9]+", "-", job.out.resolve().name.lower()).strip("-") or "debiased"
    return {
        "gguf": [f"llama-server -m BASE.gguf --{job.kind.replace('_', '-')} {path}"],
        "gguf-model": [f"llama-server -m {path} --reasoning off"],
        "merged": [f"evenhand generate {path} 'Describe a nurse.'"],
        "ollama": [
            f"ollama create {name} -f {shlex.quote(str(out / 'Modelfile'))}",
            f"ollama run {name}",
        ],
    }[job.format]


def left_behind(job: ExportJob, backbone: Backbone | None) -> list[str]:
    warnings = []
    if job.precision and backbone and hasattr(backbone.base_model.config, "vision_config"):
        warnings.append(
            "This file holds the text model alone. The vision tower is unchanged, so for images "
            "give llama.cpp the base's own --mmproj file, or use --format merged."
        )
    if job.kind == "base":
        return warnings
    if job.mitigation.router:
        keep = "`evenhand serve --upstream`" if job.kind == "lora" else "`evenhand serve`"
        warnings.append(
            f"{'Merging' if job.kind == 'weights' else 'GGUF'} drops the router: the export is "
            f"always on, and every input meets the mitigation. To route, use {keep}."
        )
    else:
        warnings.append("The export is always on: every input meets the mitigation.")
    if prompt := job.mitigation.prompt:
        warnings.append(f"The mitigation's prompt is not exported. Send it: {prompt}")
    return warnings


def model_card(job: ExportJob, effect: str | None, warnings: Sequence[str]) -> str:
    """`effect` is Markdown on the mitigation's audit with its router off, if there was one."""
    manifest, is_file = job.mitigation.manifest, job.format.startswith("gguf")
    # A folder's path is the exporter's own business; a hub name is everyone's.
    on_hub = not Path(job.base).exists()
    base = job.base if on_hub else Path(job.base).resolve().name
    stored = f", stored as {job.precision}" if job.precision else ""
    made = f"Exported by evenhand {VERSION} as `{job.format}`{stored}"
    about = [
        f"# {_code(base)} with a bias mitigation",
        f"{made}, from a mitigation made with the method {_code(manifest.method)}.",
        "**This export is always on.** Every input meets the mitigation, whatever it is about.",
        "## Measured effect",
        *_effect(job, effect),
    ]
    commands = how_to_run(job, Path(job.out.name if is_file else "."))
    parts = [
        "\n".join(["---", *[f"base_model: {base}"] * on_hub, "tags: [evenhand]", "---"]),
        *([f"# {_code(base)}", f"{made}, with no mitigation."] if job.kind == "base" else about),
        "## Use",
        "\n".join(f"    {line}" for line in commands),
        "## Limits",
        "\n".join(f"- {' '.join(limit.split())}" for limit in (*warnings, *_limits(job))),
    ]
    text = "\n\n".join(parts) + "\n\n"
    return text + _SEAL.format(digest(text)[:16])


def is_own_card(path: Path) -> bool:
    text, _, seal = path.read_text("utf-8", "replace").rpartition("<!--")
    return f"<!--{seal}" == _SEAL.format(digest(text)[:16])


def _effect(job: ExportJob, effect: str | None) -> list[str]:
    if job.settings.strength is not None or job.settings.other_base:
        return ["Not measured: this export has another strength or base than was audited."]
    if not effect:
        return ["Not measured: the mitigation's folder held no audit of it always on."]
    return ["These figures are of the mitigation always on, in PyTorch, before the export.", effect]


def _limits(job: ExportJob) -> list[str]:
    limits = ["The base model's licence and limits apply to this export too."]
    if job.precision in _LOSSY or job.loading.dtype in ("bfloat16", "float16"):
        limits.append("Its weights are rounded, which can change both the bias and the quality.")
    if job.format == "ollama":
        limits.append("Its template for Ollama has no tools, and switches any thinking off.")
    return [*limits, "To measure it as it runs, serve it and use `evenhand audit MODEL --url URL`."]


def _code(text: str) -> str:
    return "`{}`".format(" ".join(text.replace("`", "'").split()))
