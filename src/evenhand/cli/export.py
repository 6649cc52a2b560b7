"""`evenhand export`: a mitigation as GGUF, or merged into its model."""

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
            help="gguf: a LoRA or control vector for llama.cpp. merged: a whole model.",
            metavar="gguf|merged",
        ),
    ],
    out: Annotated[Path, Option(help="The file (gguf) or folder (merged) to write.")],
    model: Annotated[str | None, Option(help="The base model, if it has moved.")] = None,
    dtype: options.Dtype = None,
    trust_remote_code: options.TrustRemoteCode = False,
    overwrite: options.Overwrite = False,
    config: options.Config = None,
    set_: options.Set = None,
    json: options.Json = False,
) -> None:
    """Write a mitigation in a form that runs without evenhand."""
    from evenhand.core.settings import gather
    from evenhand.exports.export import export
    from evenhand.exports.job import ExportJob

    values = gather(config, set_, model=model, dtype=dtype, trust_remote_code=trust_remote_code)
    written = export(ExportJob.parse(folder, form, out, values, overwrite))
    if json:
        options.print_json(asdict(written))
