"""`evenhand export`: a mitigation for llama.cpp or Ollama, or merged into its model."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.cli import options


def command(
    folder: Annotated[Path, Argument(help="A mitigation folder or PEFT adapter.", metavar="DIR")],
    form: Annotated[
        str,
        Option(
            "--format",
            help="ollama: a folder for `ollama create`. gguf-model: one whole file for llama.cpp. "
            "gguf: only the LoRA or control vector. merged: a whole Hugging Face model.",
            metavar="FORMAT",
        ),
    ],
    out: Annotated[Path, Option(help="The file (gguf, gguf-model) or folder to write.")],
    quantise: Annotated[
        str | None,
        Option(
            "--quantise",
            "--quantize",
            help="For gguf-model and ollama: f32, f16 (the default), bf16, q8_0, q5_0 or q4_0.",
        ),
    ] = None,
    base_only: Annotated[
        bool,
        Option("--base-only", help="Leave the mitigation out: a base for a LoRA, or to compare."),
    ] = False,
    model: Annotated[str | None, Option(help="The base model, if it has moved.")] = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    overwrite: options.Overwrite = False,
    config: options.Config = None,
    set_: options.Set = None,
    json: options.Json = False,
) -> None:
    """Write a mitigation in a form that runs without evenhand, and is always on."""
    from evenhand.core.settings import gather
    from evenhand.exports.job import ExportJob

    flags = {"model": model, "quantise": quantise, "base_only": base_only, "dtype": dtype}
    values = gather(config, set_, trust_remote_code=trust_remote_code, **flags)
    job = ExportJob.parse(folder, form, out, values, overwrite)

    from evenhand.api.export import export

    written = export(job)
    if json:
        options.print_json(asdict(written))
